"""Eigenvalues and singular values, with their vectors. Each function gives a status last, which is not 0 for a matrix
on which the iteration failed, or could not start because it has infinities or NaN."""

from typing import Any

from frit import _dtypes as dtypes
from frit._graph.exchange import peek
from frit._graph.value import V, Value
from frit._ops.access.along import take_along
from frit._ops.access.positions import iota
from frit._ops.access.slicing import sliced
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.tape import is_tracked, snapshot, switched, taping
from frit._ops.elementwise import where
from frit._ops.linalg.calls import by_rows, factorized
from frit._ops.linalg.matrices import (
    adjoint,
    as_row,
    chained,
    depths,
    diagonal,
    has_non_finite,
    identity,
    onto_triangle,
    transposed,
)
from frit._ops.linalg.systems import solve
from frit._ops.operand import Operand, as_class, operand
from frit._ops.parts import parts
from frit._primitives.calls.factorizations import EIG, EIGH, JACOBI_SVD, SVD, Factorization
from frit._runtime.algebra import JACOBI_EXTENT


def _iterated(primitive: Factorization, a: Value, columns: int, upper: bool = False) -> list[Operand]:
    """A GPU's library may fail or spin on what is not finite, so it gets zeros there, and the results become NaN."""
    a = operand(a)
    if a.device.is_host or not a._form.size:
        return factorized(primitive, a, (), columns, upper)
    if primitive is EIGH:
        a = (depths(a._form) <= 0 if upper else depths(a._form) >= 0).where(a, 0)
    *results, status = factorized(primitive, a.call("isfinite").where(a, 0), (), columns, upper)
    failed = has_non_finite(a) | status.differs(0)
    masks = [failed.reshape(failed.shape + (1,) * (len(each.shape) - len(failed.shape))) for each in results]
    return [*(mask.where(float("nan"), each) for mask, each in zip(masks, results)), failed.to(dtypes.int32)]


def _over_gaps(inner: Operand, values: Operand) -> Operand:
    """Each element off the diagonal, divided by its column's value less its row's."""
    is_diagonal, row = depths(inner._form).equals(0), as_row(values)
    return is_diagonal.where(0, inner / is_diagonal.where(1, row - transposed(row)))


@differentiable
def _eigenvalues(a: Value, values: Value, vectors: Value, upper: bool) -> Value:
    return as_class(a._cls, by_rows(values))


@_eigenvalues.gradient("a")
def _(gradient: Operand, a: Operand, vectors: Operand, upper: bool) -> Operand:
    vectors = eigh(a, upper)[1] if taping() else vectors
    return onto_triangle(chained((vectors * as_row(gradient)).to(a.dtype), adjoint(vectors)), upper)


@differentiable
def _eigenvectors(a: Value, values: Value, vectors: Value, upper: bool) -> Value:
    return as_class(a._cls, by_rows(vectors))


@_eigenvectors.gradient("a")
def _(gradient: Operand, a: Operand, values: Operand, result: Operand, upper: bool) -> Operand:
    values = eigh(a, upper)[0] if taping() else values
    inner = _over_gaps(chained(adjoint(result), gradient.to(a.dtype)), values)
    return onto_triangle(chained(result, inner, adjoint(result)), upper)


def eigh(a: V, upper: bool = False, with_vectors: bool = True) -> tuple[V, V, Value]:
    """Of Hermitian matrices, of which one triangle is read. The values rise."""
    columns = a._form.shape[-1] if with_vectors or is_tracked(a) else 0
    with switched(False):
        values, vectors, status = _iterated(EIGH, a, columns, upper)
    a = snapshot(a)
    return _eigenvalues(a, values, vectors, upper), _eigenvectors(a, values, vectors, upper), status


def _unpacked(values: Operand, packed: Operand) -> Operand:
    side = as_row(parts(values)[1])
    place = iota(Operand, packed.shape[-1], packed.device).broadcast(packed.shape)
    places = (place - (side < 0)).call("maximum", 0), (place + (side > 0)).call("minimum", packed.shape[-1] - 1)
    real, imaginary = (take_along(packed, len(packed.shape) - 1, each) for each in places)
    return real + side.equals(0).where(0, imaginary * side.call("sign")) * 1j


@differentiable
def _general(a: Value, values: Value, vectors: Value, which: int) -> Value:
    return as_class(a._cls, by_rows((values, vectors)[which]))


@_general.gradient("a")
def _(gradient: Operand, a: Operand, values: Operand, vectors: Operand, which: int) -> Operand:
    if taping():
        values, vectors, _ = eig(a)
    turned = adjoint(vectors)
    if which == 0:
        inner = identity(vectors) * as_row(gradient)
    else:  # The vectors have unit length, so what would stretch them does not count.
        inner = chained(turned, gradient.to(vectors.dtype))
        inner = _over_gaps(inner - chained(turned, vectors) * as_row(parts(diagonal(inner))[0]), values.conjugate())
    total = solve(turned, chained(inner, turned))[0]
    return total if a.dtype.kind == "c" else parts(total)[0]


def eig(a: V, with_vectors: bool = True) -> tuple[V, V, Value]:
    """Both the values and the vectors are complex."""
    columns = a._form.shape[-1] if with_vectors or is_tracked(a) else 0
    with switched(False):
        values, vectors, status = _iterated(EIG, a, columns)
        if a._form.dtype.kind != "c":
            vectors = _unpacked(values, vectors) if vectors._form.size else vectors.to(values.dtype)
    a = snapshot(a)
    return _general(a, values, vectors, 0), _general(a, values, vectors, 1), status


def _svd(a: Operand, with_vectors: bool, complete: bool) -> list[Operand]:
    (m, n), size = a.shape[-2:], a._form.size
    if m < n and not a.device.is_host:
        u, s, vh, status = _svd(transposed(a), with_vectors, complete)
        return [transposed(vh), s, transposed(u), status]
    columns = 0 if not with_vectors else max(m, n) if complete else min(m, n)
    if not a.device.is_host and m <= JACOBI_EXTENT and size > m * n:
        u, s, v, status = _iterated(JACOBI_SVD, a, columns)
        return [sliced(u, [..., slice(columns)]), s, adjoint(v), status]
    u, s, vh, status = _iterated(SVD, a, columns)
    return [u, s, vh, status] if size else [identity(u), s, identity(vh), status]


@differentiable
def _singular(a: Value, u: Value, s: Value, vh: Value, which: int) -> Value:
    return as_class(a._cls, by_rows((u, s, vh)[which]))


def _from_left_vectors(gradient: Operand, u: Operand, s: Operand, vh: Operand) -> Operand:
    if gradient.shape != u.shape:
        if peek(sliced(gradient, [..., slice(u.shape[-1], None)])).any():
            raise NotImplementedError("frit has no derivative for the singular vectors that full_matrices=True adds")
        gradient = sliced(gradient, [..., slice(u.shape[-1])])
    inner, row = chained(adjoint(u), gradient), as_row(s)
    skew = inner - adjoint(inner)
    middle = _over_gaps(skew, s * s) * row
    if u.dtype.kind == "c":
        middle = middle + depths(skew._form).equals(0).where(skew / (4 * row), 0)
    total = chained(u, middle)
    if u.shape[-2] > u.shape[-1]:
        total = total + (gradient - chained(u, inner)) / row
    return chained(total, vh)


@_singular.gradient("a")
def _(gradient: Operand, a: Operand, u: Operand, s: Operand, vh: Operand, which: int) -> Any:
    if taping():
        u, s, vh, _ = svd(a)
    u, vh = sliced(u, [..., slice(s.shape[-1])]), sliced(vh, [..., slice(s.shape[-1]), slice(None)])
    if which == 1:
        return chained((u * as_row(gradient)).to(a.dtype), vh)
    if which == 0:
        return _from_left_vectors(gradient.to(a.dtype), u, s, vh)
    return adjoint(_from_left_vectors(adjoint(gradient.to(a.dtype)), adjoint(vh), s, adjoint(u)))


def svd(a: V, with_vectors: bool = True, complete: bool = False) -> tuple[V, V, V, Value]:
    """U, the values in falling order, and the adjoint of V. If `complete`, both matrices are square."""
    with_vectors = with_vectors or is_tracked(a)
    with switched(False):
        u, s, vh, status = _svd(operand(a), with_vectors, complete)
    a = snapshot(a)
    return _singular(a, u, s, vh, 0), _singular(a, u, s, vh, 1), _singular(a, u, s, vh, 2), status


def reciprocals_above(values: V, cutoff: Value) -> V:
    """The singular values of a pseudo-inverse."""
    kept = operand(values) > cutoff
    return as_class(values._cls, where(kept, 1 / kept.where(values, 1), 0, values._form.dtype))
