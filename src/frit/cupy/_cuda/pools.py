"""The device's memory pool, under CuPy's names."""

from collections.abc import Callable
from typing import Any

from frit._runtime.choosing import default_device
from frit.cupy._cuda.device import memGetInfo
from frit.cupy._cuda.memory import MemoryPointer, alloc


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
