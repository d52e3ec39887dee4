"""`triton.language.math`. On float32, division, roots and exponentials are the fast ones, as they are in Triton."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Tile
from frit._compiler.language import promotion, types
from frit._compiler.language.conversions import bits_of, from_bits, working_type
from frit._compiler.language.library.validation import integer_tensor
from frit._compiler.language.tensor import aligned, is_number, promoted, tensor, to_tensor, typed


def on_floats(name: str, formula: Callable[..., Tile], *operands: Any) -> tensor:
    """Works the formula on tiles of float32 or float64, and rounds to the operands' common type."""
    strong = [to_tensor(x).dtype for x in operands if not is_number(x)] or [to_tensor(x).dtype for x in operands]
    type = reduce(promotion.common_type, strong)
    if type.is_int() and any(isinstance(x, float) for x in operands):
        type = types.float32
    if not type.is_floating():
        raise TypeError(f"{name} expected floating-point numbers, got {type}")
    working = working_type(type)
    return tensor(formula(*aligned(*(typed(x, working) for x in operands))), working).converted(type)


def exact(name: str, *operands: Any) -> tensor:
    """The IR's operation of that name."""
    if len(operands) != (count := (ir.MATH | ir.ARITHMETIC)[name]):
        raise TypeError(f"{name} takes {count} operands, got {len(operands)}")
    return on_floats(name, lambda first, *rest: first.call(name, *rest), *operands)


def fast(name: str, *operands: Any) -> tensor:
    def formula(first: Tile, *rest: Tile) -> Tile:
        is_offered = first.dtype is dtypes.float32 and f"fast_{name}" in ir.APPROXIMATE
        return first.call(f"fast_{name}" if is_offered else name, *rest)

    return on_floats(name, formula, *operands)


def _unary(name: str) -> Callable[[Any], tensor]:
    def function(x: Any) -> tensor:
        return fast(name, x)

    function.__name__ = function.__qualname__ = name
    return function


exp, exp2, log, log2, sqrt, rsqrt = map(_unary, ("exp", "exp2", "log", "log2", "sqrt", "rsqrt"))
sin, cos, erf, floor, ceil = map(_unary, ("sin", "cos", "erf", "floor", "ceil"))


def sqrt_rn(x: Any) -> tensor:
    return exact("sqrt", x)


def div_rn(x: Any, y: Any) -> tensor:
    return exact("div", x, y)


def fdiv(x: Any, y: Any, ieee_rounding: bool = False) -> tensor:
    return (exact if ieee_rounding else fast)("div", *promoted(x, y, divides=True))


def fma(x: Any, y: Any, z: Any) -> tensor:
    return exact("fma", x, y, z)


def sigmoid(x: Any) -> tensor:
    x = to_tensor(x)
    return 1 / (1 + exp(-x.widened()))


def abs(x: Any) -> tensor:
    x = to_tensor(x)
    if x.dtype.is_int_unsigned():
        return x
    if x.dtype.is_int():
        return x.with_tile((x.tile < 0).where(-x.tile, x.tile))
    if x.dtype.primitive_bitwidth >= 32:
        return exact("fabs", x)
    return x.with_tile(from_bits(bits_of(x.tile) & (1 << x.dtype.primitive_bitwidth - 1) - 1, x.tile))


def umulhi(x: Any, y: Any) -> tensor:
    """The upper half of the product of the operands' bits, read as unsigned."""
    x, y = (integer_tensor("umulhi", operand) for operand in promoted(x, y))
    a, b = map(bits_of, aligned(x, y))
    if x.dtype.int_bitwidth < 64:
        high = a.to(dtypes.uint64) * b.to(dtypes.uint64) >> x.dtype.int_bitwidth
    else:
        (a_high, a_low), (b_high, b_low) = ((bits >> 32, bits & 0xFFFFFFFF) for bits in (a, b))
        middle = a_high * b_low + (a_low * b_low >> 32)
        high = a_high * b_high + (middle >> 32) + (a_low * b_high + (middle & 0xFFFFFFFF) >> 32)
    return x.with_tile(high.to(x.tile.dtype))
