"""Cholesky, QR and LU."""

from typing import Any

from frit import torch
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.tape import is_tracked, snapshot
from frit._ops.elementwise import copy
from frit._ops.linalg import triangular
from frit._ops.linalg.matrices import adjoint, identity
from frit._ops.operand import Operand
from frit.torch import return_types
from frit.torch._arguments import same_device
from frit.torch.linalg._common import chained, info_of, public, require_matrices, require_system
from frit.torch.linalg._systems import solve_triangular


@differentiable
def as_hermitian(a: Any) -> Any:
    """One triangle is read, but PyTorch shares its gradient out between both."""
    return copy(a)


@as_hermitian.gradient("a")
def _(gradient: Operand) -> Operand:
    return (gradient + adjoint(gradient)) * 0.5


@public
def cholesky_ex(input: Any, *, upper: bool = False, check_errors: bool = False) -> Any:
    a = as_hermitian(require_matrices("cholesky", input, True))
    factor, status = triangular.cholesky(a.mH if upper else a)
    info = info_of(status, "cholesky", "the input is not positive-definite", check_errors)
    return return_types.linalg_cholesky_ex((factor.mH if upper else factor, info))


@public
def cholesky(input: Any, *, upper: bool = False) -> Any:
    return cholesky_ex(input, upper=upper, check_errors=True).L


@public
def qr(A: Any, mode: str = "reduced") -> Any:
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"linalg.qr: expected 'reduced', 'complete' or 'r' as the mode, got {mode!r}")
    rows, columns = require_matrices("qr", A).shape[-2:]
    if mode == "r":
        q, r = A.new_empty(0), triangular.r_alone(A)
    elif rows < columns and is_tracked(A):  # Q depends on the first columns alone.
        q, r = triangular.qr(A[..., :rows])
        r = torch.cat([r, chained(snapshot(q).mH, snapshot(A)[..., rows:])], -1)
    else:
        q, r = triangular.qr(A, mode == "complete")
    return return_types.linalg_qr((q, r))


@public
def householder_product(input: Any, tau: Any) -> Any:
    a = require_matrices("householder_product", input)
    fits = tau.ndim and tau.shape[:-1] == a.shape[:-2] and tau.shape[-1] <= a.shape[-1] <= a.shape[-2]
    if not fits or tau.dtype != a.dtype:
        raise RuntimeError(f"linalg.householder_product: {tau._form} are not the scales of reflectors in {a._form}")
    vectors, result = a.tril(-1) + identity(a), identity(a)
    for column in reversed(range(tau.shape[-1])):
        vector = vectors[..., column, None]
        result = result - vector * tau[..., column, None, None] * chained(vector.mH, result)
    return result


@public
def lu_factor_ex(A: Any, *, pivot: bool = True, check_errors: bool = False) -> Any:
    if not pivot:
        raise NotImplementedError("frit has no LU factorisation without pivoting")
    factors, pivots, status = triangular.lu(require_matrices("lu_factor", A))
    info = info_of(status, "lu_factor", "U has a zero on its diagonal", check_errors)
    return return_types.linalg_lu_factor_ex((factors, pivots, info))


@public
def lu_factor(A: Any, *, pivot: bool = True) -> Any:
    return return_types.linalg_lu_factor(lu_factor_ex(A, pivot=pivot, check_errors=True)[:2])


def unpacked(factors: Any, pivots: Any) -> tuple[Any, Any, Any]:
    """P, L and U."""
    (rows, columns), stack = require_matrices("lu_unpack", factors).shape[-2:], factors.shape[:-2]
    inner = min(rows, columns)
    same_device(factors, pivots)
    if pivots.dtype != torch.int32 or pivots.shape != (*stack, inner):
        raise RuntimeError(f"expected int32 pivots of shape {[*stack, inner]}, got {pivots._form}")
    lower = factors[..., :inner]
    permutation = triangular.permutation(pivots, rows, factors._form.dtype)
    return permutation, lower.tril(-1) + identity(lower), factors[..., :inner, :].triu()


@public
def lu(A: Any, *, pivot: bool = True) -> Any:
    return return_types.linalg_lu(unpacked(*lu_factor_ex(A, pivot=pivot)[:2]))


@public
def lu_solve(LU: Any, pivots: Any, B: Any, *, left: bool = True, adjoint: bool = False) -> Any:
    require_system("lu_solve", LU, B, left)
    (p, lower, upper), sides = unpacked(LU, pivots), B if left else B.mH
    if adjoint == left:
        x = chained(p, solve_triangular(lower.mH, solve_triangular(upper.mH, sides, upper=False), upper=True))
    else:
        x = solve_triangular(upper, solve_triangular(lower, chained(p.mT, sides), upper=False), upper=True)
    return x if left else x.mH
