"""The arithmetic of dynamic loss scaling."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

from frit import _dtypes as dtypes
from frit._ops.fused import fused
from frit._ops.operand import Operand


@fused
def _any_overflow(*gradients: Operand) -> Operand:
    flags = [(~each.call("isfinite")).max(range(len(each.shape))) for each in gradients]
    return reduce(or_, flags)


def any_overflow(gradients: Sequence[Any]) -> Any:
    """Whether any element is infinite or NaN: one node for all the gradients, which are on one device."""
    filled = [each for each in gradients if each._form.size]
    return _any_overflow(*filled) if filled else _never(gradients[0])


@fused
def _never(empty: Operand) -> Operand:
    return empty.sum(range(len(empty.shape))).differs(0)


@fused
def norm_overflows(norm: Operand) -> Operand:
    """Also true of finite gradients with a norm above 1e19, whose square no optimizer could hold."""
    return ~norm.call("isfinite")


@fused
def inverse(scale: Operand) -> Operand:
    return (1 / scale.to(dtypes.float64)).to(dtypes.float32)


@fused
def unscaled(gradient: Operand, inverse_scale: Operand) -> Operand:
    return (gradient * inverse_scale).to(gradient.dtype)


@fused
def unscaled_wide(gradient: Operand, inverse_scale: Operand) -> Operand:
    """In at least float32, where small gradients survive it."""
    return gradient * inverse_scale


@fused
def bounded(scale: Operand, least: float, most: float) -> Operand:
    return scale.call("maximum", least).call("minimum", most)


@fused
def next_scale(
    scale: Operand, good_steps: Operand, overflow: Operand, interval: int, growth: float, backoff: float
) -> Operand:
    """It does not grow past the largest float32."""
    wide = scale.to(dtypes.float64)
    grown = (wide * growth).to(scale.dtype)
    is_due = (good_steps + 1).equals(interval) & grown.call("isfinite")
    return overflow.where((wide * backoff).to(scale.dtype), is_due.where(grown, scale))


@fused
def next_count(good_steps: Operand, overflow: Operand, interval: int) -> Operand:
    return (overflow | (good_steps + 1).equals(interval)).where(0, good_steps + 1)
