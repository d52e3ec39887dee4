"""The names of `frit.cupy`: NumPy's where CuPy shares them, CuPy's own, and stand-ins for those that frit lacks."""

from collections.abc import Sequence
from importlib import import_module
from inspect import Parameter, signature
from typing import Any, NoReturn

from frit.cupy._catalogue import LACKING, OWN, SHARED
from frit.numpy._namespace import Namespace

_OWN: dict[str, Sequence[str]] = {
    **{f"frit.cupy.{module}": names for module, names in OWN.items()},
    "frit.cupy._ndarray": ("asnumpy", "fromDlpack", "get_array_module", "ndarray", "mgrid", "ogrid", "r_", "c_"),
    "frit.cupy._standard": ("__array_namespace_info__",),
    "frit.cupy._vectorize": ("broadcast", "vectorize"),
    "frit.numpy._attributes": ("flatiter",),
    "frit.cupy._poly1d": ("poly1d",),
    "frit.numpy._ufunc": ("ufunc",),
}
_MODULES = {*SHARED, *LACKING, *(name[: name.rfind(".") + 1] for names in OWN.values() for name in names)}
# What the array API standard adds to NumPy's signatures.
_STANDARD_KEYWORDS = {
    **dict.fromkeys(("sort", "argsort"), Parameter("descending", Parameter.KEYWORD_ONLY, default=False)),
    **dict.fromkeys(("fft.fftfreq", "fft.rfftfreq"), Parameter("dtype", Parameter.KEYWORD_ONLY, default=None)),
}


class _Lacking:
    """It can be imported and passed around, and raises when it is used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"frit does not have {self._name} yet")

    def __getattr__(self, attribute: str) -> NoReturn:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        self()

    def __repr__(self) -> str:
        return f"<{self._name}, which frit does not have yet>"


class _CuPyNamespace(Namespace):
    def names(self, path: str) -> list[str]:
        inside = [name.removeprefix(path).rstrip(".") for name in (*self.own, *_MODULES) if name.startswith(path)]
        own = {name for name in inside if name and "." not in name}
        # A name that the installed NumPy has dropped is left out.
        shared = set(SHARED[path]) & set(dir(self.real_module(path))) if SHARED.get(path) else set()
        return sorted(own | shared | set(LACKING.get(path, ())))

    exported = names

    def _wrap(self, name: str, real: Any) -> Any:
        function = super()._wrap(name, real)
        if name in _STANDARD_KEYWORDS:
            shown, keyword = signature(real), _STANDARD_KEYWORDS[name]
            if keyword.name not in shown.parameters:
                function.__signature__ = shown.replace(parameters=[*shown.parameters.values(), keyword])
        return function

    def has_module(self, name: str) -> bool:
        return f"{name}." in _MODULES

    def find(self, path: str, attribute: str) -> Any:
        name = path + attribute
        if self.has_module(name):
            return import_module(f"{self.package}.{name}")
        if attribute in LACKING.get(path, ()):
            return _Lacking(f"cupy.{name}")
        if name in self.own or attribute in SHARED.get(path, ()):
            return super().find(path, attribute)
        raise AttributeError(f"module {f'cupy.{path}'.rstrip('.')!r} has no attribute {attribute!r}")


NAMESPACE = _CuPyNamespace("frit.cupy", {name: module for module, names in _OWN.items() for name in names})
