"""Copies values between devices."""

from frit import _dtypes as dtypes
from frit._graph.exchange import from_host, peek
from frit._graph.value import Value, view
from frit._ops.autograd.rules import differentiable
from frit._primitives.form import Form, form_of
from frit._runtime.device import Device, lock


@differentiable
def moved(value: Value, device: Device) -> Value:
    form = value._form
    if form.dtype is dtypes.bfloat16:  # It travels as integers, since teaching NumPy the type takes long.
        value = view(value, form_of(form.device, dtypes.int16, form.shape, form.strides))
    with lock:
        result = from_host(value._cls, peek(value), device)
    result._form = form_of(device, form.dtype, form.shape, result._form.strides)
    return result


@moved.gradient("value")
def _(gradient: Value, value_form: Form) -> Value:
    return moved(gradient, value_form.device)
