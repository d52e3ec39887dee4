"""The functions of `numpy.linalg` that are built on its factorisations."""

from math import prod
from operator import index
from typing import Any

import numpy
from numpy.linalg import LinAlgError

from frit import _dtypes as dtypes
from frit._ops.elementwise import cast, copy, full, where
from frit._ops.linalg import systems
from frit._ops.linalg.matrices import adjoint, as_column, chained, for_each_matrix, identity, raised
from frit._ops.linalg.spectral import reciprocals_above
from frit._ops.matmul import matmul
from frit._ops.operand import as_class, operand
from frit._ops.reduce import reduce
from frit._ops.statistics import squared_magnitude
from frit._ops.views import permute, reshape
from frit.numpy._arguments import ABSENT, flat
from frit.numpy._door import Door, scalar_of
from frit.numpy._elementwise import lazy
from frit.numpy._functions.factorizations import inexact, inv, singular, solve, stacked
from frit.numpy._functions.norms import greatest, norm_of
from frit.numpy._left_to_numpy import at_any_size, when_small
from frit.numpy._registry import native


def _per_matrix(door: Door, tolerance: Any) -> Any:
    """A number or an array of them, as it broadcasts against each matrix's singular values."""
    return door.convert(tolerance)[..., None]


def _cutoff(door: Door, values: Any, relative: Any) -> Any:
    return lazy(door).multiply(greatest(values, [values.ndim - 1], keepdims=True), _per_matrix(door, relative))


def _rounding_error(dtype: Any, shape: tuple[int, ...]) -> float:
    return max(shape[-2:]) * float(numpy.finfo(dtype.numpy).eps)


@native("linalg.pinv", left_to_numpy=at_any_size)
def pinv(door: Door, a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = ABSENT) -> Any:
    a = stacked(door, a)
    if rcond is not None and rtol is not ABSENT:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    if not a.size:
        return full(door.cls, a._form.viewed((*a.shape[:-2], a.shape[-1], a.shape[-2])), 0)
    dtype, a = inexact(door, a)
    if rcond is None:
        rcond = 1e-15 if rtol is ABSENT else _rounding_error(dtype, a.shape) if rtol is None else rtol
    u, s, vh = singular(door, a, True, hermitian=hermitian)
    scaled = as_column(reciprocals_above(s, _cutoff(door, s, rcond))) * adjoint(u)
    return cast(as_class(door.cls, chained(adjoint(vh), scaled)), dtype)


@native("linalg.matrix_rank", left_to_numpy=at_any_size)
def matrix_rank(door: Door, A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Any:
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    a = door.array(A)
    if a.ndim < 2:
        rank = cast(greatest(cast(a, dtypes.bool_), range(a.ndim)), dtypes.int64)
        return int(rank) if door.is_numpy else rank
    dtype, a = inexact(door, a)
    s = singular(door, a, False, hermitian=hermitian)[1]
    rtol = _rounding_error(dtype, a.shape) if rtol is None else rtol
    kept = lazy(door).greater(s, _cutoff(door, s, rtol) if tol is None else _per_matrix(door, tol))
    return door.result(reduce("add", kept, [kept.ndim - 1], dtypes.int64))


@native("linalg.lstsq", left_to_numpy=at_any_size)
def lstsq(door: Door, a: Any, b: Any, rcond: Any = None) -> Any:
    """The shape of the residuals depends on the rank, so for a tall matrix it waits."""
    a, b = door.array(a), door.array(b)
    if a.ndim != 2 or b.ndim not in (1, 2):
        raise LinAlgError(f"expected a matrix and one or more vectors, got the shapes {a.shape} and {b.shape}")
    if a.shape[0] != b.shape[0]:
        raise LinAlgError("Incompatible dimensions")
    dtype, a, sides = inexact(door, a, b if b.ndim == 2 else b[:, None])
    if rcond is None or rcond < 0:
        rcond = _rounding_error(a._form.dtype, a.shape if rcond is None else (1,))
    u, s, vh = singular(door, a, True)
    cutoff = _cutoff(door, s, rcond)
    x = chained(adjoint(vh), as_column(reciprocals_above(s, cutoff)) * chained(adjoint(u), sides))
    rank = reduce("add", lazy(door).greater(s, cutoff), [0], dtypes.int32)
    if a.shape[0] > a.shape[1] and scalar_of(rank) == a.shape[1]:
        residuals = as_class(door.cls, squared_magnitude(chained(a, x) - sides).sum([0]))
    else:
        residuals = full(door.cls, s._form.viewed((0,)), 0)
    x = as_class(door.cls, x)
    x = copy(x if b.ndim == 2 else x[:, 0], dtype)
    return x, cast(residuals, dtype.real), door.result(rank), cast(s, dtype.real)


@native("linalg.cond", left_to_numpy=at_any_size)
def cond(door: Door, x: Any, p: Any = None) -> Any:
    x = door.array(x)
    if not x.size and not prod(x.shape[-2:]):
        raise LinAlgError("cond is not defined on empty arrays")
    dtype, x = inexact(door, stacked(door, x, square=p not in (None, 2, -2)))
    last, xp = (x.ndim - 2, x.ndim - 1), lazy(door)
    if p in (None, 2, -2):
        s = singular(door, x, False)[1]
        ratio = xp.divide(s[..., -1, None], s[..., :1]) if p == -2 else xp.divide(s[..., :1], s[..., -1, None])
        ratio = reshape(ratio, x.shape[:-2])
    else:
        inverse, status = systems.inverse(x)
        is_regular = operand(status).equals(0)
        inverse = as_class(door.cls, for_each_matrix(is_regular).where(inverse, 0))
        ratio = is_regular.where(xp.multiply(norm_of(door, x, p, last), norm_of(door, inverse, p, last)), numpy.nan)
    is_singular = operand(ratio).call("isnan") & ~operand(greatest(xp.isnan(x), last))
    return door.result(as_class(door.cls, where(is_singular, numpy.inf, ratio, dtype.real)))


@native("linalg.matrix_power", left_to_numpy=when_small)
def matrix_power(door: Door, a: Any, n: Any) -> Any:
    a = stacked(door, a, square=True)
    try:
        n = index(n)
    except TypeError as error:
        raise TypeError("exponent must be an integer") from error
    if n == 0:
        return identity(a)
    return raised(inv(door, a) if n < 0 else a, abs(n), lambda x, y: matmul(x, y, x._form.dtype))


@native("linalg.tensorinv")
def tensorinv(door: Door, a: Any, ind: int = 2) -> Any:
    a = door.array(a)
    if ind <= 0:
        raise ValueError("Invalid ind argument.")
    return reshape(inv(door, a.reshape(prod(a.shape[ind:]), -1)), a.shape[ind:] + a.shape[:ind])


@native("linalg.tensorsolve")
def tensorsolve(door: Door, a: Any, b: Any, axes: Any = None) -> Any:
    a, b = door.array(a), door.array(b)
    if axes is not None:
        if not set(axes) <= set(range(a.ndim)):
            raise ValueError(f"expected axes from 0 to {a.ndim - 1}, got {axes}")
        last = list(dict.fromkeys(reversed(axes)))[::-1]
        a = permute(a, [*(axis for axis in range(a.ndim) if axis not in last), *last])
    shape = a.shape[b.ndim - a.ndim :]
    if a.size != prod(shape) ** 2:
        raise LinAlgError("Input arrays must satisfy the requirement prod(a.shape[b.ndim:]) == prod(a.shape[:b.ndim])")
    return reshape(solve(door, reshape(a, (prod(shape),) * 2), flat(b)), shape)
