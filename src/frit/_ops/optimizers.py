"""The formulas of optimizers and of gradient clipping. Each gives one new value, and the caller puts it in place.

Floats are run-time scalars, so a schedule compiles nothing. The formulas cannot do arithmetic on floats alone, which is
why some take both a rate and its complement.
"""

from functools import reduce
from operator import add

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
    return _sum_of_all([part * part for part in parts]).call("sqrt").to(dtype)


@fused
def clipping_scale(norm: Operand, limit: float) -> Operand:
    return (limit / (norm + 1e-6)).call("minimum", 1)


@fused
def scaled(gradient: Operand, scale: Operand) -> Operand:
    return (gradient * scale).to(gradient.dtype)
