"""The element types that every stage shares. Each exists once, so they compare by identity."""

from typing import Any

import numpy


class DType:
    """`kind` is NumPy's letter: b(ool), i(nteger), u(nsigned), f(loat) or c(omplex)."""

    __slots__ = ("_numpy", "itemsize", "kind", "name")

    def __init__(self, name: str, kind: str, itemsize: int) -> None:
        self.name, self.kind, self.itemsize = name, kind, itemsize
        self._numpy: numpy.dtype[Any] | None = None

    def __repr__(self) -> str:
        return self.name

    @property
    def numpy(self) -> "numpy.dtype[Any]":
        if self._numpy is None:
            if self is bfloat16:
                import ml_dtypes  # noqa: F401  Slow to import; it teaches NumPy the name.
            self._numpy = numpy.dtype(self.name)
        return self._numpy

    @property
    def is_half(self) -> bool:
        return self.kind == "f" and self.itemsize == 2

    @property
    def is_integer(self) -> bool:
        return self.kind in "iu"

    @property
    def working(self) -> "DType":
        """The type that arithmetic on this one is done in."""
        return float32 if self.is_half else self

    @property
    def real(self) -> "DType":
        return BY_NAME[f"float{self.itemsize * 4}"] if self.kind == "c" else self

    @property
    def limits(self) -> tuple[Any, Any]:
        """The least and the greatest value of a real type."""
        bits = 8 * self.itemsize
        if self.kind == "i":
            return -(1 << bits - 1), (1 << bits - 1) - 1
        if self.kind == "u":
            return 0, (1 << bits) - 1
        return (False, True) if self.kind == "b" else (float("-inf"), float("inf"))


bool_ = DType("bool", "b", 1)
int8, int16, int32, int64 = (DType(f"int{8 * size}", "i", size) for size in (1, 2, 4, 8))
uint8, uint16, uint32, uint64 = (DType(f"uint{8 * size}", "u", size) for size in (1, 2, 4, 8))
float16, float32, float64 = (DType(f"float{8 * size}", "f", size) for size in (2, 4, 8))
bfloat16 = DType("bfloat16", "f", 2)
complex64, complex128 = (DType(f"complex{8 * size}", "c", size) for size in (8, 16))

ALL = (
    *(bool_, int8, int16, int32, int64, uint8, uint16, uint32, uint64),
    *(float16, bfloat16, float32, float64, complex64, complex128),
)
BY_NAME = {dtype.name: dtype for dtype in ALL}
_BY_NUMPY = {dtype.numpy: dtype for dtype in ALL if dtype is not bfloat16}


def integer(kind: str, itemsize: int) -> DType:
    return BY_NAME[f"{'u' if kind == 'u' else ''}int{8 * itemsize}"]


def from_numpy(dtype: "numpy.dtype[Any]") -> DType | None:
    """None for what only NumPy can hold: strings, objects, dates, records, long doubles, swapped bytes."""
    found = _BY_NUMPY.get(dtype)
    if found is None and dtype.name == "bfloat16":
        return bfloat16
    return found
