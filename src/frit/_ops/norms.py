"""Vector norms and variances, each as one node, with the gradients that PyTorch gives where they have a corner."""

import math

from frit._graph.value import V
from frit._ops.autograd.fold_rules import unfolded
from frit._ops.autograd.rules import differentiable
from frit._ops.fused import fused
from frit._ops.operand import Operand

Axes = tuple[int, ...]
_KINDS = {0: "count", 1: "sum", 2: "length", math.inf: "max", -math.inf: "min"}


def _squared(x: Operand) -> Operand:
    return (x * x.conjugate()).to(x.dtype.real.working)


@differentiable
@fused
def _norm(x: Operand, kind: str, order: float, inverse: float, axes: Axes, keepdims: bool) -> Operand:
    if kind == "count":
        found = x.differs(0).sum(axes, keepdims)
    elif kind == "length":
        found = _squared(x).sum(axes, keepdims).call("sqrt")
    elif kind == "power":
        found = (abs(x) ** order).sum(axes, keepdims) ** inverse
    else:
        found = getattr(abs(x), kind)(axes, keepdims)
    return found.to(x.dtype.real)


@_norm.gradient("x")
@fused
def _(gradient: Operand, x: Operand, kind: str, order: float, axes: Axes, result: Operand) -> Operand:
    gradient, result = unfolded(gradient, x.shape, axes), unfolded(result, x.shape, axes)
    if kind == "count":
        return x.filled(0)
    if kind == "length":
        return gradient * result.equals(0).where(0, x / result.equals(0).where(1, result))
    gradient = gradient * x.call("sign")
    if kind == "sum":
        return gradient
    if kind == "power":
        is_flat = x.equals(0) | result.equals(0)
        ratio = is_flat.where(1, abs(x)) / is_flat.where(1, result)
        return is_flat.where(0, gradient * ratio ** (result.filled(-1) + order))
    chosen = abs(x).equals(result) | x.call("isnan")
    return chosen.where(gradient / chosen.sum(axes, keepdims=True), 0)


def vector_norm(x: V, order: float, axes: Axes, keepdims: bool = False) -> V:
    """Of floats or complex numbers. For an infinite order, no axis may be empty."""
    return _norm(x, _KINDS.get(order, "power"), float(order), 1 / (order or 1), axes, keepdims)


def _variance(x: Operand, axes: Axes, freedom: float, keepdims: bool) -> Operand:
    return _squared(x - x.mean(axes, keepdims=True)).sum(axes, keepdims) / freedom


@differentiable
@fused
def variance(x: Operand, axes: Axes, freedom: float, keepdims: bool) -> Operand:
    """The sum of the squared deviations, over `freedom`."""
    return _variance(x, axes, freedom, keepdims).to(x.dtype.real)


@fused
def _deviation_gradient(gradient: Operand, x: Operand, axes: Axes, freedom: float) -> Operand:
    return unfolded(gradient, x.shape, axes) / freedom * (x - x.mean(axes, keepdims=True))


@variance.gradient("x")
def _(gradient: Operand, x: Operand, axes: Axes, freedom: float) -> Operand:
    return _deviation_gradient(2 * gradient, x, axes, freedom)


@differentiable
@fused
def deviation(x: Operand, axes: Axes, freedom: float, keepdims: bool) -> Operand:
    return _variance(x, axes, freedom, keepdims).call("sqrt").to(x.dtype.real)


@deviation.gradient("x")
def _(gradient: Operand, x: Operand, axes: Axes, freedom: float, result: Operand) -> Operand:
    is_flat = result.equals(0)
    return _deviation_gradient(is_flat.where(0, gradient / is_flat.where(1, result)), x, axes, freedom)
