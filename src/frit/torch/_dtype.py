"""`torch.dtype`, and its correspondence with the engine's element types."""

from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType


class dtype:
    __slots__ = ("_element", "is_complex", "is_floating_point", "is_signed", "itemsize")
    __module__ = "frit.torch"

    def __init__(self, element: DType) -> None:
        self._element, self.itemsize = element, element.itemsize
        self.is_floating_point, self.is_complex = element.kind == "f", element.kind == "c"
        self.is_signed = element.kind in "ifc"

    def __repr__(self) -> str:
        return f"torch.{self._element.name}"

    def __reduce__(self) -> str:
        return self._element.name

    def to_real(self) -> "dtype":
        return dtype_of(self._element.real)

    def to_complex(self) -> "dtype":
        if self._element.kind not in "fc":
            raise RuntimeError(f"{self} has no complex counterpart")
        return dtype_of(dtypes.complex128 if self._element.real is dtypes.float64 else dtypes.complex64)


class _Defaults:
    floating = dtypes.float32

    @property
    def complex(self) -> DType:
        return dtypes.complex128 if self.floating is dtypes.float64 else dtypes.complex64


defaults = _Defaults()
_OF_ELEMENT = {element: dtype(element) for element in dtypes.ALL}
dtype_of = _OF_ELEMENT.__getitem__

_ALIASES = {
    **{"half": "float16", "float": "float32", "double": "float64", "cfloat": "complex64", "cdouble": "complex128"},
    **{"short": "int16", "int": "int32", "long": "int64"},
}
NAMED = {element.name: each for element, each in _OF_ELEMENT.items()}
NAMED |= {alias: NAMED[name] for alias, name in _ALIASES.items()}
_OF_PYTHON = {bool: dtypes.bool_, int: dtypes.int64, float: dtypes.float64, complex: dtypes.complex128}


def element_of(given: Any, otherwise: DType | None = None) -> DType:
    """The element type that a `dtype` argument names. None names `otherwise`."""
    if type(given) is dtype:
        return given._element
    if given is None and otherwise is not None:
        return otherwise
    if isinstance(given, type) and given in _OF_PYTHON:
        return _OF_PYTHON[given]
    raise TypeError(f"argument 'dtype' must be torch.dtype, not {type(given).__name__}")
