"""`a[key]` and `a[key] = value`."""

from operator import getitem, index, setitem
from typing import Any

import numpy

from frit._graph.exchange import peek, poke
from frit._graph.value import Value, view
from frit._graph.write import require_writable
from frit._ops.elementwise import assign
from frit._ops.indexing import assign_at, select
from frit._ops.slicing import BASIC, sliced, sliced_form
from frit._runtime.device import lock
from frit.numpy._door import NUMBERS, Door, Foreign, scalar_of
from frit.numpy._registry import Function, Native, published

_INTEGERS = frozenset(kind for kind in NUMBERS if kind is int or issubclass(kind, numpy.integer))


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
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def parsed(door: Door, key: Any) -> list[Any]:
    """The items of a key: basic ones, and integer or boolean arrays of the door or of the host."""
    return [_item(door, item) for item in (key if isinstance(key, tuple) else (key,))]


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


def _read(door: Door, array: Any, key: Any) -> Any:
    items = parsed(door, key)
    result = sliced(array, items) if BASIC.issuperset(map(type, items)) else select(array, items)
    return result if any(item is Ellipsis for item in items) else door.result(result)


def _write(door: Door, array: Any, key: Any, source: Any) -> None:
    require_writable(array)
    items = parsed(door, key)
    if not BASIC.issuperset(map(type, items)):
        assign_at(array, items, assignable(door, source, array))
        return
    target, source = sliced(array, items), assignable(door, source, array)
    is_element = door.is_numpy and not target._form.shape and Ellipsis not in items
    if is_element and isinstance(source, Value) and source._form.shape:
        raise ValueError("setting an array element with a sequence.")
    assign(target, source)


def subscripts(door: Door) -> tuple[Function, Function]:
    """`__getitem__` and `__setitem__`, with shortcuts for basic keys and for single elements on the CPU."""
    read = published(door, "ndarray.__getitem__", getitem, Native(_read, creates=True))
    write = published(door, "ndarray.__setitem__", setitem, Native(_write, creates=True))
    has_scalars, are_integers, are_basic = door.is_numpy, _INTEGERS.issuperset, BASIC.issuperset

    def __getitem__(self: Any, key: Any) -> Any:
        form, items = self._form, key if type(key) is tuple else (key,)
        if has_scalars and len(items) == len(form.shape) and are_integers(map(type, items)):
            if not form.device.is_host:
                return scalar_of(sliced(self, list(map(int, items))))
            with lock:
                return peek(self)[key]
        if are_basic(map(type, items)):
            form, shift = sliced_form(form, items)
            return view(self, form, shift)
        return read(self, key)

    def __setitem__(self: Any, key: Any, source: Any) -> None:
        form, items = self._form, key if type(key) is tuple else (key,)
        is_element = len(items) == len(form.shape) and are_integers(map(type, items))
        if is_element and type(source) in NUMBERS and form.device.is_host:
            poke(self, lambda array: setitem(array, key, source))
        else:
            write(self, key, source)

    return __getitem__, __setitem__
