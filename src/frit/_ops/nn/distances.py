"""The distances and similarities that are made of vector norms. Results are in the working type."""

from frit._dtypes import DType
from frit._ops.autograd.rules import differentiable
from frit._ops.norms import vector_norm
from frit._ops.operand import Operand
from frit._primitives.special import AT_LEAST

Axes = tuple[int, ...]


def unit(x: Operand, order: float, axes: Axes, eps: float) -> Operand:
    return x / vector_norm(x.to(x.dtype.working), order, axes, True).call(AT_LEAST, eps)


def distance(a: Operand, b: Operand, order: float, eps: float, keepdims: bool = False) -> Operand:
    """Along the last axis. `eps` is added to each difference."""
    difference = a - b + float(eps)
    rank = len(difference.shape)
    return vector_norm(difference, order, (rank - 1,) if rank else (), keepdims)


@differentiable
def floored(x: Operand, least: float) -> Operand:
    """A guard against dividing by zero, which the gradient does not notice."""
    return x.call("maximum", least)


@floored.gradient("x")
def _(gradient: Operand) -> Operand:
    return gradient


def cosine(a: Operand, b: Operand, axes: Axes, eps: float, working: DType) -> Operand:
    a, b = (each / floored(vector_norm(each.to(working), 2, axes, True), eps) for each in (a, b))
    return (a * b).sum(axes)
