"""Norms of vectors and matrices."""

from collections.abc import Sequence
from math import inf
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from frit import _dtypes as dtypes
from frit._ops.elementwise import cast
from frit._ops.reduce import reduce
from frit._ops.statistics import squared_magnitude
from frit._ops.views import permute, reshape
from frit.numpy._arguments import axes_of
from frit.numpy._door import Door
from frit.numpy._elementwise import lazy
from frit.numpy._functions.factorizations import svdvals
from frit.numpy._functions.shapes import owning
from frit.numpy._registry import native


def greatest(magnitudes: Any, axes: Sequence[int], keepdims: bool = False) -> Any:
    """The greatest of no magnitudes is 0."""
    return reduce("maximum" if magnitudes.size else "add", magnitudes, axes, magnitudes._form.dtype, keepdims)


def _extreme(magnitudes: Any, axes: Sequence[int], ord: Any, keepdims: bool) -> Any:
    if ord > 0:
        return greatest(magnitudes, axes, keepdims)
    return reduce("minimum", magnitudes, axes, magnitudes._form.dtype, keepdims)


def _of_vectors(door: Door, x: Any, ord: Any, axes: Sequence[int], keepdims: bool) -> Any:
    xp, work = lazy(door), x._form.dtype.real
    if ord is None or ord == 2:
        return xp.sqrt(reduce("add", squared_magnitude(x), axes, work, keepdims))
    if isinstance(ord, str):
        raise ValueError(f"Invalid norm order '{ord}' for vectors")
    if abs(ord) == inf:
        return _extreme(xp.absolute(x), axes, ord, keepdims)
    if ord in (0, 1):
        return reduce("add", xp.absolute(x) if ord else xp.not_equal(x, 0), axes, work, keepdims)
    return xp.power(reduce("add", xp.power(xp.absolute(x), float(ord)), axes, work, keepdims), 1 / float(ord))


def _of_matrices(door: Door, x: Any, ord: Any, axes: Sequence[int], keepdims: bool) -> Any:
    if ord in (None, "fro", "f"):
        return _of_vectors(door, x, 2, axes, keepdims)
    if ord in (1, -1, inf, -inf):
        sums = reduce("add", lazy(door).absolute(x), [axes[abs(ord) == inf]], x._form.dtype.real, True)
        return _extreme(sums, axes, ord, keepdims)
    if ord not in (2, -2, "nuc"):
        raise ValueError("Invalid norm order for matrices.")
    values = svdvals(door, permute(x, [*(axis for axis in range(x.ndim) if axis not in axes), *axes]))
    found = _of_vectors(door, values, 1 if ord == "nuc" else ord * inf, [x.ndim - 2], False)
    kept = tuple(1 if axis in axes else extent for axis, extent in enumerate(x.shape))
    return owning(reshape(found, kept)) if keepdims else found


def norm_of(door: Door, x: Any, ord: Any, axes: Sequence[int], keepdims: bool = False, as_vector: bool = False) -> Any:
    """Two axes make a matrix, unless they are taken `as_vector`."""
    dtype = x._form.dtype if x._form.dtype.kind in "fc" else dtypes.float64
    measure = _of_matrices if len(axes) == 2 and not as_vector else _of_vectors
    return cast(measure(door, cast(x, dtype.working), ord, axes, keepdims), dtype.real)


@native("linalg.norm")
def norm(door: Door, x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = door.array(x)
    axes = axes_of(axis, x)
    if len(axes) not in (1, 2) and (ord is not None or axis is not None):
        raise ValueError("Improper number of dimensions to norm.")
    return door.result(norm_of(door, x, ord, axes, keepdims))


@native("linalg.vector_norm")
def vector_norm(door: Door, x: Any, /, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Any:
    x = door.array(x)
    return door.result(norm_of(door, x, ord, axes_of(axis, x), keepdims, as_vector=True))


@native("linalg.matrix_norm")
def matrix_norm(door: Door, x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    x = door.array(x)
    return door.result(norm_of(door, x, ord, normalize_axis_tuple((-2, -1), x.ndim), keepdims))
