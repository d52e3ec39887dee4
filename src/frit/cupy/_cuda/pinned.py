"""CuPy's names for pinned host memory."""

import ctypes
from operator import index
from typing import Any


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
