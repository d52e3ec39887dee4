"""Making arrays: from other data, and filled with one value."""

from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.record import allocate
from frit._graph.value import Value
from frit._ops import elementwise as ops
from frit._ops.access.slicing import sliced
from frit._ops.update import assign_where
from frit._primitives.form import Form, form_of
from frit._runtime.choosing import default_device
from frit.numpy._arguments import is_fortran, mask_of, memory_order, order_letter, shape_of
from frit.numpy._door import PYTHON_NUMBERS, Door, Foreign, dtype_of, numpy_dtype, promoted, require_cast
from frit.numpy._registry import native

_FLAGS = ("C_CONTIGUOUS", "CONTIGUOUS", "F_CONTIGUOUS", "FORTRAN", "ALIGNED", "WRITEABLE", "OWNDATA", "ENSUREARRAY")
_REQUIREMENTS = {spelling: name[0] for name in _FLAGS for spelling in (name, name[0])}


def _lies_in(form: Form, order: Any) -> bool:
    letter = order_letter(order, "K")
    return form.contiguous if letter == "C" else is_fortran(form) if letter == "F" else True


def converted(value: Any, dtype: Any, order: Any, copy: bool | None) -> Any:
    """The array in that dtype and order. It is copied always, if need be (None) or never, as `copy` says."""
    form = value._form
    dtype = form.dtype if dtype is None else dtype_of(dtype)
    if not copy and dtype is form.dtype and _lies_in(form, order):
        return value
    if copy is False:
        raise ValueError("Unable to avoid copy while creating an array as requested.")
    return ops.copy(value, dtype, memory_order(order, form))


@native(always=True)
def array(
    door: Door,
    object: Any,
    dtype: Any = None,
    *,
    copy: Any = True,
    order: Any = "K",
    subok: bool = False,
    ndmin: int = 0,
) -> Any:
    if copy is not False and door.is_stack(object):
        object, copy = door.convert(object), None
    elif not door.is_numpy and (shared := door.from_gpu(object)) is not None:
        object = shared
    if type(object) is door.cls:
        value = converted(object, dtype, order, copy)
        missing = ndmin - len(value._form.shape)
        return sliced(value, (None,) * missing) if missing > 0 else value
    dtype = dtype if dtype is None else numpy_dtype(dtype)
    if not door.is_numpy:
        if copy is False:
            raise ValueError("Unable to avoid copy while creating an array as requested.")
        return door.adopt(numpy.array(object, dtype, copy=None, order=order, ndmin=ndmin), own=False)
    is_host = default_device().is_host
    # An upload is a copy already.
    host = numpy.array(
        object, dtype, copy=None if copy and not is_host else copy, order=order, subok=subok, ndmin=ndmin
    )
    if type(host) is numpy.ndarray and dtypes.from_numpy(host.dtype) and (is_host or copy is not False):
        return door.adopt(host, own=is_host and bool(copy))
    return host.copy("K") if copy and not is_host else host


@native(always=True)
def asarray(door: Door, a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None) -> Any:
    if type(a) is door.cls and dtype is None and order is None and not copy:
        return a
    return array(door, a, dtype, copy=copy, order=order)


@native(always=True)
def asanyarray(door: Door, a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None) -> Any:
    return array(door, a, dtype, copy=copy, order=order, subok=True)


@native(always=True)
def ascontiguousarray(door: Door, a: Any, dtype: Any = None) -> Any:
    return array(door, a, dtype, copy=None, order="C", ndmin=1)


@native(always=True)
def asfortranarray(door: Door, a: Any, dtype: Any = None) -> Any:
    return array(door, a, dtype, copy=None, order="F", ndmin=1)


@native(always=True)
def require(door: Door, a: Any, dtype: Any = None, requirements: Any = None) -> Any:
    letters = {_REQUIREMENTS[name.upper()] for name in requirements or ()}
    if letters >= {"C", "F"}:
        raise ValueError('Cannot specify both "C" and "F" order')
    order = "F" if "F" in letters else "C" if "C" in letters else "A" if letters else "K"
    found = array(door, a, dtype, copy=None, order=order, subok="E" not in letters)
    return found if all(found.flags[letter] for letter in letters & set("AWO")) else found.copy(order)


@native(always=True)
def copy(door: Door, a: Any, order: Any = "K", subok: bool = False) -> Any:
    return array(door, a, order=order, subok=subok)


@native(always=True)
def astype(door: Door, x: Any, dtype: Any, /, *, copy: bool = True) -> Any:
    if type(x) is not door.cls:
        raise Foreign(f"Unsupported type {type(x)}")
    return converted(x, dtype_of(dtype).numpy, "K", copy or None)


@native()
def copyto(door: Door, dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    dst, src, mask = door.target(dst), door.operand(src), mask_of(door, where)
    if type(src) in PYTHON_NUMBERS:
        require_cast(promoted(dst, src), dst._form.dtype, casting)
    else:
        src = door.array(src)
        require_cast(src._form.dtype, dst._form.dtype, casting)
    if mask is None:
        ops.assign(dst, src)
    else:
        assign_where(dst, src, mask)


def new_form(shape: Any, dtype: Any, order: Any = "C") -> Form:
    shape, letter = shape_of(shape), order_letter(order, "C")
    if letter not in "CF":
        raise ValueError("only 'C' or 'F' order is permitted")
    if letter == "C":
        return form_of(default_device(), dtype_of(dtype), shape)
    return ops.laid_out(default_device(), dtype_of(dtype), shape, range(len(shape))[::-1])


def _form_like(door: Door, prototype: Any, dtype: Any, order: Any, shape: Any) -> Form:
    if type(prototype) is not door.cls:
        if door.is_numpy:
            raise Foreign("NumPy makes the like of its own data")
        prototype = asarray(door, prototype)
    form = prototype._form
    shape = form.shape if shape is None else shape_of(shape)
    axes = memory_order(order, form)
    if len(shape) != len(form.shape):
        letter = order_letter(order, "K")
        axes = range(len(shape))[:: -1 if letter == "F" or (letter == "A" and prototype.flags.fnc) else 1]
    return ops.laid_out(form.device, form.dtype if dtype is None else dtype_of(dtype), shape, axes)


def _filled(door: Door, form: Form, fill_value: Any) -> Any:
    source = door.operand(fill_value)
    if not isinstance(source, Value):
        cell = numpy.empty((), form.dtype.numpy)
        numpy.copyto(cell, source, casting="unsafe")
        return ops.full(door.cls, form, cell[()])
    result = allocate(door.cls, form)
    ops.assign(result, source)
    return result


@native(always=True)
def empty(door: Door, shape: Any, dtype: Any = None, order: Any = "C") -> Any:
    return allocate(door.cls, new_form(shape, dtype, order))


@native(always=True)
def zeros(door: Door, shape: Any, dtype: Any = None, order: Any = "C") -> Any:
    return ops.full(door.cls, new_form(shape, dtype, order), 0)


@native(always=True)
def ones(door: Door, shape: Any, dtype: Any = None, order: Any = "C") -> Any:
    return ops.full(door.cls, new_form(shape, dtype, order), 1)


@native(always=True)
def full(door: Door, shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C") -> Any:
    if dtype is None:
        dtype = (fill_value if type(fill_value) is door.cls else numpy.asarray(fill_value)).dtype
    return _filled(door, new_form(shape, dtype, order), fill_value)


# A door's own arrays have no subclasses, so `subok` has nothing to decide for them.


@native(always=True)
def empty_like(
    door: Door, prototype: Any, dtype: Any = None, order: Any = "K", subok: bool = True, shape: Any = None
) -> Any:
    return allocate(door.cls, _form_like(door, prototype, dtype, order, shape))


@native(always=True)
def zeros_like(door: Door, a: Any, dtype: Any = None, order: Any = "K", subok: bool = True, shape: Any = None) -> Any:
    return ops.full(door.cls, _form_like(door, a, dtype, order, shape), 0)


@native(always=True)
def ones_like(door: Door, a: Any, dtype: Any = None, order: Any = "K", subok: bool = True, shape: Any = None) -> Any:
    return ops.full(door.cls, _form_like(door, a, dtype, order, shape), 1)


@native(always=True)
def full_like(
    door: Door, a: Any, fill_value: Any, dtype: Any = None, order: Any = "K", subok: bool = True, shape: Any = None
) -> Any:
    return _filled(door, _form_like(door, a, dtype, order, shape), fill_value)
