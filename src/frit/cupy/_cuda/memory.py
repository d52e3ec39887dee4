"""Pointers to the device's memory, its pool, and pinned memory."""

import ctypes
from collections.abc import Callable
from operator import index
from typing import Any

from frit._graph.sharing import address_for_good, at_address
from frit._graph.value import V, Value, storage_of, stored
from frit._primitives.form import Form
from frit._runtime.device import lock
from frit._runtime.devices import default_device
from frit.cupy._cuda.device import Device, getDevice, memGetInfo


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


class MemoryPool:
    """Each is the default device's one pool. Arrays that are still pending take no memory."""

    def __init__(self, allocator: Any = None) -> None:
        if allocator is not None:
            raise NotImplementedError("frit does not have pools on other allocators")

    malloc = staticmethod(alloc)

    def used_bytes(self) -> int:
        return default_device().pool.used_bytes

    def total_bytes(self) -> int:
        return default_device().pool.held_bytes

    def free_bytes(self) -> int:
        return self.total_bytes() - self.used_bytes()

    def n_free_blocks(self) -> int:
        return default_device().pool.free_blocks

    def free_all_blocks(self, stream: Any = None) -> None:
        default_device().pool.release()

    def get_limit(self) -> int:
        return default_device().pool.limit or 0

    def set_limit(self, size: int | None = None, fraction: float | None = None) -> None:
        if fraction is not None:
            if size is not None or not 0 <= fraction <= 1:
                raise ValueError(f"expected a size or a fraction from 0 to 1, got {size} and {fraction}")
            size = int(fraction * memGetInfo()[1])
        if size is not None and size < 0:
            raise ValueError(f"expected a limit of at least 0 bytes, got {size}")
        default_device().pool.limit = size or None


_POOL = MemoryPool()


def get_default_memory_pool() -> MemoryPool:
    return _POOL


def get_allocator() -> Callable[[int], MemoryPointer]:
    return alloc


def set_allocator(allocator: Any = None) -> None:
    """Whether to pool is a matter of speed, and frit always does."""
    if allocator not in (None, alloc):
        raise NotImplementedError("frit does not have allocators other than its pool's")


class PinnedMemoryPointer(bytearray):
    """Ordinary memory. Pinning is a hint for speed, and frit's copies go through pinned buffers of its own."""

    @property
    def ptr(self) -> int:
        return ctypes.addressof(ctypes.c_char.from_buffer(self)) if self else 0

    def size(self) -> int:
        return len(self)


def alloc_pinned_memory(size: int) -> PinnedMemoryPointer:
    return PinnedMemoryPointer(index(size))


class PinnedMemoryPool:
    """It keeps nothing back: memory goes to the system as soon as it is dropped."""

    malloc = staticmethod(alloc_pinned_memory)

    def n_free_blocks(self) -> int:
        return 0

    def free_all_blocks(self) -> None:
        """There are none."""


_PINNED_POOL = PinnedMemoryPool()


def get_default_pinned_memory_pool() -> PinnedMemoryPool:
    return _PINNED_POOL


def set_pinned_memory_allocator(allocator: Any = None) -> None:
    if allocator not in (None, alloc_pinned_memory):
        raise NotImplementedError("frit does not have allocators of pinned memory other than its pool's")
