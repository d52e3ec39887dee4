"""The Cholesky, QR and LU factorisations."""

from typing import Any

import numpy

from frit._dtypes import DType
from frit._graph.exchange import from_host, peek
from frit._graph.value import V, Value
from frit._ops.access.positions import iota
from frit._ops.access.slicing import sliced
from frit._ops.autograd.rules import UNKNOWN, differentiable
from frit._ops.autograd.tape import is_tracked, snapshot, taping
from frit._ops.elementwise import where
from frit._ops.linalg.calls import by_rows, factorized
from frit._ops.linalg.matrices import (
    adjoint,
    as_column,
    as_row,
    chained,
    depths,
    for_each_matrix,
    identity,
    onto_triangle,
)
from frit._ops.linalg.systems import solve
from frit._ops.operand import Operand, as_class
from frit._primitives.calls.factorizations import CHOLESKY, LU, QR


@differentiable
def _cholesky(a: Value, factor: Value, status: Value) -> Value:
    dtype = a._form.dtype
    factor = where(for_each_matrix(status).equals(0), factor, float("nan"), dtype)
    return as_class(a._cls, by_rows(where(depths(a._form) >= 0, factor, 0, dtype)))


@_cholesky.gradient("a")
def _(gradient: Operand, result: Operand) -> Operand:
    upper, depth = adjoint(result), depths(result._form)
    inner = chained(upper, (depth >= 0).where(gradient, 0).to(result.dtype))
    inner = (depth > 0).where(inner, depth.equals(0).where(inner * 0.5, 0))
    return onto_triangle(solve(upper, adjoint(solve(upper, inner)[0]))[0])


def cholesky(a: V) -> tuple[V, V]:
    """The lower factor, from the lower triangle. Unless the matrix is positive definite it is NaN, and the status
    is not 0."""
    factor, status = factorized(CHOLESKY, a)
    return _cholesky(a, factor, status), status


def upper_triangle(a: V, rows: int) -> V:
    a = sliced(a, [..., slice(rows), slice(None)])
    return as_class(a._cls, by_rows(where(depths(a._form) <= 0, a, 0, a._form.dtype)))


def reflectors(a: V) -> tuple[V, V]:
    """R with Householder's vectors below it, and their scales."""
    packed, scales = map(by_rows, factorized(QR, a)[:2])
    for each in (packed, scales):
        UNKNOWN.track(each, (a,))
    return packed, scales


@differentiable
def _q(a: Value, q: Value, r: Value) -> Value:
    return by_rows(q)


@differentiable
def _r(a: Value, q: Value, r: Value) -> Value:
    return by_rows(r)


def _qr_gradient(a: Operand, q: Operand, r: Operand, of_q: Any, of_r: Any) -> Operand:
    if r.shape[-1] != r.shape[-2]:
        raise NotImplementedError("frit has no derivative for a QR factorisation whose R is not square")
    if taping():
        q, r = qr(a)
    inner = -chained(adjoint(of_q.to(a.dtype)), q) if of_r is None else chained(r, adjoint(of_r.to(a.dtype)))
    depth = depths(inner._form)
    lower = (depth > 0).where(inner, depth.equals(0).where(inner * 0.5, 0))
    total = chained(q, lower + adjoint(lower))
    return adjoint(solve(r, adjoint(total if of_q is None else (total + of_q).to(a.dtype)))[0])


@_q.gradient("a")
def _(gradient: Operand, a: Operand, q: Operand, r: Operand) -> Operand:
    return _qr_gradient(a, q, r, gradient, None)


@_r.gradient("a")
def _(gradient: Operand, a: Operand, q: Operand, r: Operand) -> Operand:
    return _qr_gradient(a, q, r, None, (depths(r._form) <= 0).where(gradient, 0))


def qr(a: V, complete: bool = False) -> tuple[V, V]:
    """If `complete`, Q is square."""
    form = a._form
    columns = form.shape[-2] if complete else min(form.shape[-2:])
    packed, _, q, _ = factorized(QR, a, columns=columns)
    if not form.size:
        q = identity(q)
    a, r = snapshot(a), upper_triangle(packed, columns)
    return _q(a, q, r), _r(a, q, r)


def r_alone(a: V) -> V:
    return qr(a)[1] if is_tracked(a) else upper_triangle(factorized(QR, a)[0], min(a._form.shape[-2:]))


def permutation(pivots: V, size: int, dtype: DType) -> V:
    """The P of A = P L U. The swaps follow one another, so the host makes them."""
    swaps, device = peek(pivots) - 1, pivots._form.device
    if ((swaps < 0) | (swaps >= size)).any():
        raise RuntimeError(f"expected pivots from 1 to {size}")
    rows = numpy.tile(numpy.arange(size), (*swaps.shape[:-1], 1))
    for place in range(swaps.shape[-1]):
        other = swaps[..., place, None]
        displaced, rows[..., place, None] = rows[..., place, None].copy(), numpy.take_along_axis(rows, other, -1)
        numpy.put_along_axis(rows, other, displaced, -1)
    ones = as_column(iota(Operand, size, device)).equals(as_row(from_host(Operand, rows, device)))
    return as_class(pivots._cls, ones.to(dtype))


@differentiable
def _lu(a: Value, factors: Value, pivots: Value) -> Value:
    return by_rows(factors)


@_lu.gradient("a")
def _(gradient: Operand, result: Operand, pivots: Operand) -> Operand:
    if result.shape[-1] != result.shape[-2]:
        raise NotImplementedError("frit has no derivative for the LU factorisation of a matrix that is not square")
    is_lower, gradient = depths(result._form) > 0, gradient.to(result.dtype)
    lower, upper = adjoint(is_lower.where(result, identity(result))), is_lower.where(0, result)
    inner = is_lower.where(chained(lower, gradient), chained(gradient, adjoint(upper)))
    inner = adjoint(solve(upper, adjoint(solve(lower, inner)[0]))[0])
    return chained(permutation(pivots, result.shape[-1], result.dtype), inner)


def lu(a: V) -> tuple[V, V, V]:
    """Both factors in one matrix, the pivots and the status."""
    factors, pivots, status = factorized(LU, a)
    return _lu(a, factors, pivots), by_rows(pivots), status
