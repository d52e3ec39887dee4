"""Dropout. What it saves is the recipe of its draws, which takes no memory: the gradient draws them again."""

from typing import Any

from frit._ops.autograd.rules import differentiable
from frit._ops.fused import fused
from frit._ops.operand import Operand


@differentiable
@fused
def dropped(x: Operand, draws: Operand, chance: float, scale: float) -> Operand:
    """`draws` are uniform in [0, 1), and broadcast to x. Multiplying by zero lets NaN and infinity show."""
    return (x * (draws < chance).where(0, x.to(x.dtype.working).filled(scale))).to(x.dtype)


@differentiable
@fused
def saturated(x: Operand, draws: Operand, chance: float, scale: float, floor: float, shift: float) -> Operand:
    """Alpha dropout: the dropped elements become `floor`, and then all are scaled and shifted."""
    return ((draws < chance).where(x * 0 + floor, x) * scale + shift).to(x.dtype)


@saturated.gradient("x")
@dropped.gradient("x")
def _(gradient: Operand, draws: Operand, chance: float, scale: float) -> Any:
    return dropped(gradient, draws, chance, scale)
