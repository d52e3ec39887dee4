"""Softmax and its logarithm. Each reads its input in whatever type it has, and saves only its result."""

from frit._dtypes import DType
from frit._ops.autograd.rules import differentiable
from frit._ops.fused import fused
from frit._ops.nn.rounding import in_c_order
from frit._ops.operand import Operand

Axes = tuple[int, ...]


@fused
def peak_of(x: Operand, axes: Axes) -> Operand:
    """What is subtracted before `exp`, so that nothing overflows."""
    return x.max(axes, keepdims=True) if x._form.size else x.sum(axes, keepdims=True)


@fused
def total_of(x: Operand, peak: Operand, axes: Axes) -> Operand:
    return (x - peak).call("exp").sum(axes, keepdims=True)


@differentiable
@fused
def softmax(x: Operand, axes: Axes, dtype: DType) -> Operand:
    powers = (x - peak_of(x, axes)).call("exp")
    return in_c_order(powers * (1 / powers.sum(axes, keepdims=True)), dtype)


@softmax.gradient("x")
@fused
def _(gradient: Operand, result: Operand, axes: Axes) -> Operand:
    return (result * (gradient - (gradient * result).sum(axes, keepdims=True))).to(result.dtype)


@differentiable
@fused
def log_softmax(x: Operand, axes: Axes, dtype: DType) -> Operand:
    shifted = x - peak_of(x, axes)
    return in_c_order(shifted - shifted.call("exp").sum(axes, keepdims=True).call("log"), dtype)


@log_softmax.gradient("x")
@fused
def _(gradient: Operand, result: Operand, axes: Axes) -> Operand:
    return (gradient - result.call("exp") * gradient.sum(axes, keepdims=True)).to(result.dtype)
