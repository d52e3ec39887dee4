"""Functions that rearrange an array's axes, nearly all as views."""

from functools import lru_cache
from math import prod
from operator import attrgetter
from typing import Any

import numpy

from frit._graph.value import storage_of, view
from frit._ops import elementwise as ops
from frit._ops import views
from frit._ops.autograd.tape import note_joined, tape
from frit._ops.layouts import rearranged
from frit._primitives.form import Form, Shape
from frit.numpy._arguments import integers, is_fortran, order_letter, shape_of
from frit.numpy._door import Door, Unsupported
from frit.numpy._registry import Function, native
from frit.numpy._tracking import off_tape

# NumPy's own functions that only ever make views, with the name of the array among their parameters.
_VIEWS = {
    "a": ("transpose", "permute_dims", "swapaxes", "moveaxis", "rollaxis", "squeeze", "expand_dims", "diagonal"),
    "m": ("fliplr", "flipud", "rot90"),
    "x": ("matrix_transpose", "lib.stride_tricks.sliding_window_view"),
    "ary": ("split", "array_split", "hsplit", "vsplit", "dsplit"),
    "array": ("broadcast_to",),
    "self": ("ndarray.transpose", "ndarray.swapaxes", "ndarray.squeeze", "ndarray.diagonal"),
}


def _as_view(real: Function, parameter: str) -> Function:
    def function(door: Door, *args: Any, **kwargs: Any) -> Any:
        if not args and parameter not in kwargs:
            raise TypeError(f"{real.__name__}() missing required argument {parameter!r}")
        return rearranged(door.array(args[0] if args else kwargs.pop(parameter)), real, *args[1:], **kwargs)

    return function


for _parameter, _names in _VIEWS.items():
    for _name in _names:
        native(_name)(_as_view(attrgetter(_name)(numpy), _parameter))


def _each_as_view(real: Function) -> Function:
    def function(door: Door, *arys: Any) -> Any:
        results = tuple(rearranged(door.array(array), real) for array in arys)
        return results[0] if len(results) == 1 else results

    return function


for _name in ("atleast_1d", "atleast_2d", "atleast_3d"):
    native(_name)(_each_as_view(getattr(numpy, _name)))


@native()
def unstack(door: Door, x: Any, /, *, axis: Any = 0) -> Any:
    x = door.array(x)
    if not x._form.shape:
        raise ValueError("Input array must be at least 1-d.")
    return tuple(rearranged(x, numpy.moveaxis, axis, 0))


@native()
def flip(door: Door, m: Any, axis: Any = None) -> Any:
    return door.result(rearranged(door.array(m), numpy.flip, axis))


@native()
def broadcast_arrays(door: Door, *args: Any, subok: bool = False) -> Any:
    arrays = list(map(door.array, args))
    shape = ops.broadcast_shapes([array.shape for array in arrays])
    return tuple(array if array.shape == shape else views.broadcast_to(array, shape) for array in arrays)


@native("lib.stride_tricks.as_strided")
def as_strided(
    door: Door, x: Any, shape: Any = None, strides: Any = None, subok: bool = False, writeable: bool = True
) -> Any:
    x = door.convert(x)
    shape = x.shape if shape is None else shape_of(tuple(shape))
    if strides is not None or not x._form.contiguous:
        strides = x.strides if strides is None else integers(tuple(strides))
        if len(strides) != len(shape):
            raise ValueError("mismatch in length of strides and shape")
        if any(stride % x.itemsize for stride in strides):
            raise Unsupported
        strides = tuple(stride // x.itemsize for stride in strides)
    form, room = x._form.viewed(shape, strides), storage_of(x).nbytes // x.itemsize
    if form.size and not 0 <= x._offset + form.low <= x._offset + form.high <= room:
        raise ValueError("the view reaches outside the memory of its array")
    return view(off_tape(x, "as_strided"), form, 0, bool(writeable))


@lru_cache(1024)
def reversed_form(form: Form) -> Form:
    return form.viewed(form.shape[::-1], form.strides[::-1])


def completed(given: Any, size: int) -> Shape:
    """A shape for that many elements, with its one negative extent worked out."""
    shape = integers(given)
    if min(shape, default=0) < 0:
        known = [extent for extent in shape if extent >= 0]
        if len(known) < len(shape) - 1:
            raise ValueError("can only specify one unknown dimension")
        if prod(known):
            shape = tuple(extent if extent >= 0 else size // prod(known) for extent in shape)
    if prod(shape) != size or min(shape, default=0) < 0:
        raise ValueError(f"cannot reshape array of size {size} into shape {ops.spelled(integers(given))}")
    return shape


@native()
def reshape(door: Door, a: Any, /, shape: Any, order: Any = "C", *, copy: bool | None = None) -> Any:
    a = door.array(a)
    form, shape = a._form, completed(shape, a._form.size)
    letter = order if order == "C" else order_letter(order, "C")
    if letter == "K":
        raise ValueError("order 'K' is not permitted for reshaping")
    if letter == "F" or (letter == "A" and a.flags.fnc):
        return reshape(door, a.T, shape[::-1], copy=copy).T
    if copy:
        a = ops.copy(a, order=range(len(form.shape)))
    elif copy is not None and views.reshaped_form(form, shape) is None:
        raise ValueError("Unable to avoid creating a copy while reshaping.")
    return views.reshape(a, shape)


@native("ndarray.reshape")
def _reshape_method(
    door: Door, self: Any, first: Any, /, *rest: Any, order: Any = "C", copy: bool | None = None
) -> Any:
    return reshape(door, self, (first, *rest) if rest else first, order, copy=copy)


def _in_reading_order(a: Any, order: Any) -> Any:
    """A view whose C order is the array's `order`."""
    letter, form = order_letter(order, "C"), a._form
    if letter == "C" or (letter != "F" and form.contiguous):
        return a
    if letter == "F" or is_fortran(form):
        return a.T
    return views.permute(a, ops.result_order([form])) if letter == "K" else a


@native(method=True)
def ravel(door: Door, a: Any, order: Any = "C") -> Any:
    a = _in_reading_order(door.array(a), order)
    return view(a, a._form.viewed((a._form.size,))) if a._form.contiguous else flatten(door, a)


@native("ndarray.flatten")
def flatten(door: Door, self: Any, order: Any = "C") -> Any:
    self = _in_reading_order(self, order)
    return owning(views.reshape(ops.copy(self, order=range(self.ndim)), (self.size,)))


def owning(value: Any) -> Any:
    """A view of a temporary, which the user should see as an array of its own."""
    value._base = None
    if tape.watched:
        note_joined(value)
    return value
