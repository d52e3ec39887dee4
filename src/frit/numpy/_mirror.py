"""Shows arrays to NumPy for the length of one call, with their sharing and their writes intact."""

from collections.abc import Sequence
from typing import Any

import numpy
from numpy.lib.array_utils import byte_bounds

from frit import _dtypes as dtypes
from frit._graph.exchange import lend, peek
from frit._graph.sharing import in_step
from frit._graph.value import Value, is_writable, storage_of, stored
from frit._graph.write import own_buffer
from frit._primitives.form import form_of
from frit._primitives.node import Array, view_of_bytes
from frit._runtime.device import lock

_WIDEST_ELEMENT = 16


def address_of(array: Array) -> int:
    return array.__array_interface__["data"][0]


class Mirror:
    """The stretch of one storage that some values lie in: on the CPU the memory itself, else a copy of it."""

    def __init__(self, values: Sequence[Value]) -> None:
        self.value = values[0]
        self.storage, self.device = storage_of(self.value), self.value._form.device
        start = min((value._offset + value._form.low) * value._form.dtype.itemsize for value in values)
        end = max((value._offset + value._form.high) * value._form.dtype.itemsize for value in values)
        self.start = start - start % _WIDEST_ELEMENT
        stretch = stored(
            Value, form_of(self.device, dtypes.uint8, (end - self.start,)), self.storage, self.start, None, True
        )
        self.memory = lend(stretch) if self.device.is_host else peek(stretch)
        self._before = None if self.device.is_host or not any(map(is_writable, values)) else self.memory.copy()

    def show(self, value: Value) -> Array:
        array = view_of_bytes(self.memory, value._form, value._offset - self.start // value._form.dtype.itemsize)
        if not value._writable:
            array.flags.writeable = False
        return array

    def write_back(self) -> None:
        if self._before is not None and not numpy.array_equal(self.memory, self._before):
            with lock, in_step([self.value]):
                self.device.upload(own_buffer(self.value), self.start, self.memory)

    def holds(self, array: Array) -> bool:
        return array.base is not None and 0 <= address_of(array) - address_of(self.memory) < self.memory.size

    def view_for(self, array: Array) -> Any:
        """The value that is the same view as an array that it holds; None if no value can be."""
        dtype, origin = dtypes.from_numpy(array.dtype), address_of(self.memory) - self.start
        start = address_of(array) - origin
        if dtype is None or any(step % dtype.itemsize for step in (start, *array.strides)):
            return None
        low, high = byte_bounds(array)
        if array.size and (low < origin or high > origin + self.storage.nbytes):
            raise ValueError("the view reaches outside the memory of its array")
        form = form_of(self.device, dtype, array.shape, tuple(stride // dtype.itemsize for stride in array.strides))
        base = self.value if self.value._base is None else self.value._base
        writable = not array.__array_interface__["data"][1]
        return stored(type(self.value), form, self.storage, start // dtype.itemsize, base, writable)
