"""Triton's rules for the type of a literal, and for the type and shape in which two operands meet."""

from collections.abc import Sequence
from math import isfinite, prod

from frit._compiler import ir
from frit._compiler.language import types
from frit._compiler.language.types import dtype

MOST_ELEMENTS = 1 << 20
_FLOAT32_NORMALS = (2.0**-126, (2 - 2.0**-23) * 2.0**127)


def fits(number: float, type: dtype) -> bool:
    return type.get_int_min_value() <= number <= type.get_int_max_value()


def literal_type(number: float) -> dtype:
    if isinstance(number, bool):
        return types.int1
    if isinstance(number, float):
        least, greatest = _FLOAT32_NORMALS
        return types.float64 if number and isfinite(number) and not least <= abs(number) <= greatest else types.float32
    for type in (types.int32, types.uint32, types.int64, types.uint64):
        if fits(number, type):
            return type
    raise ValueError(f"the integer {number} does not fit in 64 bits")


def _kind(type: dtype) -> int:
    return 0 if type.is_bool() else 1 if type.is_int() else 2


def with_literal(type: dtype, number: float, divides: bool) -> dtype:
    """A Python number takes the tensor's type, unless it is of a higher kind: boolean, integer, float."""
    own = literal_type(number)
    return common_type(type, type if _kind(own) <= _kind(type) else own, divides)


def common_type(a: dtype, b: dtype, divides: bool = False) -> dtype:
    """Quotients and remainders of half types are worked in float32."""
    if a.is_int() and b.is_int():
        if divides and a.is_int_signed() != b.is_int_signed():
            raise TypeError(f"/, // and % need integers of one signedness, got {a} and {b}: cast one of them")
        return max(a, b, key=lambda type: (type.int_bitwidth, type.is_int_unsigned()))
    if a.is_ptr() or b.is_ptr() or ((a.is_fp8() or b.is_fp8()) and (a.is_int() or b.is_int())):
        raise TypeError(f"there is no arithmetic between {a} and {b}")
    if types.float64 in (a, b):
        return types.float64
    if types.float32 in (a, b):
        return types.float32
    if a.is_fp8() and b.is_fp8():
        return a if a == b else types.float16
    if divides:
        return types.float32
    return types.float16 if types.float16 in (a, b) else a if a == b else types.float32


def checked_shape(shape: ir.Shape) -> ir.Shape:
    for extent in shape:
        if extent < 1 or extent & (extent - 1):
            raise ValueError(f"each extent of a tile must be a power of 2, got the shape {list(shape)}")
    if prod(shape) > MOST_ELEMENTS:
        raise ValueError(
            f"a tile of shape {list(shape)} has {prod(shape)} elements, and the limit is {MOST_ELEMENTS} (2^20)"
        )
    return shape


def common_shape(shapes: Sequence[ir.Shape]) -> ir.Shape:
    rank = max(map(len, shapes))
    axes = [set(extents) for extents in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes))]
    if any(len(extents - {1}) > 1 for extents in axes):
        raise ValueError(
            f"the shapes {' and '.join(str(list(shape)) for shape in shapes)} cannot be broadcast together"
        )
    return checked_shape(tuple(map(max, axes)))
