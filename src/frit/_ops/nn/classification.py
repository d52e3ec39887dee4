"""Losses of scores against class indices.

Cross entropy saves the scores as they came, and two numbers for each row. Probabilities and their logarithms are
never stored, and the gradient is elementwise. `classes` are the targets once checked, with 0 for the ignored ones.
"""

from typing import Any, NamedTuple

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import Value
from frit._ops.access.along import coordinates, take_along
from frit._ops.access.positions import checked, gather
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.tape import is_tracked, snapshot, switched
from frit._ops.fused import fused
from frit._ops.nn.channels import along_axis
from frit._ops.nn.rounding import in_c_order
from frit._ops.nn.softmax import log_softmax, peak_of, total_of
from frit._ops.operand import Operand
from frit._primitives.form import Form, Shape


class Scoring(NamedTuple):
    axis: int  # of the classes
    ignored: int  # a target that counts for nothing
    reduction: str  # "none", "sum" or "mean"
    dtype: DType


def _bad_target(target: int, greatest: int, detail: int) -> IndexError:
    return IndexError(f"Target {target} is out of bounds for {greatest + 1} classes")


def _beside_classes(rows: Operand, axis: int) -> Operand:
    return rows.reshape((*rows.shape[:axis], 1, *rows.shape[axis:]))


def picked(x: Operand, classes: Operand, axis: int) -> Operand:
    """Each row's score for its class."""
    return take_along(x, axis, _beside_classes(classes, axis)).reshape(classes.shape)


def is_chosen(shape: Shape, classes: Operand, axis: int) -> Operand:
    narrow = dtypes.int32 if shape[axis] < 1 << 31 else dtypes.int64
    return coordinates(shape, axis, classes.device).to(narrow).equals(_beside_classes(classes.to(narrow), axis))


def weighted_by_class(rows: Operand, classes: Operand, weight: Operand | None) -> Operand:
    return rows if weight is None else rows * gather(weight, [(0, classes)], 0, trusted=True)


@fused
def _without(target: Operand, ignored: int) -> Operand:
    return target.to(dtypes.int64).equals(ignored).where(0, target)


def _counts(target: Operand, scoring: Scoring) -> Operand:
    return target.to(dtypes.int64).differs(scoring.ignored)


@fused
def _divisor(target: Operand, classes: Operand, weight: Operand | None, scoring: Scoring) -> Operand:
    counted = weighted_by_class(_counts(target, scoring), classes, weight)
    return counted.sum(range(len(target.shape))).to(scoring.dtype.working)


def _prepared(x: Value, target: Value, weight: Value | None, scoring: Scoring) -> tuple[Any, Any]:
    """The classes, and what the sum is divided by, if anything."""
    classes = checked(_without(target, scoring.ignored), 0, x._form.shape[scoring.axis] - 1, _bad_target)
    return classes, _divisor(target, classes, weight, scoring) if scoring.reduction == "mean" else None


def _reduced(losses: Operand, target: Operand, divisor: Operand | None, scoring: Scoring) -> Operand:
    losses = _counts(target, scoring).where(losses, 0)
    if scoring.reduction != "none":
        losses = losses.sum(range(len(losses.shape)))
    return in_c_order(losses if divisor is None else losses / divisor, scoring.dtype)


def _row_gradient(gradient: Operand, target: Operand, divisor: Operand | None, scoring: Scoring) -> Operand:
    return _counts(target, scoring).where(gradient if divisor is None else gradient / divisor, 0)


@differentiable
@fused
def _negative_likelihood(
    x: Operand, target: Operand, classes: Operand, weight: Operand | None, divisor: Operand | None, scoring: Scoring
) -> Operand:
    return _reduced(weighted_by_class(-picked(x, classes, scoring.axis), classes, weight), target, divisor, scoring)


@_negative_likelihood.gradient("x")
@fused
def _(
    gradient: Operand,
    x_form: Form,
    target: Operand,
    classes: Operand,
    weight: Operand | None,
    divisor: Operand | None,
    scoring: Scoring,
) -> Operand:
    rows = _beside_classes(
        -weighted_by_class(_row_gradient(gradient, target, divisor, scoring), classes, weight), scoring.axis
    )
    return in_c_order(is_chosen(x_form.shape, classes, scoring.axis).where(rows, 0), x_form.dtype)


def negative_likelihood(x: Value, target: Value, weight: Value | None, scoring: Scoring) -> Any:
    """x has the logarithms of probabilities. The weight is a constant."""
    with switched(False):
        classes, divisor = _prepared(x, target, weight, scoring)
    return _negative_likelihood(x, target, classes, weight, divisor, scoring)


@differentiable
@fused
def _cross_entropy(
    x: Operand,
    target: Operand,
    classes: Operand,
    weight: Operand | None,
    divisor: Operand | None,
    peak: Operand,
    total: Operand,
    smoothing: float | None,
    scoring: Scoring,
) -> Operand:
    axis, logarithm = scoring.axis, total.call("log")
    margin = picked(x, classes, axis) - peak.reshape(target.shape)
    losses = weighted_by_class(logarithm.reshape(target.shape) - margin, classes, weight)
    if smoothing is not None:
        every = logarithm - (x - peak)
        every = every if weight is None else every * along_axis(weight, axis, len(x.shape))
        losses = losses * (1 - losses.filled(smoothing)) + every.mean([axis]) * smoothing
    return _reduced(losses, target, divisor, scoring)


@_cross_entropy.gradient("x")
@fused
def _(
    gradient: Operand,
    x: Operand,
    target: Operand,
    classes: Operand,
    weight: Operand | None,
    divisor: Operand | None,
    peak: Operand,
    total: Operand,
    smoothing: float | None,
    scoring: Scoring,
) -> Operand:
    """The probabilities times the sum of what the targets ask for, less what they ask of each class."""
    axis = scoring.axis
    if is_tracked(x):  # This will be differentiated, and the saved total is a constant.
        total = total_of(x, peak, (axis,))
    rows = _row_gradient(gradient, target, divisor, scoring)
    asked = _beside_classes(weighted_by_class(rows, classes, weight), axis)
    if smoothing is None:
        wanted, mass = is_chosen(x.shape, classes, axis).where(asked, 0), asked
    else:
        asked, shared = asked - asked * smoothing, _beside_classes(rows, axis) * smoothing
        mass = asked + (shared if weight is None else shared * weight.mean([0]))
        shared = shared / x.shape[axis]
        shared = shared if weight is None else shared * along_axis(weight, axis, len(x.shape))
        wanted = is_chosen(x.shape, classes, axis).where(asked, 0) + shared
    return ((x - peak).call("exp") * (mass / total) - wanted).to(x.dtype)


def cross_entropy(x: Value, target: Value, weight: Value | None, smoothing: float, scoring: Scoring) -> Any:
    """The weight is a constant. `smoothing` is the share of each target that is spread over all the classes."""
    with switched(False):
        classes, divisor = _prepared(x, target, weight, scoring)
        peak = peak_of(x, (scoring.axis,))
        total = total_of(x, peak, (scoring.axis,))
    return _cross_entropy(
        snapshot(x), snapshot(target), classes, weight, divisor, peak, total, smoothing or None, scoring
    )


@fused
def _expected(logarithms: Operand, target: Operand, weight: Operand | None, smoothing: Any, scoring: Scoring) -> Any:
    axis, rank = scoring.axis, len(target.shape)
    if smoothing is not None:
        target = target - (target - 1 / target.shape[axis]) * smoothing
    terms = -logarithms * (target if weight is None else target * along_axis(weight, axis, rank))
    losses = terms.sum([axis])
    if scoring.reduction != "none":
        losses = (losses.sum if scoring.reduction == "sum" else losses.mean)(range(rank - 1))
    return in_c_order(losses, scoring.dtype)


def soft_cross_entropy(x: Value, target: Value, weight: Value | None, smoothing: float, scoring: Scoring) -> Any:
    """The target has a probability for each class."""
    logarithms = log_softmax(x, (scoring.axis,), x._form.dtype.working)
    return _expected(logarithms, target, weight, smoothing or None, scoring)
