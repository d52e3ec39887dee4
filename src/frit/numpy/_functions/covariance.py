"""Covariances and correlation coefficients."""

from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._ops import statistics
from frit._ops.access.slicing import sliced
from frit._ops.elementwise import cast
from frit._ops.joining import concatenate
from frit._ops.linalg.matrices import diagonal
from frit._ops.matmul import matmul
from frit._ops.parts import from_parts, parts
from frit._ops.reduce import reduce
from frit.numpy._door import Door, dtype_of, promoted
from frit.numpy._elementwise import lazy
from frit.numpy._functions.factorizations import is_any
from frit.numpy._functions.shapes import owning
from frit.numpy._left_to_numpy import when_small
from frit.numpy._registry import native


def _variables(a: Any, name: str, in_rows: bool) -> Any:
    if a.ndim > 2:
        raise ValueError(f"{name} has more than 2 dimensions")
    return sliced(a, [None] * (2 - a.ndim)) if in_rows or a.ndim < 2 else a.T


def _weights(door: Door, given: Any, name: str, count: int) -> Any:
    weights, xp = cast(door.convert(given), dtypes.float64), lazy(door)
    if name == "fweights" and is_any(xp.not_equal(weights, xp.rint(weights))):
        raise TypeError("fweights must be integer")
    if weights.shape != (count,):
        raise RuntimeError(f"expected {name} of the shape {(count,)}, one for each sample, got {weights.shape}")
    if is_any(xp.less(weights, 0)):
        raise ValueError(f"{name} cannot be negative")
    return weights


def _covariances(door: Door, m: Any, y: Any, rowvar: bool, ddof: Any, fweights: Any, aweights: Any, dtype: Any) -> Any:
    """As a matrix, even of one variable."""
    xp, groups = lazy(door), [_variables(door.array(m), "m", rowvar)]
    if y is not None:  # NumPy takes a `y` of one row for one variable, whatever `rowvar` says.
        y = door.array(y)
        groups.append(_variables(y, "y", rowvar or y.shape[:1] == (1,)))
    dtype = promoted(*groups, numpy.float64) if dtype is None else dtype_of(dtype)
    if not groups[0].shape[0]:
        return door.adopt(numpy.empty((0, 0)))
    work = dtype.working if dtype.kind in "fc" else dtypes.float64
    x = cast(groups[0] if y is None else concatenate(groups, 0, dtype), work)
    given = {"fweights": fweights, "aweights": aweights}
    each = [_weights(door, weights, name, x.shape[1]) for name, weights in given.items() if weights is not None]
    if each:
        weights = each[0] if len(each) == 1 else xp.multiply(*each)
        total = reduce("add", weights, [0], dtypes.float64)
        if not is_any(total):
            raise ZeroDivisionError("Weights sum to zero, can't be normalized")

        def averaged(terms: Any) -> Any:
            sums = reduce("add", xp.multiply(terms, weights), [terms.ndim - 1], promoted(terms, weights), True)
            return xp.divide(sums, total)

        x, lost = cast(xp.subtract(x, averaged(x)), work), 1 if aweights is None else averaged(each[-1])
        weighted, freedom = xp.multiply(x, weights), xp.maximum(xp.subtract(total, xp.multiply(lost, ddof)), 0)
    else:
        weighted = x = xp.subtract(x, statistics.mean(x, [1], work, True))
        freedom = max(x.shape[1] - ddof, 0)
    sums = matmul(x, weighted.conj().T, promoted(x, weighted))
    return cast(xp.divide(sums, freedom), sums._form.dtype if each else dtype)


def _squeezed(matrix: Any) -> Any:
    return owning(sliced(matrix, [0, 0])) if matrix.size == 1 else matrix


@native(left_to_numpy=when_small)
def cov(
    door: Door,
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: Any = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> Any:
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be integer")
    return _squeezed(
        _covariances(door, m, y, rowvar, int(not bias if ddof is None else ddof), fweights, aweights, dtype)
    )


@native(left_to_numpy=when_small)
def corrcoef(door: Door, x: Any, y: Any = None, rowvar: bool = True, *, dtype: Any = None) -> Any:
    c, xp = _covariances(door, x, y, rowvar, 1, None, None, dtype), lazy(door)
    deviations = xp.sqrt(diagonal(c).real)
    c = xp.divide(c, c) if c.size == 1 else xp.divide(xp.divide(c, deviations[:, None]), deviations)

    def clipped(real: Any) -> Any:
        return xp.minimum(xp.maximum(real, -1), 1)

    c = from_parts(clipped(parts(c)[0]), clipped(parts(c)[1]), c._form.dtype) if c.dtype.kind == "c" else clipped(c)
    return door.result(_squeezed(c))
