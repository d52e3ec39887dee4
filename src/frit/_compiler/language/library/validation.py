"""Checks of the arguments that many of the library's functions take."""

import operator
from typing import Any

from frit._compiler import ir
from frit._compiler.language import promotion, types
from frit._compiler.language.tensor import described, tensor, to_tensor


def one_of(name: str, value: Any, *choices: Any) -> Any:
    if isinstance(value, tensor) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {described(value)}")
    return value


def integers(values: Any) -> tuple[int, ...]:
    """Constexprs, given as one, as a sequence, or as `*args` that hold either."""
    if not isinstance(values, tuple | list):
        values = (values,)
    if len(values) == 1 and isinstance(values[0], tuple | list):
        values = values[0]
    return tuple(map(operator.index, values))


def shape_of(values: Any) -> ir.Shape:
    return promotion.checked_shape(integers(values))


def axis_of(axis: Any, rank: int) -> int:
    number = operator.index(axis)
    if not -rank <= number < rank:
        raise ValueError(f"the axis {number} is out of range for a tensor with {rank} axes")
    return number % rank


def mask_of(mask: Any) -> tensor | None:
    """None where every element is on."""
    if mask is None:
        return None
    mask = to_tensor(mask)
    if mask.dtype != types.int1:
        raise TypeError(f"a mask must be boolean, got {described(mask)}")
    return None if mask.is_constant and mask else mask


def element_of(pointer: Any) -> types.dtype:
    if not isinstance(pointer, tensor) or not isinstance(pointer.dtype, types.pointer_type):
        raise TypeError(f"expected a pointer or a tensor of pointers, got {described(pointer)}")
    return pointer.dtype.element_ty


def integer_tensor(name: str, value: Any) -> tensor:
    value = to_tensor(value)
    if not value.dtype.is_int():
        raise TypeError(f"{name} expected integers, got {described(value)}")
    return value
