"""Single numbers that are to become elements of a tensor."""

import math
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit.torch._tensor import Tensor

# Of each float: the bits after its leading one, and the exponent of its largest power of two.
FORMATS = {dtypes.float16: (10, 15), dtypes.bfloat16: (7, 127), dtypes.float32: (23, 127), dtypes.float64: (52, 1023)}
LARGEST = {element: (2 - 2.0**-bits) * 2.0**exponent for element, (bits, exponent) in FORMATS.items()}


def number_of(given: Any) -> Any:
    """A Python number. A tensor of one element is read."""
    if isinstance(given, Tensor | numpy.number | numpy.bool_):
        return given.item()
    if not isinstance(given, int | float | complex):
        raise TypeError(f"expected a number, got {type(given).__name__}")
    return given


def fitting(given: Any, element: DType) -> Any:
    """The number as one of that type's kind. It raises if the type cannot hold it."""
    number = number_of(given)
    if element.kind in "bc":
        return bool(number) if element.kind == "b" else complex(number)
    if not number.imag:
        number = number.real
        if element.kind == "f":
            if not LARGEST[element] < abs(number) < math.inf:
                return float(number)
        else:
            low, high = element.limits
            if low <= number <= high:
                return int(number)
            if not low and isinstance(number, int) and -high <= number < 0:
                return number + high + 1
    raise RuntimeError(f"value {number} cannot be converted to type {element} without overflow")
