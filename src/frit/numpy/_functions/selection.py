"""Functions that read by position, or find positions."""

from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.value import Value
from frit._ops import elementwise as ops
from frit._ops.access.compaction import flat_nonzero
from frit._ops.access.indexing import is_known_in_bounds, select, unravel
from frit._ops.access.positions import gather
from frit._ops.joining import stack
from frit.numpy._arguments import along_axis
from frit.numpy._door import Door, require_cast
from frit.numpy._functions.ranges import counting, spread_along
from frit.numpy._registry import native

_INDEX = dtypes.int64


@native(method=True)
def take(door: Door, a: Any, indices: Any, axis: Any = None, out: Any = None, mode: str = "raise") -> Any:
    a, axis = along_axis(door.array(a), axis)
    extent = a.shape[axis]
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"clipmode must be one of 'clip', 'raise', or 'wrap' (got {mode!r})")
    if type(indices) is not door.cls:
        indices = numpy.asarray(indices, None if isinstance(indices, numpy.ndarray | Value) else int)
    trusted = mode != "raise" or is_known_in_bounds(indices, extent, axis)
    indices = door.convert(indices)
    require_cast(indices._form.dtype, _INDEX, "same_kind")
    if indices.size and not extent:
        raise IndexError("cannot do a non-empty take from an empty axes.")
    if mode == "wrap":
        indices = ops.compute_in(_INDEX, "remainder", indices, extent)
    elif mode == "clip":
        indices = ops.compute_in(_INDEX, "minimum", ops.compute_in(_INDEX, "maximum", indices, 0), extent - 1)
    return door.result(gather(a, [(axis, ops.cast(indices, _INDEX))], axis, trusted), out)


@native()
def take_along_axis(door: Door, arr: Any, indices: Any, axis: Any = -1) -> Any:
    (arr, axis), indices = along_axis(door.array(arr), axis), door.array(indices)
    if not indices._form.dtype.is_integer:
        raise IndexError("`indices` must be an integer array")
    if indices.ndim != arr.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    key = [spread_along(counting(door, extent), other, arr.ndim) for other, extent in enumerate(arr.shape)]
    key[axis] = indices
    return select(arr, key)


@native()
def flatnonzero(door: Door, a: Any) -> Any:
    return flat_nonzero(ops.cast(door.array(a), dtypes.bool_))


@native(method=True)
def nonzero(door: Door, a: Any) -> tuple[Any, ...]:
    a = door.array(a)
    if not a.ndim:
        raise ValueError("Calling nonzero on 0d arrays is not allowed. Use np.atleast_1d(scalar).nonzero() instead.")
    return tuple(unravel(flatnonzero(door, a), a.shape))


@native()
def argwhere(door: Door, a: Any) -> Any:
    a = door.array(a)
    return stack(nonzero(door, a), 0, _INDEX).T if a.ndim else argwhere(door, a[None])[:, :0]
