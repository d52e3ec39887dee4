"""The array methods that are not simply a function of the same name."""

from typing import Any

import numpy

from frit._graph.exchange import peek
from frit._graph.value import Value, storage_of, view
from frit._ops.access.slicing import sliced
from frit._ops.elementwise import assign
from frit._primitives.form import form_of
from frit._runtime.device import lock
from frit.numpy._arguments import flat, shape_of
from frit.numpy._door import Door, Foreign, dtype_of, require_cast
from frit.numpy._elementwise import elementwise
from frit.numpy._functions.creation import converted, zeros
from frit.numpy._indexing import assignable
from frit.numpy._registry import native
from frit.numpy._tracking import off_tape


@native("ndarray.copy")
def copy(door: Door, self: Any, order: Any = "C") -> Any:
    return converted(self, None, order or "C", True)


@native("ndarray.astype")
def astype(
    door: Door, self: Any, dtype: Any, order: Any = "K", casting: Any = "unsafe", subok: bool = True, copy: bool = True
) -> Any:
    dtype = dtype_of(dtype)
    if casting == "same_value":
        raise Foreign("Unsupported casting 'same_value'")
    if casting != "unsafe":
        require_cast(self._form.dtype, dtype, casting)
    return converted(self, dtype.numpy, order, copy or None)


@native("ndarray.view")
def reinterpret(door: Door, self: Any, dtype: Any = ..., type: Any = None) -> Any:
    if dtype is door.cls or dtype is numpy.ndarray:
        dtype = ...
    is_subclass = hasattr(dtype, "__array_finalize__")
    if is_subclass or type not in (None, door.cls, numpy.ndarray):
        raise Foreign(f"Unsupported type {dtype if is_subclass else type}")
    form = self._form
    old, new = form.dtype, form.dtype if dtype is ... else dtype_of(dtype)
    shape, strides = form.shape, form.strides
    if new.real is not old.real:
        off_tape(self, f"a view as {new}")
    if new.itemsize != old.itemsize:
        if not shape:
            raise ValueError("Changing the dtype of a 0d array is only supported if the itemsize is unchanged")
        if shape[-1] != 1 and form.size and strides[-1] != 1:
            raise ValueError("To change to a dtype of a different size, the last axis must be contiguous")
        if shape[-1] * old.itemsize % new.itemsize:
            raise ValueError("When changing to a larger dtype, its size must divide the bytes of the last axis")
        steps = [stride for extent, stride in zip(shape[:-1], strides) if extent > 1 and form.size]  # that are taken
        if any(step * old.itemsize % new.itemsize for step in (*steps, 0 if self.base is None else self._offset)):
            raise Foreign("Unsupported view whose elements are not aligned")
        shape = (*shape[:-1], shape[-1] * old.itemsize // new.itemsize)
        strides = (*(stride * old.itemsize // new.itemsize for stride in strides[:-1]), 1)
    return view(self, form_of(form.device, new, shape, strides))


@native("ndarray.fill")
def fill(door: Door, self: Any, value: Any) -> None:
    source = assignable(door, value, self)
    if isinstance(source, Value) and source._form.shape:
        raise ValueError("setting an array element with a sequence.")
    assign(self, source)


@native("ndarray.conj", "ndarray.conjugate")
def conjugate(door: Door, self: Any, out: Any = None, /) -> Any:
    if self._form.dtype.kind == "c":
        return elementwise(door, "conjugate").call(door, self, out=out)
    return self if out is None else door.result(self, out)


@native("ndarray.item")
def item(door: Door, self: Any, *args: Any) -> Any:
    off_tape(self, "item()")
    if not self._form.device.is_host:
        position = args[0] if len(args) == 1 and type(args[0]) is tuple else args
        if len(position) == 1:
            self, args = sliced(flat(self), [range(self.size)[position[0]]]), ()
        elif len(position) == self.ndim:
            self, args = self[(*position, ...)], ()
    with lock:
        return peek(self).item(*args)


@native("ndarray.tolist")
def tolist(door: Door, self: Any) -> Any:
    with lock:
        return peek(off_tape(self, "tolist()")).tolist()


@native("ndarray.tobytes")
def tobytes(door: Door, self: Any, order: Any = "C") -> bytes:
    off_tape(self, "tobytes()")
    with lock:
        return peek(self).tobytes(("F" if self.flags.fnc else "C") if order == "A" else order)


@native("ndarray.setflags", always=True)
def setflags(door: Door, self: Any, write: Any = None, align: Any = None, uic: Any = None) -> None:
    if uic or (align is not None and not align):
        raise ValueError("frit's arrays are always aligned, and never written back")
    if write is not None:
        self.flags.writeable = write


@native("ndarray.resize", always=True)
def resize(door: Door, self: Any, *new_shape: Any, refcheck: bool = True) -> None:
    """Views of the array keep the old storage, so there is no danger for `refcheck` to guard against."""
    shape, order = shape_of(new_shape[0] if len(new_shape) == 1 else new_shape), "F" if self.flags.fnc else "C"
    off_tape(self, "resize()")
    if not self.flags.forc:
        raise ValueError("resize only works on single-segment arrays")
    resized = zeros(door, shape, self.dtype, order)
    if resized.size == self.size:
        storage_of(self)
        self._form = resized._form
        return
    if self.base is not None:
        raise ValueError("cannot resize this array: it does not own its data")
    kept = min(self.size, resized.size)
    assign(resized.ravel(order)[:kept], self.ravel(order)[:kept])
    self._form, self._storage, self._offset = resized._form, storage_of(resized), 0
