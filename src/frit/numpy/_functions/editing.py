"""Functions that keep, drop, replace or add some of an array's elements."""

from operator import index
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_tuple

from frit import _dtypes as dtypes
from frit._graph.exchange import to_host
from frit._graph.value import Value
from frit._ops import elementwise as ops
from frit._ops.access.along import coordinates, take_slices
from frit._ops.access.indexing import select
from frit._ops.access.positions import iota, out_of_bounds, scatter
from frit._ops.access.slicing import along, sliced
from frit._ops.joining import concatenate, stack
from frit._ops.operand import Operand, operand
from frit._ops.ordering import sorting
from frit._ops.reduce import scan
from frit._ops.update import assign_where
from frit._ops.views import restrided
from frit._primitives.form import form_of
from frit.numpy._arguments import axis_of, bounded, flat, memory_order
from frit.numpy._door import Door, Foreign, Unsupported, require_cast
from frit.numpy._functions.selection import flatnonzero, take
from frit.numpy._indexing import assignable
from frit.numpy._left_to_numpy import at_any_size
from frit.numpy._registry import native


def _truths(door: Door, given: Any) -> Any:
    return ops.cast(door.convert(given), dtypes.bool_)


@native(left_to_numpy=at_any_size)
def compress(door: Door, condition: Any, a: Any, axis: Any = None, out: Any = None) -> Any:
    condition = _truths(door, condition)
    if condition.ndim != 1:
        raise ValueError("condition must be a 1-d array")
    return take(door, door.convert(a), flatnonzero(door, condition), axis, out)


@native("ndarray.compress", left_to_numpy=at_any_size)
def _compress_method(door: Door, self: Any, /, condition: Any, axis: Any = None, out: Any = None) -> Any:
    return compress(door, condition, self, axis, out)


@native(left_to_numpy=at_any_size)
def extract(door: Door, condition: Any, arr: Any) -> Any:
    condition, arr = flat(_truths(door, condition)), flat(door.convert(arr))
    return select(arr, [condition]) if condition.size == arr.size else compress(door, condition, arr)


@native(left_to_numpy=at_any_size)
def place(door: Door, arr: Any, mask: Any, vals: Any) -> None:
    if type(arr) is not door.cls:
        raise Foreign(f"argument 1 must be an array, not {type(arr).__name__}")
    mask = flat(_truths(door, mask))
    if mask.size != arr.size:
        raise ValueError("place: mask and data must be the same size")
    if isinstance(vals, Value | numpy.ndarray):
        vals = door.convert(vals)
        require_cast(vals._form.dtype, arr._form.dtype, "safe")
    vals = flat(door.convert(assignable(door, vals, arr)))
    if not vals.size:
        if mask.any():
            raise ValueError("Cannot insert from an empty array!")
        return
    turns = (operand(scan("add", mask, 0, dtypes.int64)) - 1) % vals.size
    assign_where(arr, take_slices(vals, 0, turns).reshape(arr.shape), mask.reshape(arr.shape))


@native()
def trim_zeros(door: Door, filt: Any, trim: str = "fb", axis: Any = None) -> Any:
    if type(filt) is not door.cls:
        raise Foreign(f"Unsupported type {type(filt)}") if door.is_numpy else Unsupported
    sides = trim.lower()
    if sides not in ("f", "b", "fb", "bf"):
        raise ValueError(f"unexpected character(s) in `trim`: {trim!r}")
    axes = range(filt.ndim) if axis is None else normalize_axis_tuple(axis, filt.ndim)
    if not axes:
        return filt
    key = [slice(0, 0) if each in axes else slice(None) for each in range(filt.ndim)]
    if filt.size:
        is_set, everything, bounds = operand(_truths(door, filt)), range(filt.ndim), []
        for each in axes:
            places = coordinates(filt.shape, each, filt._form.device)
            bounds.append(is_set.where(places, filt.shape[each]).min(everything))
            bounds.append(is_set.where(places + 1, 0).max(everything))
        for each, (start, stop) in zip(axes, to_host(stack(bounds, 0, dtypes.int64)).reshape(-1, 2).tolist()):
            if stop:
                key[each] = slice(start if "f" in sides else None, stop if "b" in sides else None)
    return sliced(filt, key)


def _along(door: Door, arr: Any, axis: Any) -> tuple[Any, int, Any]:
    """The array, the axis, and how a new array lies in memory."""
    arr = flat(door.convert(arr)) if axis is None else door.convert(arr)
    return arr, 0 if axis is None else axis_of(axis, arr), memory_order("A", arr._form)


def _positions(door: Door, given: Any, extent: int) -> Any:
    """An array of the door's, or of the host's if that is where they are."""
    if isinstance(given, slice):
        return numpy.arange(*given.indices(extent))
    if type(given) is door.cls or door.is_stack(given):
        return door.convert(given)
    found = numpy.asarray(given)
    return found if found.size or isinstance(given, numpy.ndarray) else found.astype(numpy.intp)


def _spliced(arr: Any, axis: int, start: int, stop: int, order: Any, *between: Any) -> Any:
    pieces = [along(arr, axis, slice(start)), *between, along(arr, axis, slice(stop, None))]
    return concatenate(pieces, axis, arr._form.dtype, order)


@native(left_to_numpy=at_any_size)
def delete(door: Door, arr: Any, obj: Any, axis: Any = None) -> Any:
    arr, axis, order = _along(door, arr, axis)
    extent = arr.shape[axis]
    if isinstance(obj, slice):
        dropped = range(extent)[obj]
        if abs(dropped.step) == 1 or len(dropped) < 2:
            start = min(dropped[0], dropped[-1]) if dropped else 0
            return _spliced(arr, axis, start, start + len(dropped), order)
    else:
        obj = _positions(door, obj, extent)
        if obj.size == 1 and obj.dtype.kind in "iu":
            if not -extent <= (only := obj.item()) < extent:
                raise out_of_bounds(only, extent - 1, axis)
            return _spliced(arr, axis, only % extent, only % extent + 1, order)
        if obj.dtype == bool and obj.shape != (extent,):
            raise ValueError(f"expected a boolean obj to have the axis's shape, ({extent},); got {obj.shape}")
    stays = ops.full(door.cls, form_of(arr._form.device, dtypes.bool_, (extent,)), True)
    stays[obj] = False
    kept = select(arr, [*[slice(None)] * axis, stays])
    return ops.copy(kept, None, order) if isinstance(obj, slice) else kept


@native(left_to_numpy=at_any_size)
def insert(door: Door, arr: Any, obj: Any, values: Any, axis: Any = None) -> Any:
    arr, axis, order = _along(door, arr, axis)
    extent, device = arr.shape[axis], arr._form.device
    before = _positions(door, obj, extent)
    if before.ndim > 1 or (before.dtype == bool and not before.ndim):
        raise ValueError(f"expected obj to be an integer, a slice or a vector; got shape {before.shape}")
    before = before.nonzero()[0] if before.dtype == bool else before
    values = door.convert(assignable(door, values, arr))
    if before.size == 1:
        if not -extent <= (only := index(before.item())) <= extent:
            raise out_of_bounds(only, extent - 1, axis)
        values = values.reshape((1,) * (arr.ndim - values.ndim) + values.shape)
        if not before.ndim:  # Then the first axis of the values counts the new slices.
            values = values.transpose(*range(1, axis + 1), 0, *range(axis + 1, values.ndim))
        shape = (*arr.shape[:axis], values.shape[axis], *arr.shape[axis + 1 :])
        start = only + extent * (only < 0)
        return _spliced(arr, axis, start, start, order, restrided(values, lambda form: (ops.fitted(form, shape), 0)))
    if before.dtype.kind not in "iu":
        raise TypeError(f"expected obj to hold integers, got {before.dtype}")
    before = operand(bounded(door.convert(before), -extent, extent, out_of_bounds))
    before, turns = sorting.sort_with_order((before < 0).where(before + extent, before))
    count, old = before.shape[0], iota(Operand, extent, device)
    new = ops.full(Operand, turns._form, 0)
    scatter(new, [(0, turns)], 0, before + iota(Operand, count, device), trusted=True, distinct=True)
    shape = (*arr.shape[:axis], extent + count, *arr.shape[axis + 1 :])
    result = ops.full(door.cls, ops.laid_out(device, arr._form.dtype, shape, order), 0)
    for places, source in [(new, values), (old + sorting.insertion_points(before, old, right=True), arr)]:
        scatter(result, [(axis, places)], axis, source, trusted=True, distinct=True)
    return result
