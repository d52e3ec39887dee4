"""Solutions, inverses and determinants, all from the LU factorisation."""

from math import inf, nan
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.value import V, Value
from frit._ops.access.positions import iota
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.tape import snapshot
from frit._ops.elementwise import broadcast_shapes, copy, full
from frit._ops.linalg.calls import by_rows, factorized
from frit._ops.linalg.matrices import adjoint, chained, diagonal, for_each_matrix, has_nan, identity
from frit._ops.operand import Operand, as_class, operand
from frit._ops.reduce import reduce
from frit._ops.views import broadcast_to
from frit._primitives.calls.factorizations import DETERMINANT, LU, SOLVE
from frit._primitives.form import form_of


@differentiable
def _solution(a: Value, b: Value, x: Value) -> Value:
    return by_rows(x)


@_solution.gradient("a", "b")
def _(gradient: Operand, needed: tuple[bool, bool], a: Operand, result: Operand) -> tuple[Any, Any]:
    of_b = solve(adjoint(a), gradient.to(a.dtype))[0]
    return -chained(of_b, adjoint(result)) if needed[0] else None, of_b


def solve(a: V, b: Value) -> tuple[V, Value]:
    """x such that a @ x = b, and a status that is not 0 for a singular matrix. The stacks broadcast."""
    stack = broadcast_shapes([a._form.shape[:-2], b._form.shape[:-2]])
    left, right = (broadcast_to(each, stack + each._form.shape[-2:]) for each in (a, b))
    x, status = factorized(SOLVE, left, [right], b._form.shape[-1])
    return _solution(a, b, x), status


def inverse(a: V) -> tuple[V, Value]:
    return solve(snapshot(a), identity(a))


def _sign_and_logarithm(a: Value) -> tuple[Operand, Operand]:
    """The logarithm is in double precision, so that its exponential is as good as a product."""
    form, last = a._form, len(a._form.shape) - 2
    if not form.size:
        each = form.viewed(form.shape[:-2])
        return full(Operand, each, 1), full(Operand, form_of(form.device, dtypes.float64, each.shape), 0)
    if form.device.solver is None:
        sign, logarithm, _ = factorized(DETERMINANT, operand(a))
        return sign, logarithm
    factors, pivots, status = factorized(LU, operand(a))
    swapped, pivot = pivots.differs(iota(Operand, form.shape[-1], form.device) + 1), diagonal(factors)
    sign = reduce("multiply", swapped.where(-pivot, pivot).call("sign"), [last], form.dtype)
    logarithm = abs(pivot).to(dtypes.float64).call("log").sum([last])
    is_singular, is_unknown = status > 0, has_nan(a)  # The library may take a NaN for a zero.
    sign, logarithm = is_singular.where(0, sign), is_singular.where(-inf, logarithm)
    return is_unknown.where(nan, sign), is_unknown.where(nan, logarithm)


@differentiable
def determinant(a: Value) -> Value:
    sign, logarithm = _sign_and_logarithm(a)
    return as_class(a._cls, (sign * logarithm.call("exp")).to(a._form.dtype))


def _over_adjoint(numbers: Operand, a: Operand) -> Operand:
    return for_each_matrix(numbers) * adjoint(inverse(a)[0])


@determinant.gradient("a")
def _(gradient: Operand, a: Operand, result: Operand) -> Operand:
    """A singular matrix has cofactors but no inverse, so it is moved by a rounding error."""
    size = abs(a).sum([len(a.shape) - 2, len(a.shape) - 1])
    step = (size > 0).where(size, 1) * float(numpy.finfo(a.dtype.numpy).eps)
    moved = a + for_each_matrix(result.equals(0).where(step, 0)) * identity(a)
    return _over_adjoint(gradient * operand(determinant(moved)).conjugate(), moved)


@differentiable
def _sign(a: Value, sign: Operand) -> Value:
    return as_class(a._cls, copy(sign))


@_sign.gradient("a")
def _(gradient: Operand, a: Operand, result: Operand) -> Operand | None:
    turn = gradient * result.conjugate()
    return _over_adjoint((turn - turn.conjugate()) * 0.5, a) if a.dtype.kind == "c" else None


@differentiable
def _logarithm(a: Value, logarithm: Operand) -> Value:
    return as_class(a._cls, copy(logarithm, a._form.dtype.real))


@_logarithm.gradient("a")
def _(gradient: Operand, a: Operand) -> Operand:
    return _over_adjoint(gradient, a)


def log_determinant(a: V) -> tuple[V, V]:
    """Its sign, and the logarithm of its magnitude."""
    sign, logarithm = _sign_and_logarithm(a)
    return _sign(a, sign), _logarithm(a, logarithm)
