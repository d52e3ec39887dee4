"""`a[key]` and `a[key] = value`."""

from operator import getitem, index, setitem
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.exchange import peek, poke, to_host
from frit._graph.value import Value, alias, view
from frit._graph.write import require_writable
from frit._ops.access.indexing import assign_at, axes_used, select
from frit._ops.access.positions import iota
from frit._ops.access.slicing import BASIC, row_form, sliced, sliced_form
from frit._ops.autograd.tape import is_tracked, tape
from frit._ops.elements import INTEGERS, are_integers, element, is_handy, with_element_writes
from frit._ops.elementwise import assign, cast, compute_in, full, where
from frit._ops.views import reshape
from frit._primitives.form import form_of
from frit._runtime.device import lock
from frit.numpy._door import NUMBERS, Door, Foreign
from frit.numpy._registry import Function, Native, published
from frit.numpy._tracking import holds_tracked


def _item(door: Door, item: Any) -> Any:
    if type(item) in BASIC:
        return item
    if type(item) is door.cls:
        if item._form.dtype.kind not in "biu":
            raise IndexError("arrays used as indices must be of integer (or boolean) type")
        return item
    if hasattr(item, "__index__") and not isinstance(item, bool | numpy.bool_ | numpy.ndarray | Value):
        return index(item)
    array = numpy.asarray(item)
    if not array.size and not isinstance(item, numpy.ndarray):
        return array.astype(numpy.intp)
    if array.dtype.kind not in "biu":
        raise IndexError(
            "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and integer or boolean arrays "
            "are valid indices"
        )
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def parsed(door: Door, key: Any) -> list[Any]:
    """The items of a key: basic ones, and integer or boolean arrays of the door or of the host."""
    return [_item(door, item) for item in (key if isinstance(key, tuple) else (key,))]


def _fitted(array: Any, items: list[Any]) -> list[Any]:
    """NumPy lets a mask's empty axis stand against an axis of any extent."""
    is_empty_mask = [type(item) not in BASIC and not item.size and item.dtype == bool for item in items]
    if not any(is_empty_mask):
        return items
    fitted, axis, spare = [], 0, array.ndim - sum(map(axes_used, items))
    for item, is_empty in zip(items, is_empty_mask):
        extents = array.shape[axis : axis + axes_used(item)]
        fits = is_empty and item.shape != extents and all(n in (0, extent) for n, extent in zip(item.shape, extents))
        fitted += [numpy.empty(0, numpy.intp)] * item.ndim if fits else [item]
        axis += spare if item is Ellipsis else axes_used(item)
    return fitted


def assignable(door: Door, source: Any, target: Any) -> Any:
    """What is assigned to an array, as an array or as a number of its dtype, with NumPy's conversions."""
    if type(source) is door.cls:
        return source
    dtype = target._form.dtype.numpy
    if type(source) in NUMBERS or isinstance(source, numpy.generic | str | None):
        cell = numpy.empty((), dtype)
        cell[...] = source
        return cell[()]
    if door.is_stack(source):
        return door.convert(source)
    if isinstance(source, numpy.ndarray) and not door.is_numpy and source.ndim:
        raise Foreign(f"Unsupported type {type(source)}")
    return door.adopt(numpy.asarray(source, dtype), own=False)


def _on_hand(array: Any, items: list[Any]) -> tuple[Any, ...] | None:
    """An advanced key as NumPy takes it, if the array and all of the key are handy."""
    if not all(is_handy(item) for item in (array, *items) if isinstance(item, Value)):
        return None
    return tuple(to_host(item) if isinstance(item, Value) else item for item in items)


def _read(door: Door, array: Any, key: Any) -> Any:
    items = _fitted(array, parsed(door, key))
    if BASIC.issuperset(map(type, items)):
        result = sliced(array, items)
    elif door.is_numpy and (key := _on_hand(array, items)) is not None:
        with lock:
            result = peek(array)[key]
        return door.adopt(result) if type(result) is numpy.ndarray else result
    else:
        result = select(array, items)
    return result if any(item is Ellipsis for item in items) else door.result(result)


def _with_gradient_if_kept(array: Any, items: list[Any], source: Value) -> Value:
    """Where a position is picked again, the earlier value is overwritten, and so gets no gradient."""
    device, index = array._form.device, dtypes.int64
    stamps = full(Value, form_of(device, index, array.shape), 0)
    picked = select(stamps, items)._form
    turns = reshape(iota(Value, picked.size, device), picked.shape)
    assign_at(stamps, items, turns)
    is_kept = compute_in(index, "equal", select(stamps, items), turns, result=dtypes.bool_)
    return where(is_kept, source, alias(Value, source), source._form.dtype)


def _write(door: Door, array: Any, key: Any, source: Any) -> None:
    require_writable(array)
    items = _fitted(array, parsed(door, key))
    target = sliced(array, items) if BASIC.issuperset(map(type, items)) else None  # A bad key raises first.
    source = assignable(door, source, array)
    rank = len(source._form.shape) if isinstance(source, Value) else 0
    if target is not None:
        if rank and door.is_numpy and not target._form.shape and Ellipsis not in items:
            raise ValueError("setting an array element with a sequence.")
        assign(target, source)
        return
    is_whole_mask = len(items) == 1 and items[0].dtype == bool and items[0].ndim == array.ndim
    if is_whole_mask and rank > 1:
        raise TypeError(f"boolean array indexing assignment requires a 0 or 1-dimensional input, got {rank} dimensions")
    if holds_tracked(source):
        may_repeat = any(type(item) not in BASIC and item.dtype != bool for item in items)
        assign_at(array, items, _with_gradient_if_kept(array, items, source) if may_repeat else source)
    elif (rank or not is_whole_mask) and (key := _on_hand(array, items)) is not None:
        source = to_host(cast(source, array._form.dtype)) if isinstance(source, Value) else source
        poke(array, lambda host: host.__setitem__(key, source))
    else:
        assign_at(array, items, source)


def subscripts(door: Door) -> tuple[Function, Function]:
    """`__getitem__` and `__setitem__`, with shortcuts for basic keys and for single elements on the CPU."""
    read = published(door, "ndarray.__getitem__", getitem, Native(_read, always=True))
    write = published(door, "ndarray.__setitem__", setitem, Native(_write, always=True))
    has_scalars, are_basic = door.is_numpy, BASIC.issuperset

    def __getitem__(self: Any, key: Any) -> Any:
        form, kind = self._form, type(key)
        if kind is tuple:
            is_element = len(key) == len(form.shape) and are_integers(map(type, key))
        else:
            is_element = kind in INTEGERS and len(form.shape) == 1
        if is_element and has_scalars:
            is_direct = form.device.is_host and not (tape.in_use and is_tracked(self))
            return element(self, key) if is_direct else read(self, key)
        if kind is int and form.shape and 0 <= key < form.shape[0] and not tape.in_use:
            return view(self, row_form(form), key * form.strides[0])
        if are_basic(map(type, key)) if kind is tuple else kind in BASIC:
            if tape.in_use and form.overlaps:
                return sliced(self, key if kind is tuple else (key,))
            form, shift = sliced_form(form, key if kind is tuple else (key,))
            return view(self, form, shift)
        return read(self, key)

    return __getitem__, with_element_writes(write, NUMBERS)
