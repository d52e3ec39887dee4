"""Reading and writing along one axis, at positions that are given for each element. They are within bounds."""

from collections.abc import Sequence
from typing import Any

from frit import _dtypes as dtypes
from frit._graph.value import Value
from frit._ops.access.positions import Pick, gather, iota, scatter
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import assign, copy, full
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._primitives.form import Form, Shape, form_of
from frit._runtime.device import Device


def coordinates(shape: Shape, axis: int, device: Device) -> Operand:
    """Each element's position along the axis, in a value that broadcasts to the shape."""
    return iota(Operand, shape[axis], device).reshape((shape[axis], *(1,) * (len(shape) - 1 - axis)))


def picks_along(axis: int, index: Value) -> list[Pick]:
    shape, device = index._form.shape, index._form.device
    return [(each, index if each == axis else coordinates(shape, each, device)) for each in range(len(shape))]


def add_to_picked(target: Value, picks: Sequence[Pick], place: int, source: Any, trusted: bool = True) -> None:
    """Adds to each picked element once for each time that it is picked. Half types round once, at the end."""
    dtype = target._form.dtype
    if dtype.is_half or (not target._form.device.is_host and dtype.itemsize < 4):
        wide = copy(target, dtypes.float32 if dtype.is_half else dtypes.int32)
        scatter(wide, picks, place, source, trusted, accumulate=True)
        assign(target, wide)
    else:
        scatter(target, picks, place, source, trusted, accumulate=True)


def _sent_back(gradient: Operand, form: Form, picks: Sequence[Pick], place: int) -> Operand:
    total = full(Operand, form_of(form.device, form.dtype.working, form.shape), 0)
    scatter(total, picks, place, gradient, trusted=True, accumulate=True)
    return total


@differentiable
@fused
def take_along(value: Operand, axis: int, index: Operand) -> Operand:
    """The index has the value's rank and the result's shape, which on the other axes is no longer than the value's."""
    return gather(value, picks_along(axis, index), 0, trusted=True)


@take_along.gradient("value")
def _(gradient: Operand, value_form: Form, axis: int, index: Operand) -> Operand:
    return _sent_back(gradient, value_form, picks_along(axis, index), 0)


@differentiable
@fused
def take_slices(value: Operand, axis: int, index: Operand) -> Operand:
    """The index's axes replace that axis of the value. It may be negative."""
    return gather(value, [(axis, index)], axis, trusted=True)


@take_slices.gradient("value")
def _(gradient: Operand, value_form: Form, axis: int, index: Operand) -> Operand:
    return _sent_back(gradient, value_form, [(axis, index)], axis)
