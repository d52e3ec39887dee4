"""Batch normalisation. Channels are axis 1, and statistics are vectors in the working type.

Going forward reads the input twice, and so does going back: once for the sums, and once for the result.
"""

from typing import Any

from frit._graph.value import V, Value, view
from frit._ops.access.slicing import along
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.tape import switched, taping
from frit._ops.elementwise import full
from frit._ops.exchange.flattening import end_to_end
from frit._ops.fused import fused
from frit._ops.nn.channels import along_axis
from frit._ops.operand import Operand
from frit._ops.update import overwrite
from frit._primitives.form import form_of

SAMPLED = 16  # One in so many of the batch is read for a first guess at the mean.


def _others(x: Operand) -> tuple[int, ...]:
    return (0, *range(2, len(x.shape)))


def _along(vector: Operand, x: Operand) -> Operand:
    return along_axis(vector, 1, len(x.shape))


@fused
def _guess(x: Operand) -> Operand:
    """Never more than four standard deviations from the mean, so moments about it lose at most four bits."""
    return view(x, x._form.viewed((-(-x.shape[0] // SAMPLED), *x.shape[1:]), x._form.strides)).mean(_others(x))


@fused
def _mean(x: Operand, guess: Operand) -> Operand:
    return guess + (x - _along(guess, x)).mean(_others(x))


@fused
def _variance(x: Operand, guess: Operand) -> Operand:
    """Fusion finds its first sum to be the mean's, and works out both in one pass."""
    deviations = x - _along(guess, x)
    return ((deviations**2).mean(_others(x)) - deviations.mean(_others(x)) ** 2).call("maximum", 0)


@fused
def _inverse_deviation(variance: Operand, eps: float) -> Operand:
    return 1 / (variance + eps).call("sqrt")


def _moments(x: Value) -> tuple[Any, Any]:
    with switched(False):  # The moments do not depend on it.
        guess = _guess(x)
    return _mean(x, guess), _variance(x, guess)


def _standardized(x: Operand, mean: Operand, inverse: Operand) -> Operand:
    return (x - _along(mean, x)) * _along(inverse, x)


def _weighted(x: Operand, weight: Operand | None) -> Operand:
    return x if weight is None else x * _along(weight, x)


@fused
def _normalized(x: Operand, weight: Operand | None, bias: Operand | None, mean: Operand, inverse: Operand) -> Operand:
    result = _weighted(_standardized(x, mean, inverse), weight)
    return (result if bias is None else result + _along(bias, x)).to(x.dtype)


@differentiable
def batch_norm(x: V, weight: Value | None, bias: Value | None, mean: Value, inverse: Value, eps: float | None) -> Any:
    """`inverse` is that of the standard deviation. With an `eps`, the statistics are x's own, and vary with it."""
    return _normalized(x, weight, bias, mean, inverse)


@fused
def _bias_gradient(gradient: Operand) -> Operand:
    return gradient.sum(_others(gradient))


@fused
def _weight_gradient(gradient: Operand, x: Operand, mean: Operand, inverse: Operand) -> Operand:
    return (gradient * _standardized(x, mean, inverse)).sum(_others(x))


def parameter_gradients(gradient: Value, x: Value, mean: Value, inverse: Value) -> tuple[Any, Any]:
    return _weight_gradient(gradient, x, mean, inverse), _bias_gradient(gradient)


@fused
def _input_gradient(
    gradient: Operand, x: Operand, weight: Operand | None, mean: Operand, inverse: Operand, *sums: Operand
) -> Operand:
    if sums:
        # Fusion joins two sums over the same data only if they are stored as they are.
        explained = _standardized(x, mean, inverse) * _along(sums[0], x) + _along(sums[1], x)
        gradient -= explained * (x.shape[1] / max(x._form.size, 1))
    return _weighted(gradient * _along(inverse, x), weight).to(x.dtype)


@batch_norm.gradient("x", "weight", "bias")
def _(
    gradient: Operand,
    needed: tuple[bool, ...],
    x: Operand,
    weight: Operand | None,
    mean: Operand,
    inverse: Operand,
    eps: float | None,
) -> tuple[Any, ...]:
    if eps is not None and taping():
        mean, variance = _moments(x)
        inverse = _inverse_deviation(variance, eps)
    sums = parameter_gradients(gradient, x, mean, inverse)
    found = _input_gradient(gradient, x, weight, mean, inverse, *(() if eps is None else sums)) if needed[0] else None
    return found, *sums


@fused
def _blended(running: Operand, kept: float, latest: Operand, taken: float) -> Operand:
    return (running * kept + latest * taken).to(running.dtype)


def normalized_by_batch(
    x: V, weight: Value | None, bias: Value | None, running: tuple[Value, Value] | None, momentum: float, eps: float
) -> V:
    """Moves the running mean and variance towards the batch's mean and unbiased variance."""
    with switched(False):
        mean, variance = _moments(x)
        inverse = _inverse_deviation(variance, eps)
        if running is not None:
            count = x._form.size // x._form.shape[1]
            overwrite(running[0], _blended(running[0], 1 - momentum, mean, momentum))
            overwrite(running[1], _blended(running[1], 1 - momentum, variance, momentum * count / (count - 1)))
    result: V = batch_norm(x, weight, bias, mean, inverse, eps)
    return result


def normalized_by(x: V, weight: Value | None, bias: Value | None, mean: Value, variance: Value, eps: float) -> V:
    result: V = batch_norm(x, weight, bias, mean, _inverse_deviation(variance, eps), None)
    return result


def summary(x: V) -> V:
    """Of one part of a batch, as a vector: the means, the variances, and the number of values in each channel."""
    form, channels = x._form, x._form.shape[1]
    count = full(x._cls, form_of(form.device, form.dtype.working, (1,)), form.size // max(channels, 1))
    moments = _moments(x) if form.size else [full(x._cls, count._form.viewed((2 * channels,)), 0)]
    return end_to_end([*moments, count])


@fused
def _pooled_mean(means: Operand, counts: Operand) -> Operand:
    return (means * (counts / counts.sum((0,)).call("maximum", 1))).sum((0,))


@fused
def _pooled_variance(means: Operand, variances: Operand, counts: Operand, mean: Operand) -> Operand:
    """The variance within the parts plus that between them. No term is negative, so nothing cancels."""
    return _pooled_mean(variances + (means - mean) ** 2, counts)


@fused
def _total(counts: Operand) -> Operand:
    return counts.sum((0, 1))


@fused
def _unbiased(variance: Operand, count: Operand) -> Operand:
    return variance * (count / (count - 1).call("maximum", 1))


def pooled(summaries: Value, running: tuple[Value, Value] | None, momentum: float, eps: float) -> tuple[Any, Any, Any]:
    """From a row for each part: the batch's mean, inverse deviation and count. Moves the running statistics."""
    channels = summaries._form.shape[1] // 2
    means, variances, counts = (along(summaries, 1, slice(at, at + channels)) for at in (0, channels, 2 * channels))
    mean, count = _pooled_mean(means, counts), _total(counts)
    variance = _pooled_variance(means, variances, counts, mean)
    if running is not None:
        overwrite(running[0], _blended(running[0], 1 - momentum, mean, momentum))
        overwrite(running[1], _blended(running[1], 1 - momentum, _unbiased(variance, count), momentum))
    return mean, _inverse_deviation(variance, eps), count


@fused
def _share(total: Operand, count: Operand, own_count: float) -> Operand:
    return total * (own_count / count)


def pooled_input_gradient(
    gradient: V, x: Value, weight: Value | None, mean: Value, inverse: Value, totals: Value, count: Value
) -> V:
    """`totals` has the `parameter_gradients` end to end, summed over all parts."""
    channels = x._form.shape[1]
    sums = [_share(along(totals, 0, slice(at, at + channels)), count, x._form.size / channels) for at in (0, channels)]
    result: V = _input_gradient(gradient, x, weight, mean, inverse, *sums)
    return result
