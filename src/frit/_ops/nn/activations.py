"""Elementwise activations. Each is one node, and its gradient is one more, worked out from the input or the result."""

import math
from typing import Any

from frit._ops.autograd.rules import differentiable
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._primitives.special import ERF, SIGMOID

_ROOT_HALF, _DENSITY_AT_ZERO = math.sqrt(0.5), 1 / math.sqrt(2 * math.pi)
_LINEAR, _CUBIC = math.sqrt(2 / math.pi), 0.044715 * math.sqrt(2 / math.pi)


@differentiable
@fused
def relu(x: Operand) -> Operand:
    return x.call("maximum", 0).to(x.dtype)


@relu.gradient("x")
@fused
def _(gradient: Operand, result: Operand) -> Operand:
    return (result <= 0).where(0, gradient).to(result.dtype)


@differentiable
@fused
def leaky_relu(x: Operand, slope: Any) -> Operand:
    """The slope is a number, or an array that broadcasts to x."""
    return (x > 0).where(x, x * slope).to(x.dtype)


@leaky_relu.gradient("x")
@fused
def _(gradient: Operand, x: Operand, slope: Any) -> Operand:
    return (x > 0).where(gradient, gradient * slope).to(x.dtype)


@leaky_relu.gradient("slope")
@fused
def _(gradient: Operand, x: Operand) -> Operand:
    return (x > 0).where(0, gradient * x)


@differentiable
@fused
def threshold(x: Operand, limit: float, value: float) -> Operand:
    return (x <= limit).where(value, x).to(x.dtype)


@threshold.gradient("x")
@fused
def _(gradient: Operand, x: Operand, limit: float) -> Operand:
    return (x <= limit).where(0, gradient).to(x.dtype)


@differentiable
@fused
def hardtanh(x: Operand, low: float, high: float) -> Operand:
    return x.call("maximum", low).call("minimum", high).to(x.dtype)


@hardtanh.gradient("x")
@fused
def _(gradient: Operand, x: Operand, low: float, high: float) -> Operand:
    return ((x <= low) | (x >= high)).where(0, gradient).to(x.dtype)


def _ramp(x: Operand) -> Operand:
    return (x + 3).call("maximum", 0).call("minimum", 6)


@differentiable
@fused
def hardsigmoid(x: Operand) -> Operand:
    return (_ramp(x) / 6).to(x.dtype)


@hardsigmoid.gradient("x")
@fused
def _(gradient: Operand, x: Operand) -> Operand:
    return (abs(x) < 3).where(gradient / 6, 0).to(x.dtype)


@differentiable
@fused
def hardswish(x: Operand) -> Operand:
    return (x * _ramp(x) / 6).to(x.dtype)


@hardswish.gradient("x")
@fused
def _(gradient: Operand, x: Operand) -> Operand:
    return (x <= -3).where(0, (x < 3).where(gradient * (x / 3 + 0.5), gradient)).to(x.dtype)


@differentiable
@fused
def shrink(x: Operand, width: float, soft: bool) -> Operand:
    """Zero within `width` of zero. Elsewhere x, moved that much nearer to zero if `soft`."""
    return (abs(x) <= width).where(0, (x > 0).where(x - width, x + width) if soft else x).to(x.dtype)


@shrink.gradient("x")
@fused
def _(gradient: Operand, x: Operand, width: float) -> Operand:
    return (abs(x) <= width).where(0, gradient).to(x.dtype)


@differentiable
@fused
def elu(x: Operand, depth: float, slope: float, rate: float) -> Operand:
    """`slope * x` above zero, and `depth * expm1(rate * x)` below."""
    return (x > 0).where(x * slope, (x * rate).call("expm1") * depth).to(x.dtype)


@elu.gradient("x")
@fused
def _(gradient: Operand, x: Operand, depth: float, slope: float, rate: float) -> Operand:
    below = (x > 0).where(0, x * rate).call("exp") * depth * rate
    return (gradient * (x > 0).where(slope, below)).to(x.dtype)


def _normal_share(x: Operand) -> Operand:
    return 0.5 * (x * _ROOT_HALF).call(ERF) + 0.5


@differentiable
@fused
def gelu(x: Operand) -> Operand:
    return (x * _normal_share(x)).to(x.dtype)


@gelu.gradient("x")
@fused
def _(gradient: Operand, x: Operand) -> Operand:
    return (gradient * (_normal_share(x) + x * _DENSITY_AT_ZERO * (-0.5 * x * x).call("exp"))).to(x.dtype)


def _approximate_share(x: Operand) -> Operand:
    """`(1 + tanh(u)) / 2` is the sigmoid of 2u, which is cheaper, and does not cancel below zero."""
    return (x * (2 * _LINEAR + 2 * _CUBIC * (x * x))).call(SIGMOID)


@differentiable
@fused
def approximate_gelu(x: Operand) -> Operand:
    return (x * _approximate_share(x)).to(x.dtype)


@approximate_gelu.gradient("x")
@fused
def _(gradient: Operand, x: Operand) -> Operand:
    share = _approximate_share(x)
    return (gradient * (share + x * share * (1 - share) * (2 * _LINEAR + 6 * _CUBIC * (x * x)))).to(x.dtype)


@differentiable
@fused
def silu(x: Operand) -> Operand:
    return (x * x.call(SIGMOID)).to(x.dtype)


@silu.gradient("x")
@fused
def _(gradient: Operand, x: Operand) -> Operand:
    share = x.call(SIGMOID)
    return (gradient * share * (1 + x * (1 - share))).to(x.dtype)


def log_of_sigmoid(x: Operand) -> Operand:
    return -(-x).call("logaddexp", 0)


@differentiable
@fused
def log_sigmoid(x: Operand) -> Operand:
    return log_of_sigmoid(x).to(x.dtype)


@log_sigmoid.gradient("x")
@fused
def _(gradient: Operand, x: Operand) -> Operand:
    return (gradient * (-x).call(SIGMOID)).to(x.dtype)


@differentiable
@fused
def softplus(x: Operand, beta: float, limit: float) -> Operand:
    return (x * beta > limit).where(x, (x * beta).call("exp").call("log1p") / beta).to(x.dtype)


@softplus.gradient("x")
@fused
def _(gradient: Operand, x: Operand, beta: float, limit: float) -> Operand:
    return (x * beta > limit).where(gradient, gradient * (x * beta).call(SIGMOID)).to(x.dtype)


@differentiable
@fused
def mish(x: Operand) -> Operand:
    return (x * x.call("logaddexp", 0).call("tanh")).to(x.dtype)


@mish.gradient("x")
@fused
def _(gradient: Operand, x: Operand) -> Operand:
    share = x.call("logaddexp", 0).call("tanh")
    return (gradient * (share + x * x.call(SIGMOID) * (1 - share * share))).to(x.dtype)


@fused
def softsign(x: Operand, dtype: Any) -> Operand:
    return (x / (abs(x) + 1)).to(dtype)


@fused
def tanhshrink(x: Operand, dtype: Any) -> Operand:
    return (x - x.to(dtype).call("tanh")).to(dtype)


@differentiable
@fused
def gated(x: Operand, gate: Operand) -> Operand:
    return (x * gate.call(SIGMOID)).to(x.dtype)


@gated.gradient("x")
def _(gradient: Operand, gate: Operand) -> Any:
    return gated(gradient, gate)


@gated.gradient("gate")
@fused
def _(gradient: Operand, x: Operand, gate: Operand) -> Operand:
    share = gate.call(SIGMOID)
    return (gradient * x * share * (1 - share)).to(gate.dtype)
