"""Dropout. What it saves is the recipe of its draws, which takes no memory: the gradient draws them again."""

from typing import Any

from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import copy, result_order
from frit._ops.fused import fused
from frit._ops.operand import Operand


def _like(result: Operand, x: Operand) -> Operand:
    """In x's type and layout, whatever the draws' layout is."""
    return copy(result, x.dtype, result_order([x._form]))


@differentiable
@fused
def dropped(x: Operand, draws: Operand, chance: float, scale: float) -> Operand:
    """`draws` are uniform in [0, 1), and broadcast to x. Multiplying by zero lets NaN and infinity show."""
    return _like(x * (draws < chance).where(0, x.to(x.dtype.working).filled(scale)), x)


@differentiable
@fused
def saturated(x: Operand, draws: Operand, chance: float, scale: float, floor: float, shift: float) -> Operand:
    """Alpha dropout: the dropped elements become `floor`, and then all are scaled and shifted."""
    return _like((draws < chance).where(x * 0 + floor, x) * scale + shift, x)


@saturated.gradient("x")
@dropped.gradient("x")
def _(gradient: Operand, draws: Operand, chance: float, scale: float) -> Any:
    return dropped(gradient, draws, chance, scale)
