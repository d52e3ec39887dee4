"""Lengths of vectors, and the distances and similarities that are made of them."""

import math
from typing import NamedTuple

from frit._dtypes import DType
from frit._ops.fused import fused
from frit._ops.operand import Operand

Axes = tuple[int, ...]


class Order(NamedTuple):
    """The p of a p-norm. As a bare float it would be a run-time scalar, which a formula cannot branch on."""

    p: float


def root(total: Operand, p: float = 2) -> Operand:
    """At zero its gradient is zero, and not infinite."""
    is_zero = total.equals(0)
    safe = is_zero.where(1, total)
    return is_zero.where(0, safe.call("sqrt") if p == 2 else safe ** (1 / p))


def length(x: Operand, order: Order, axes: Axes, keepdims: bool = True) -> Operand:
    p = order.p
    if p == 0:
        return (x.differs(0).where(1, x * 0)).sum(axes, keepdims)
    if math.isinf(p) and x._form.size:
        return abs(x).max(axes, keepdims) if p > 0 else abs(x).min(axes, keepdims)
    if p == 1:
        return abs(x).sum(axes, keepdims)
    if p == 2 and x.dtype.kind == "f":
        return root((x**2).sum(axes, keepdims))
    if p < 0:
        return (abs(x) ** p).sum(axes, keepdims) ** (1 / p)
    return root(x.equals(0).where(0, x.equals(0).where(1, abs(x)) ** p).sum(axes, keepdims), p)


def at_least(x: Operand, least: float) -> Operand:
    return (x < least).where(least, x)


@fused
def unit(x: Operand, order: Order, axes: Axes, eps: float, dtype: DType) -> Operand:
    return (x / at_least(length(x, order, axes), eps)).to(dtype)


@fused
def distance(a: Operand, b: Operand, order: Order, eps: float, keepdims: bool, dtype: DType) -> Operand:
    """Along the last axis. `eps` is added to each difference."""
    difference = a.to(dtype.working) - b + eps
    rank = len(difference.shape)
    return length(difference, order, (rank - 1,) if rank else (), keepdims).to(dtype)


@fused
def cosine(a: Operand, b: Operand, axes: Axes, eps: float, dtype: DType) -> Operand:
    a, b = (unit(each, Order(2), axes, eps, dtype.working) for each in (a, b))
    return (a * b).sum(axes).to(dtype)
