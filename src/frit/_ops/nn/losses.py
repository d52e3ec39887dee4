"""Losses of each element, in the working type, and their reduction."""

import math
from collections.abc import Callable
from typing import Any

from frit._dtypes import DType
from frit._graph.faults import Complaint
from frit._ops.access.along import take_along
from frit._ops.access.positions import checked
from frit._ops.autograd.rules import differentiable
from frit._ops.fused import fused
from frit._ops.nn.activations import log_sigmoid
from frit._ops.nn.classification import is_chosen, picked, weighted_by_class
from frit._ops.nn.distances import floored
from frit._ops.operand import Operand
from frit._primitives.special import AT_LEAST

_LEAST_LOGARITHM, _LEAST_VARIANCE = -100, 1e-12  # These keep a certain and wrong prediction finite.


@fused
def reduced(formula: Callable[..., Operand], reduction: str, dtype: DType, *arguments: Any) -> Operand:
    """`formula(*arguments)`, rounded once. "batchmean" divides the sum by the first extent."""
    losses = formula(*arguments)
    axes = range(len(losses.shape))
    if reduction != "none":
        total = losses.sum(axes)
        counted = {"sum": (), "mean": losses.shape, "batchmean": arguments[0].shape[:1]}[reduction]
        losses = total / math.prod(counted) if counted else total
    return losses.to(dtype)


def require_all(condition: Operand, complaint: Complaint) -> None:
    """Raises by the next synchronisation, without waiting for the device now."""
    checked((~condition).sum(range(len(condition.shape))), 0, 0, complaint)


def hinge(x: Operand) -> Operand:
    return x.call(AT_LEAST, 0)


def _weighted(losses: Operand, weight: Operand | None) -> Operand:
    return losses if weight is None else losses * weight


def squared_error(x: Operand, target: Operand) -> Operand:
    return (x - target) ** 2


def absolute_error(x: Operand, target: Operand) -> Operand:
    return abs(x - target)


def shared_out(x: Operand, target: Operand, weight: Operand, error: Callable[..., Operand], whole: bool) -> Operand:
    """A weighted error; with `whole`, as a share of all the weight."""
    losses = error(x, target) * weight
    return losses / weight.sum(range(len(weight.shape))) if whole else losses


def huber(x: Operand, target: Operand, weight: Operand | None, delta: float) -> Operand:
    gap = x - target
    return _weighted((abs(gap) < delta).where(0.5 * gap * gap, (2 * abs(gap) - delta) * delta * 0.5), weight)


def smooth_absolute_error(x: Operand, target: Operand, beta: float) -> Operand:
    return huber(x, target, None, beta) / beta


@differentiable
def _surprise(x: Operand, target: Operand) -> Operand:
    yes, no = (each.call("maximum", _LEAST_LOGARITHM) for each in (x.call("log"), (-x).call("log1p")))
    return (target - 1) * no - target * yes


@_surprise.gradient("x")
def _(gradient: Operand, x: Operand, target: Operand) -> Operand:
    return gradient * (x - target) / (x * (1 - x)).call(AT_LEAST, _LEAST_VARIANCE)


@_surprise.gradient("target")
def _(gradient: Operand, x: Operand) -> Operand:
    return gradient * ((-x).call("log1p") - x.call("log"))


def binary_cross_entropy(x: Operand, target: Operand, weight: Operand | None) -> Operand:
    return _weighted(_surprise(x, target), weight)


def logistic(x: Operand, target: Operand, weight: Operand | None, positive: Operand | None) -> Operand:
    """Binary cross entropy of the sigmoid of x. `positive` weighs the target's part."""
    logarithm = log_sigmoid(x.to(x.dtype.working))
    if positive is not None:
        logarithm = logarithm * ((positive - 1) * target + 1)
    return _weighted((1 - target) * x - logarithm, weight)


def mean_logistic(x: Operand, target: Operand, weight: Operand | None) -> Operand:
    return logistic(x, target, weight, None).mean([len(x.shape) - 1])


def divergence(x: Operand, target: Operand, is_logarithm: bool) -> Operand:
    if is_logarithm:
        return target.call("exp") * (target - x)
    return target.equals(0).where(0, target * target.call("log")) - target * x


def poisson(x: Operand, target: Operand, is_logarithm: bool, full: bool, eps: float) -> Operand:
    losses = x.call("exp") - target * x if is_logarithm else x - target * (x + eps).call("log")
    if not full:
        return losses
    count = (target > 1).where(target, 1.0)
    return losses + (target > 1).where(count * count.call("log") - count + 0.5 * (math.tau * count).call("log"), 0)


def gaussian(x: Operand, target: Operand, variance: Operand, full: bool, eps: float) -> Operand:
    variance = floored(variance, eps)
    return 0.5 * (variance.call("log") + (x - target) ** 2 / variance + math.log(math.tau) * full)


def soft_margin(x: Operand, target: Operand) -> Operand:
    return -log_sigmoid(x * target)


def ranking(a: Operand, b: Operand, target: Operand, margin: float) -> Operand:
    return hinge((b - a) * target + margin)


def hinge_embedding(x: Operand, target: Operand, margin: float) -> Operand:
    return target.differs(1).where(hinge(margin - x), 0) + target.differs(-1).where(x, 0)


def cosine_embedding(a: Operand, b: Operand, target: Operand, margin: float) -> Operand:
    last = [len(a.shape) - 1]
    squares = ((a * a).sum(last) + _LEAST_VARIANCE) * ((b * b).sum(last) + _LEAST_VARIANCE)
    cosine = (a * b).sum(last) / squares.call("sqrt")
    return target.equals(1).where(1 - cosine, 0) + target.equals(-1).where(hinge(cosine - margin), 0)


def triplet(near: Operand, far: Operand, other: Operand | None, margin: float) -> Operand:
    """Of distances. `other` may stand in for `far`, where it is smaller."""
    return hinge(near + margin - (far if other is None else far.call("minimum", other)))


def class_margin(x: Operand, classes: Operand, weight: Operand | None, squared: bool, margin: float) -> Operand:
    axis = len(x.shape) - 1
    shortfall = x - picked(x, classes, axis).reshape((*classes.shape, 1)) + margin
    shortfall = (is_chosen(x.shape, classes, axis) | (shortfall <= 0)).where(0, shortfall)
    return weighted_by_class((shortfall * shortfall if squared else shortfall).mean([axis]), classes, weight)


def label_margin(x: Operand, labels: Operand, is_label: Operand) -> Operand:
    """Rows of `labels` are classes, as far as `is_label` holds."""
    rows, width = x.shape
    chosen = is_chosen((rows, width, width), labels, 2) & is_label.reshape((rows, width, 1))
    is_other = chosen.sum([1], keepdims=True).equals(0)
    shortfall = 1 - take_along(x, 1, labels).reshape((rows, width, 1)) + x.reshape((rows, 1, width))
    counts = is_other & is_label.reshape((rows, width, 1)) & ~(shortfall <= 0)
    return counts.where(shortfall, 0).sum([1, 2]) / width
