"""Pointers to the device's memory."""

from operator import index
from typing import Any

from frit._graph.sharing import address_for_good, at_address
from frit._graph.value import V, Value, storage_of, stored
from frit._primitives.form import Form
from frit._runtime.choosing import default_device
from frit._runtime.device import lock
from frit.cupy._cuda.device import Device, getDevice


class BaseMemory:
    ptr: int
    size: int

    device_id = property(lambda self: getDevice())

    def __int__(self) -> int:
        return self.ptr


class UnownedMemory(BaseMemory):
    def __init__(self, ptr: int, size: int, owner: Any, device_id: int = -1) -> None:
        Device(None if device_id < 0 else device_id).use()
        self.ptr, self.size, self._owner = index(ptr), index(size), owner


class Memory(BaseMemory):
    def __init__(self, size: int) -> None:
        with lock:
            self._buffer = default_device().allocate(index(size))
        self.ptr, self.size = self._buffer.address, self._buffer.nbytes


class _ArrayMemory(BaseMemory):
    """All of an array's storage. It is computed, and stays at one address, only once the address is asked for."""

    def __init__(self, array: Value) -> None:
        self.storage = storage_of(array)
        self.size, self._form = self.storage.nbytes, array._form.viewed(())

    @property
    def ptr(self) -> int:  # type: ignore[override]
        return address_for_good(stored(Value, self._form, self.storage, 0, None, True)) if self.size else 0


class MemoryPointer:
    def __init__(self, mem: BaseMemory, offset: int) -> None:
        self.mem, self._offset = mem, index(offset)

    ptr = property(lambda self: self.mem.ptr + self._offset)
    device_id = property(lambda self: self.mem.device_id)
    device = property(lambda self: Device(self.device_id))

    def __int__(self) -> int:
        return self.ptr

    def __add__(self, nbytes: int) -> "MemoryPointer":
        return MemoryPointer(self.mem, self._offset + nbytes)

    __radd__ = __add__

    def __sub__(self, nbytes: int) -> "MemoryPointer":
        return self + -nbytes

    def __repr__(self) -> str:
        return f"<MemoryPointer to byte {self._offset} of {self.mem.size}, device={self.device_id}>"


def pointer_to(array: Value) -> MemoryPointer:
    return MemoryPointer(_ArrayMemory(array), array._offset * array._form.dtype.itemsize)


def array_at(cls: type[V], form: Form, pointer: Any) -> V:
    if not isinstance(pointer, MemoryPointer):
        raise TypeError(f"expected a cupy.cuda.MemoryPointer, got {type(pointer).__name__}")
    memory, itemsize = pointer.mem, form.dtype.itemsize
    start, end = (pointer._offset + bound * itemsize for bound in (form.low, form.high))
    is_size_known = memory.size or not isinstance(memory, UnownedMemory)
    if form.size and is_size_known and not 0 <= start <= end <= memory.size:
        raise ValueError(f"expected an array within {memory.size} bytes of memory, got bytes {start} to {end}")
    is_own = isinstance(memory, _ArrayMemory)
    if (start if is_own else pointer.ptr) % (itemsize if is_own else form.dtype.real.itemsize):
        raise ValueError(f"expected memory that is aligned for {form.dtype}")
    if isinstance(memory, _ArrayMemory):
        return stored(cls, form, memory.storage, pointer._offset // itemsize, None, True)
    return at_address(cls, form, pointer.ptr, memory, True)


def alloc(size: int) -> MemoryPointer:
    return MemoryPointer(Memory(size), 0)
