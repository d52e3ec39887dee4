"""Fills a door's modules from NumPy's, name by name as they are first used, and makes its submodules importable."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from inspect import isroutine
from types import ModuleType
from typing import Any

import numpy

# What is NumPy's own business, and so no fallback: whole modules, and single functions.
_QUIET_MODULES = "char ctypeslib lib.format lib.npyio lib.recfunctions ma matlib random rec strings testing"
_QUIET_FUNCTIONS = """
    array2string array_repr array_str base_repr binary_repr format_float_positional format_float_scientific
    save savetxt savez savez_compressed load loadtxt genfromtxt fromfile fromregex fromstring frombuffer fromiter
    from_dlpack asmatrix bmat min_scalar_type may_share_memory shares_memory broadcast_shapes einsum_path info
    busday_count busday_offset is_busday datetime_as_string lib.array_utils.byte_bounds
    get_printoptions set_printoptions promote_types show_config typename
"""
# Those that must see the door's arrays as they are.
_UNTOUCHED = frozenset({"isscalar", "iterable", "issubdtype", "isdtype", "printoptions", "test"})


def is_quiet(name: str) -> bool:
    return name in _QUIET_FUNCTIONS.split() or any(name.startswith(f"{module}.") for module in _QUIET_MODULES.split())


class Namespace:
    """A door's modules. A `path` is a name under NumPy with its dot: "" for the top, "linalg." for a submodule."""

    def __init__(self, package: str, own: dict[str, str]) -> None:
        """`own` has the module of each of the door's own objects, by its name under NumPy."""
        self.package, self.own = package, own
        sys.meta_path.append(self)

    def real_module(self, path: str) -> ModuleType:
        return import_module(f"numpy.{path}".rstrip("."))

    def names(self, path: str) -> list[str]:
        """What `dir` shows."""
        return dir(self.real_module(path))

    def exported(self, path: str) -> list[str]:
        real = self.real_module(path)
        return list(getattr(real, "__all__", [name for name in dir(real) if not name.startswith("_")]))

    def has_module(self, name: str) -> bool:
        return f"numpy.{name}" in sys.modules or find_spec(f"numpy.{name}") is not None

    def find(self, path: str, attribute: str) -> Any:
        name = path + attribute
        if name in self.own:
            return getattr(import_module(self.own[name]), attribute)
        real = getattr(self.real_module(path), attribute)
        if attribute.startswith("_") or name in _UNTOUCHED:
            return real
        if isinstance(real, ModuleType):
            inside = real.__name__.startswith("numpy.")
            return import_module(self.package + real.__name__.removeprefix("numpy")) if inside else real
        if isinstance(real, numpy.ufunc):
            return self._wrap(name, real) if getattr(numpy, real.__name__, None) is real else real
        return self._wrap(name, real) if isroutine(real) or type(real) is type(numpy.sum) else real

    def _wrap(self, name: str, real: Any) -> Any:
        """The first call loads the engine."""
        from frit.numpy._registry import public
        from frit.numpy._ufunc import ufunc_of

        door = import_module(f"{self.package}._ndarray").DOOR
        if isinstance(real, numpy.ufunc):
            return ufunc_of(door, real)
        function = public(door, name, real, is_quiet(name))
        function.__module__ = f"{self.package}.{name}".rpartition(".")[0]
        return function

    def fill(self, module: ModuleType, path: str = "") -> None:
        def __getattr__(attribute: str) -> Any:
            if attribute == "__all__":
                return self.exported(path)
            if attribute in ("__path__", "__file__", "__cached__"):
                raise AttributeError(f"module {module.__name__!r} has no attribute {attribute!r}")
            return vars(module).setdefault(attribute, self.find(path, attribute))

        vars(module).update(__getattr__=__getattr__, __dir__=lambda: self.names(path))

    # The import system's finder and loader, for the submodules.

    def find_spec(self, fullname: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        name = fullname.removeprefix(f"{self.package}.")
        if name == fullname or not self.has_module(name):
            return None
        return ModuleSpec(fullname, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        self.fill(module, module.__name__.removeprefix(f"{self.package}.") + ".")
