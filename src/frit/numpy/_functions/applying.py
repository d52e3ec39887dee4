"""Functions that call the user's own on parts of an array."""

from typing import Any

import numpy

from frit._ops.access.slicing import sliced
from frit._ops.autograd.tape import tape
from frit._ops.joining import stack
from frit._ops.layouts import rearranged
from frit._ops.views import broadcast_to, permute, reshape
from frit.numpy._arguments import axis_of, suits_numpy
from frit.numpy._door import Door, Foreign, Unsupported
from frit.numpy._host import on_host
from frit.numpy._registry import native


@native()
def apply_along_axis(door: Door, func1d: Any, axis: Any, arr: Any, *args: Any, **kwargs: Any) -> Any:
    arr = door.convert(arr)
    if door.is_numpy and suits_numpy(arr) and not tape.watched:  # NumPy's own arrays are quicker for work on a row.
        return on_host(door, numpy.apply_along_axis, (func1d, axis, arr, *args), kwargs)
    axis = axis_of(axis, arr)
    rows = rearranged(arr, numpy.moveaxis, axis, -1)
    outer = rows.shape[:-1]
    if 0 in outer:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    try:
        found = [door.convert(func1d(sliced(rows, at), *args, **kwargs)) for at in numpy.ndindex(outer)]
    except Foreign:
        raise Unsupported from None
    shape, dtype = found[0].shape, found[0]._form.dtype
    pieces = [each if each.shape == shape else broadcast_to(each, shape) for each in found]
    whole = reshape(stack(pieces, 0, dtype, range(len(shape) + 1)), (*outer, *shape))
    return permute(whole, [*range(axis), *range(len(outer), whole.ndim), *range(axis, len(outer))])


@native()
def apply_over_axes(door: Door, func: Any, a: Any, axes: Any) -> Any:
    a = door.convert(a)
    for axis in axes if numpy.ndim(axes) else (axes,):
        axis = axis + a.ndim if axis < 0 else axis
        found = door.convert(func(a, axis))
        if found.ndim not in (a.ndim, a.ndim - 1):
            raise ValueError("function is not returning an array of the correct shape")
        a = found if found.ndim == a.ndim else rearranged(found, numpy.expand_dims, axis)
    return a
