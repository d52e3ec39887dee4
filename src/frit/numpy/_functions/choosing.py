"""Functions that choose each element from one of several sources, or put values in chosen places."""

from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.value import Value, view
from frit._graph.write import require_writable
from frit._ops import elementwise as ops
from frit._ops.access.along import coordinates
from frit._ops.access.indexing import unravel
from frit._ops.access.positions import gather, out_of_bounds
from frit._ops.joining import stack
from frit._ops.update import assign_where
from frit._ops.views import broadcast_to, reshape, reshaped_form
from frit.numpy._arguments import axis_of, flat
from frit.numpy._door import NUMBERS, Door, promoted, require_cast
from frit.numpy._elementwise import lazy
from frit.numpy._functions.coordinates import in_range
from frit.numpy._functions.creation import converted, zeros_like
from frit.numpy._functions.joining import cycled
from frit.numpy._functions.ranges import counting, spread_along
from frit.numpy._indexing import assignable
from frit.numpy._left_to_numpy import when_small
from frit.numpy._registry import native

_BOOL, _INDEX = dtypes.bool_, dtypes.int64
_FEW_CHOICES = 16  # Up to this many are all read, which fuses; more are stacked and gathered from.


def _source(door: Door, given: Any) -> Any:
    """An array, or a number, which stays weak."""
    return given if type(given) in NUMBERS else door.convert(given)


def _bad_choice(choice: int, greatest: int, detail: int) -> ValueError:
    return ValueError("invalid entry in choice array")


@native(method=True, left_to_numpy=when_small)
def choose(door: Door, a: Any, choices: Any, out: Any = None, mode: Any = "raise") -> Any:
    a, xp = door.convert(a), lazy(door)
    require_cast(a._form.dtype, _INDEX, "safe")
    if not len(choices):
        raise ValueError("0-length sequence.")
    a = in_range(a, len(choices), mode, _bad_choice)
    if isinstance(choices, list | tuple):
        sources = [_source(door, choice) for choice in choices]
        dtype = promoted(*sources)
        sources = [ops.cast(door.convert(source), dtype) for source in sources]
        shape = ops.broadcast_shapes([source.shape for source in sources])
        if len(sources) <= _FEW_CHOICES:
            found = sources[0]
            for number, source in enumerate(sources):
                found = ops.where(xp.equal(a, number), source, found, dtype)
            return door.result(converted(found, None, "C", None), out)
        choices = stack([broadcast_to(source, shape) for source in sources], 0, dtype)
    table = door.convert(choices)
    shape = table.shape[1:]
    ops.broadcast_shapes([a.shape, shape])
    picks = [(axis + 1, coordinates(shape, axis, a._form.device)) for axis in range(len(shape))]
    return door.result(gather(table, [(0, a), *picks], 0, trusted=True), out)


@native(left_to_numpy=when_small)
def select(door: Door, condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    if len(condlist) != len(choicelist):
        raise ValueError("list of cases must be same length as list of conditions")
    if not len(condlist):
        raise ValueError("select with an empty condition list is not possible")
    *sources, found = (_source(door, choice) for choice in (*choicelist, default))
    dtype = promoted(*sources, found)
    for number, (condition, source) in reversed(list(enumerate(zip(map(door.convert, condlist), sources)))):
        if condition._form.dtype is not _BOOL:
            raise TypeError(f"invalid entry {number} in condlist: should be boolean ndarray")
        found = ops.where(condition, door.convert(source), door.convert(found), dtype)
    return converted(found, None, "C", None)


@native()
def piecewise(door: Door, x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Any:
    """A function sees only the elements that are its own, so it waits for their count. A constant does not."""
    x, xp = door.convert(x), lazy(door)
    first: Any = next(iter(condlist), []) if numpy.iterable(condlist) else None
    is_single = first is None or (x.ndim and not numpy.ndim(first))
    conditions = [ops.cast(door.convert(each), _BOOL) for each in ([condlist] if is_single else condlist)]
    if len(funclist) == len(conditions) + 1:
        rest = xp.logical_not(conditions[0])
        for condition in conditions[1:]:
            rest = xp.logical_and(rest, xp.logical_not(condition))
        conditions.append(rest)
    if len(funclist) != len(conditions):
        count = len(conditions)
        raise ValueError(f"with {count} condition(s), either {count} or {count + 1} functions are expected")
    found = zeros_like(door, x)
    for condition, function in zip(conditions, funclist):
        if not callable(function):
            found[condition] = function
        elif (chosen := x[condition]).size:
            found[condition] = function(chosen, *args, **kw)
    return found


def _values(door: Door, given: Any, target: Any) -> Any:
    return flat(door.convert(assignable(door, door.convert(given) if type(given) is numpy.ndarray else given, target)))


def _put_flat(a: Any, positions: Any, values: Any) -> None:
    """`a.flat[positions] = values`, for positions within bounds. They may be negative."""
    if reshaped_form(a._form, (a.size,)) is not None:
        reshape(a, (a.size,))[positions] = values
    else:
        a[tuple(unravel(ops.compute_in(_INDEX, "remainder", positions, a.size), a.shape))] = values


@native(left_to_numpy=when_small)
def put(door: Door, a: Any, ind: Any, v: Any, mode: Any = "raise") -> None:
    a = door.target(a)
    require_writable(a)
    positions, values = flat(door.convert(ind if hasattr(ind, "dtype") else numpy.array(ind, int))), _values(door, v, a)
    require_cast(positions._form.dtype, _INDEX, "safe")
    if positions.size and not a.size:
        raise IndexError("cannot replace elements of an empty array")
    if positions.size and values.size:
        if mode != "raise" or reshaped_form(a._form, (a.size,)) is None:  # Otherwise the assignment checks them.
            positions = in_range(positions, a.size, mode, out_of_bounds, -a.size)
        _put_flat(a, ops.cast(positions, _INDEX), values if values.size == 1 else cycled(door, values, positions.size))


@native("ndarray.put", left_to_numpy=when_small)
def _put_method(door: Door, self: Any, indices: Any, values: Any, mode: Any = "raise") -> None:
    put(door, self, indices, values, mode)


@native(left_to_numpy=when_small)
def putmask(door: Door, a: Any, /, mask: Any, values: Any) -> None:
    a, mask = door.target(a), door.convert(mask)
    require_writable(a)
    if mask.size != a.size:
        raise ValueError("putmask: mask and data must be the same size")
    if isinstance(values, Value | numpy.ndarray):
        require_cast(door.convert(values)._form.dtype, a._form.dtype, "safe")
    values = _values(door, values, a)
    if values.size:
        source = reshape(values, ()) if values.size == 1 else reshape(cycled(door, values, a.size), a.shape)
        assign_where(a, source, reshape(ops.cast(mask, _BOOL), a.shape))


@native(left_to_numpy=when_small)
def put_along_axis(door: Door, arr: Any, indices: Any, values: Any, axis: Any) -> None:
    arr, indices, values = door.target(arr), door.convert(indices), _source(door, values)
    if not indices._form.dtype.is_integer:
        raise IndexError("`indices` must be an integer array")
    if indices.ndim != (1 if axis is None else arr.ndim):
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    if axis is None:
        put(door, arr, indices, broadcast_to(door.convert(values), indices.shape))
        return
    key = [spread_along(counting(door, extent), other, arr.ndim) for other, extent in enumerate(arr.shape)]
    key[axis_of(axis, arr)] = indices
    arr[tuple(key)] = values


@native(left_to_numpy=when_small)
def fill_diagonal(door: Door, a: Any, val: Any, wrap: bool = False) -> None:
    a = door.target(a)
    require_writable(a)
    if a.ndim < 2:
        raise ValueError("array must be at least 2-d")
    if a.ndim > 2 and len(set(a.shape)) > 1:
        raise ValueError("All dimensions of input must be of equal length")
    values = _values(door, val, a)
    if not (a.size and values.size):
        return
    if wrap and a.shape[0] > a.shape[1]:
        positions = door.adopt(numpy.arange(0, a.size, a.shape[1] + 1))
        _put_flat(a, positions, cycled(door, values, positions.size))
        return
    diagonal = view(a, a._form.viewed((min(a.shape),), (sum(a._form.strides),)))
    ops.assign(diagonal, values if values.size == 1 else cycled(door, values, diagonal.size))
