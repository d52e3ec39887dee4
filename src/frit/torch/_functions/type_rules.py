"""What programs can ask about dtypes."""

import math
from typing import Any

from frit.torch import _promotion as promotion
from frit.torch._dtype import defaults, dtype, dtype_of, element_of
from frit.torch._registry import NAMESPACE, function
from frit.torch._scalars import FORMATS, LARGEST


@function()
def result_type(tensor: Any, other: Any) -> dtype:
    return dtype_of(promotion.result_type(tensor, other))


@function()
def promote_types(type1: dtype, type2: dtype) -> dtype:
    return dtype_of(promotion.promote(element_of(type1), element_of(type2)))


@function()
def can_cast(from_: dtype, to: dtype) -> bool:
    return promotion.can_cast(element_of(from_), element_of(to))


class _Info:
    dtype: str
    _shown: tuple[str, ...]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Info) and self.dtype == other.dtype

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __repr__(self) -> str:
        numbers = ", ".join(f"{name}={getattr(self, name):g}" for name in self._shown)
        return f"{type(self).__name__}({numbers}, dtype={self.dtype})"


class finfo(_Info):
    __module__ = "frit.torch"
    _shown = ("resolution", "min", "max", "eps", "smallest_normal", "tiny")

    def __init__(self, type: Any = None) -> None:
        element = element_of(type, defaults.floating).real
        if element.kind != "f":
            raise TypeError("torch.finfo() requires a floating point input type. Use torch.iinfo for integers")
        fraction_bits, exponent = FORMATS[element]
        self.bits, self.dtype, self.max, self.min = (
            8 * element.itemsize,
            element.name,
            LARGEST[element],
            -LARGEST[element],
        )
        self.eps, self.resolution = 2.0**-fraction_bits, 10.0 ** -int(fraction_bits * math.log10(2))
        self.tiny = self.smallest_normal = 2.0 ** (1 - exponent)


class iinfo(_Info):
    __module__ = "frit.torch"
    _shown = ("min", "max")

    def __init__(self, type: Any) -> None:
        element = element_of(type)
        if not element.is_integer:
            raise TypeError("torch.iinfo() requires an integer input type. Use torch.finfo for floats")
        self.bits, self.dtype, (self.min, self.max) = 8 * element.itemsize, element.name, element.limits


NAMESPACE.update(finfo=finfo, iinfo=iinfo)
