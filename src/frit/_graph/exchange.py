"""Moves values to and from NumPy's arrays, sharing memory where the device allows it."""

from collections.abc import Callable
from sys import getrefcount

import numpy

from frit import _dtypes as dtypes
from frit._graph.budget import budget
from frit._graph.evaluate import buffer_of
from frit._graph.faults import raise_faults
from frit._graph.record import allocate, record
from frit._graph.sharing import HostMemory, Loan
from frit._graph.value import Storage, V, Value, fresh, is_writable, stored
from frit._graph.write import own_buffer, require_writable
from frit._primitives.elementwise import COPY
from frit._primitives.form import Form, form_of
from frit._primitives.node import Array, computed, host_array, operation_of, view_of_bytes
from frit._runtime.device import Buffer, Device, lock

SPARSE_BYTES = 1 << 16  # A download may carry this much that lies between a view's elements.


def peek(value: Value) -> Array:
    """The value's elements, for the caller to read at once and not to keep."""
    form = value._form
    with lock:
        if form.device.is_host:
            buffer, offset = buffer_of(value)
            raise_faults(form.device)
            return host_array(buffer, form, offset)
        itemsize = form.dtype.itemsize
        if (form.high - form.low) * itemsize > form.nbytes + SPARSE_BYTES:
            value = record(Value, operation_of(COPY, (form,), form.viewed(form.shape), (form.dtype,)), (value,))
            form = value._form
        buffer, offset = buffer_of(value)
        memory = form.device.download(buffer, (offset + form.low) * itemsize, (form.high - form.low) * itemsize)
        raise_faults(form.device)
    return view_of_bytes(memory, form, -form.low)


def poke(value: Value, change: Callable[[Array], object]) -> None:
    """Lets `change` write to the memory of a value on the CPU, bypassing the graph. It must not keep the array."""
    require_writable(value)
    with lock:
        change(host_array(own_buffer(value), value._form, value._offset))


def to_host(value: Value) -> Array:
    """A copy that the caller owns."""
    with lock:
        array = peek(value)
        form = value._form
        return array if not form.device.is_host and form.contiguous else array.copy("K")


def lend(value: Value, for_good: bool = False) -> Array:
    """On the CPU, an array of the same memory, which holds a `Loan`; from a GPU, a read-only copy."""
    form = value._form
    if not form.device.is_host:
        array = peek(value)
        array.flags.writeable = False
        if isinstance(array.base, numpy.ndarray):
            array.base.flags.writeable = False
        return array
    loan = Loan(value, for_good)
    memory = HostMemory(loan.buffer.address, loan.buffer.nbytes, loan)
    array = view_of_bytes(numpy.asarray(memory), form, value._offset)
    array.flags.writeable = is_writable(value)
    return array


def _form_of_array(array: Array, device: Device) -> Form | None:
    """None if its elements do not lie a whole number of elements apart."""
    dtype = dtypes.from_numpy(array.dtype)
    if dtype is None:
        raise TypeError(f"frit arrays cannot hold elements of dtype {array.dtype}")
    if not array.flags.aligned or any(stride % dtype.itemsize for stride in array.strides):
        return None
    strides = None if array.flags.c_contiguous else tuple(stride // dtype.itemsize for stride in array.strides)
    return form_of(device, dtype, array.shape, strides)


def _references(memory: HostMemory) -> int:
    return getrefcount(memory.owner)


_ONLY_THE_MEMORY = _references(HostMemory(0, 0, numpy.empty(0)))


def borrow(cls: type[V], array: Array, device: Device, own: bool = False) -> V:
    """On the CPU, a value of the array's own memory where its layout allows; otherwise a copy.

    The memory counts as lent for as long as anything else refers to it, unless the caller knows that it is its `own`.
    """
    form = _form_of_array(array, device)
    if form is None or not device.is_host or not array.size:
        return from_host(cls, array, device)
    owner = array
    while isinstance(owner.base, numpy.ndarray):
        owner = owner.base
    itemsize = form.dtype.itemsize
    address, nbytes = array.__array_interface__["data"][0] + form.low * itemsize, (form.high - form.low) * itemsize
    memory = HostMemory(address, nbytes, owner)
    buffer = Buffer(address, nbytes, numpy.asarray(memory))
    budget.note_filled(nbytes)
    storage = Storage(computed(buffer), nbytes)
    if owner.base is not None and not (own and array.flags.writeable):
        storage.loans.append(lambda: True)  # The memory belongs to an object whose other users cannot be counted.
    elif not own:
        storage.loans.append(lambda: _references(memory) > _ONLY_THE_MEMORY)
    return stored(cls, form, storage, -form.low, None, array.flags.writeable)


def from_host(cls: type[V], array: Array, device: Device) -> V:
    """A copy of the array, with its axes in the same order in memory."""
    form = _form_of_array(array, device)
    if form is None or not form.permuted(form.memory_order()).contiguous:
        return from_host(cls, array.copy("K"), device)
    with lock:
        buffer = buffer_of(allocate(Value, form))[0]
        device.upload(buffer, 0, array.ravel("K").view(numpy.uint8))
    return fresh(cls, form, computed(buffer))
