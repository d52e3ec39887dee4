"""Functions that read by position, find positions or count them."""

from operator import index
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.exchange import peek
from frit._graph.value import Value
from frit._ops import elementwise as ops
from frit._ops.compaction import flat_nonzero
from frit._ops.indexing import add_at, is_known_in_bounds, select, unravel
from frit._ops.joining import stack
from frit._ops.positions import gather
from frit._ops.reduce import reduce
from frit._runtime.device import lock
from frit.numpy._arguments import along_axis
from frit.numpy._door import Door, require_cast, scalar_of
from frit.numpy._functions.creation import zeros
from frit.numpy._functions.ranges import counting, spread_along
from frit.numpy._registry import native
from frit.numpy._tracking import holds_tracked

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


@native()
def bincount(door: Door, x: Any, /, weights: Any = None, minlength: Any = 0) -> Any:
    x, minlength = door.array(x), index(minlength)
    weights = weights if weights is None else door.array(weights)
    if x._form.device.is_host and not holds_tracked(weights):  # NumPy's own loop beats a scatter.
        with lock:
            return door.adopt(numpy.bincount(peek(x), weights if weights is None else peek(weights), minlength))
    if x.ndim != 1 or minlength < 0:
        raise ValueError(f"expected a vector and a length of at least 0, got shape {x.shape} and {minlength}")
    require_cast(x._form.dtype, _INDEX, "same_kind")
    if weights is not None:
        require_cast(weights._form.dtype, dtypes.float64, "safe")
        if weights.shape != x.shape:
            raise ValueError("The weights and list don't have the same length.")
    if not x.size:
        return zeros(door, minlength, int)
    # Read as unsigned, a negative number is the greatest, so one pass finds both the length and the error.
    greatest = int(scalar_of(reduce("maximum", ops.cast(ops.cast(x, _INDEX), dtypes.uint64), [0], dtypes.uint64)))
    if greatest > _INDEX.limits[1]:
        raise ValueError("'list' argument must have no negative elements")
    counts = zeros(door, max(greatest + 1, minlength), int if weights is None else float)
    add_at(counts, [ops.cast(x, _INDEX)], 1 if weights is None else weights)
    return counts
