"""The formulas of optimizers and of gradient clipping. Each gives one new value, and the caller puts it in place.

Floats are run-time scalars, so a schedule compiles nothing. The formulas cannot do arithmetic on floats alone, which is
why some take both a rate and its complement.
"""

from functools import reduce
from operator import add
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._ops.fused import fused
from frit._ops.operand import Operand


@fused
def plus_multiple(gradient: Operand, other: Operand, weight: float) -> Operand:
    """For an L2 penalty, or Nesterov's look ahead. It is never stored, so it is not rounded to a half type."""
    return gradient + other * weight


@fused
def negated(gradient: Operand) -> Operand:
    return -gradient


@fused
def blended(average: Operand, sample: Operand, kept: float, taken: float) -> Operand:
    return (average * kept + sample * taken).to(average.dtype)


@fused
def blended_square(average: Operand, sample: Operand, kept: float, taken: float) -> Operand:
    return (average * kept + sample * taken * sample).to(average.dtype)


@fused
def larger(peak: Operand, sample: Operand) -> Operand:
    return peak.call("maximum", sample).to(peak.dtype)


@fused
def descended(parameter: Operand, direction: Operand, rate: float) -> Operand:
    return (parameter - direction * rate).to(parameter.dtype)


@fused
def adam_descended(
    parameter: Operand, mean: Operand, square: Operand, kept: float, rate: float, correction: float, eps: float
) -> Operand:
    """`kept` is what decoupled decay leaves. `rate` has the mean's bias correction, `correction` that of the root."""
    return (parameter * kept - mean * rate / (square.call("sqrt") * correction + eps)).to(parameter.dtype)


@fused
def normalised(gradient: Operand, square: Operand, mean: Operand | None, eps: float) -> Operand:
    """The gradient over its root mean square, or over its deviation if there is a mean."""
    return gradient / ((square if mean is None else square - mean * mean).call("sqrt") + eps)


@fused
def adadelta_direction(gradient: Operand, square: Operand, step_square: Operand, eps: float) -> Operand:
    return (step_square + eps).call("sqrt") / (square + eps).call("sqrt") * gradient


def _everything(x: Operand) -> tuple[int, ...]:
    return tuple(range(len(x.shape)))


def _sum_of_all(terms: list[Operand]) -> Operand:
    return reduce(add, (term.sum(_everything(term), False) for term in terms))


@fused
def euclidean_norm(dtype: DType, *parts: Operand) -> Operand:
    """Of all the parts as one real vector."""
    return working_norm(*parts).to(dtype)


@fused
def working_norm(*parts: Operand) -> Operand:
    """The same, in at least float32."""
    return _sum_of_all([part * part for part in parts]).call("sqrt")


@fused
def clipping_scale(norm: Operand, limit: float) -> Operand:
    return (limit / (norm + 1e-6)).call("minimum", 1)


@fused
def scaled(gradient: Operand, scale: Operand) -> Operand:
    return (gradient * scale).to(gradient.dtype)


@fused
def copied(target: Operand, source: Operand) -> Operand:
    return source.to(target.dtype)


@fused
def counted(count: Operand) -> Operand:
    return (count + 1).to(count.dtype)


@fused
def lamb_clipping_scale(norm: Operand, limit: float) -> Operand:
    return (norm > limit).where(limit / norm, 1)


def narrowed(factor: Any, like: Operand) -> Any:
    """A 0-d float64 that stands for a float must not widen the arithmetic, as the float would not."""
    is_wide = isinstance(factor, Operand) and factor.dtype is dtypes.float64 and not factor.shape
    return factor.to(like.dtype.working) if is_wide else factor


@fused
def lamb_direction(
    parameter: Operand, mean: Operand, square: Operand, first: Any, second: Any, eps: float, decay: float
) -> Operand:
    """`first` and `second` are the bias corrections of the mean and of the root."""
    return mean * narrowed(first, mean) / (square.call("sqrt") * narrowed(second, mean) + eps) + parameter * decay


@fused
def trusted_descended(parameter: Operand, direction: Operand, rate: float) -> Operand:
    """The step's length is `rate` times the parameter's, unless either length is 0."""
    own, other = working_norm(parameter), working_norm(direction)
    return descended(parameter, direction, (own.differs(0) & other.differs(0)).where(own / other, 1) * rate)


@fused
def blended_length(average: Operand, gradient: Operand, kept: float, taken: float) -> Operand:
    """A running root mean square of the gradient's Euclidean norm. A negative one has yet to start."""
    square = _sum_of_all([gradient * gradient])
    return (average < 0).where(square, average * average * kept + square * taken).call("sqrt").to(average.dtype)


@fused
def blended_peak(average: Operand, gradient: Operand, kept: float, taken: float) -> Operand:
    """A running mean of the gradient's largest magnitude. A negative one has yet to start."""
    peak = abs(gradient).max(_everything(gradient))
    return (average < 0).where(peak, blended(average, peak, kept, taken)).to(average.dtype)


@fused
def over_length(direction: Operand, length: Operand, correction: Any, eps: float) -> Operand:
    return direction / (length * narrowed(correction, length) + eps)
