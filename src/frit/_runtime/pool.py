"""The caching allocator that every device uses.

Free blocks lie on shelves, one for each size. Taking and returning a block needs no lock, so a finalizer can do it
on any thread and in the middle of anything: each step is one list operation or one `+=` on an int, and Python neither
switches threads nor collects garbage inside those. All else happens on a miss, under the runtime's lock.
A shelf gives out its lowest block, so a loop soon gets the same addresses in each turn.
"""

import gc
from heapq import heappop, heappush
from typing import Any, NamedTuple, Protocol

from frit._memo import Memo
from frit._runtime.device import Buffer, Bytes, lock

ALIGNMENT = 64
_LARGE = 1 << 20
_LARGE_STEP = 512
_ALWAYS_CACHED = 32 << 20


class OutOfMemoryError(MemoryError, RuntimeError):
    """NumPy and CuPy programs catch the first, and PyTorch programs the second."""


class Block(NamedTuple):
    address: int
    host: Bytes | None = None


class Memory(Protocol):
    """Where a pool gets its blocks."""

    def obtain(self, size: int) -> Block | None:
        """None when there is no room."""

    def give_back(self, block: Block) -> None: ...

    def free_bytes(self) -> int: ...


def size_class(nbytes: int) -> int:
    """Small sizes share 16 classes for each doubling. Large ones, which decide the peak, are all but exact."""
    step = _LARGE_STEP if nbytes > _LARGE else max(ALIGNMENT, 1 << nbytes.bit_length() >> 5)
    return max(step, -(-nbytes // step) * step)


class _Shelf:
    __slots__ = ("free", "owned", "pool", "size")

    def __init__(self, pool: "Pool", size: int) -> None:
        self.pool, self.size = pool, size
        self.free: list[Block] = []
        self.owned = 0  # blocks, free or in use


class _PooledBuffer(Buffer):
    __slots__ = ("_block", "_shelf")
    _block: Block
    _shelf: _Shelf

    def __del__(self, heappush: Any = heappush) -> None:  # The module's names are gone at exit.
        try:
            shelf = self._shelf
        except AttributeError:  # An interrupt came before the buffer was complete.
            return
        shelf.pool.used_bytes -= shelf.size
        heappush(shelf.free, self._block)

    def __reduce__(self) -> str:
        raise TypeError("a device buffer cannot be copied or pickled: two owners would free its memory twice")


_new = object.__new__


class Pool:
    """`used_bytes` are in live buffers, `peak_bytes` is their highest figure, and `held_bytes` adds the cached ones.

    `held_bytes` never grows past `limit`, unless that is None.
    """

    def __init__(self, name: str, memory: Memory) -> None:
        self.used_bytes = self.held_bytes = self.peak_bytes = self.peak_held_bytes = 0
        self.limit: int | None = None
        self.taken: dict[int, int] | None = None  # If set, it collects the size first asked for at each address.
        self._name, self._memory = name, memory
        self._shelves: dict[int, _Shelf] = {}  # by size; the one that grew longest ago is first
        self._routes: Memo[int, _Shelf] = Memo(4096)  # by the size asked for
        self._evicted: Memo[int, bool] = Memo(1024)  # sizes
        self._regretted_bytes = 0  # evicted, then needed again

    def allocate(self, nbytes: int) -> Buffer:
        try:
            shelf = self._routes[nbytes]
            block = heappop(shelf.free)
        except LookupError:
            shelf = None
        if shelf is None:  # Outside the handler, so that a MemoryError is not chained to the miss.
            shelf, block = self._find(nbytes)
        self.used_bytes += shelf.size
        if self.used_bytes > self.peak_bytes:
            self.peak_bytes = self.used_bytes
        if self.taken is not None:
            self.taken.setdefault(block.address, nbytes)
        buffer = _new(_PooledBuffer)
        host = block.host
        buffer.address = block.address
        buffer.nbytes = nbytes
        buffer.host = None if host is None else host[:nbytes]
        buffer._block = block
        buffer._shelf = shelf
        return buffer

    @property
    def free_blocks(self) -> int:
        return sum(len(shelf.free) for shelf in list(self._shelves.values()))

    def reset_peak(self) -> None:
        self.peak_bytes, self.peak_held_bytes = self.used_bytes, self.held_bytes

    def release(self) -> None:
        """Gives all cached memory back to the system."""
        with lock:
            self._shrink_to(0)
            self._evicted.clear()
            self._regretted_bytes = 0

    def _find(self, nbytes: int) -> tuple[_Shelf, Block]:
        if nbytes < 0:
            raise ValueError(f"expected a size of at least 0 bytes, got {nbytes}")
        size = size_class(int(nbytes))
        with lock:
            shelf, block = self._take_cached(size) or self._grow(size) or self._recover(size, nbytes)
            self._routes.keep(nbytes, shelf)
        return shelf, block

    def _take_cached(self, size: int) -> tuple[_Shelf, Block] | None:
        """A large request also takes a block up to an eighth too big, since its class is so narrow."""
        sizes = sorted(held for held in self._shelves if size <= held <= size + size // 8) if size > _LARGE else [size]
        for shelf in filter(None, map(self._shelves.get, sizes)):
            try:
                return shelf, heappop(shelf.free)
            except IndexError:
                continue
        return None

    def _grow(self, size: int) -> tuple[_Shelf, Block] | None:
        # The pool holds little more than the program ever used at once. A loop that keeps asking for what was just
        # evicted earns more room, up to a bound, because the system's allocator is slow.
        if self._evicted.pop(size, False):
            self._regretted_bytes += size
        peak = max(self.peak_bytes, self.used_bytes + size)
        room = peak + _ALWAYS_CACHED + min(self._regretted_bytes, 2 * peak)
        self._shrink_to((room if self.limit is None else min(room, self.limit)) - size)
        if self.limit is not None and self.held_bytes + size > self.limit:
            return None
        block = self._memory.obtain(size)
        if block is None:
            return None
        shelf = self._shelves.pop(size, None) or _Shelf(self, size)
        self._shelves[size] = shelf
        shelf.owned += 1
        self.held_bytes += size
        self.peak_held_bytes = max(self.peak_held_bytes, self.held_bytes)
        return shelf, block

    def _recover(self, size: int, nbytes: int) -> tuple[_Shelf, Block]:
        gc.collect()
        self.release()
        if found := self._grow(size):
            return found
        limit = "" if self.limit is None else f", and the limit is {self.limit:,}"
        raise OutOfMemoryError(
            f"out of memory on {self._name}: {nbytes:,} bytes were requested, while frit uses {self.used_bytes:,} "
            f"and {self._memory.free_bytes():,} are free{limit}"
        )

    def _shrink_to(self, held_bytes: int) -> None:
        if self.held_bytes <= held_bytes:
            return
        for shelf in list(self._shelves.values()):
            while self.held_bytes > held_bytes:
                try:
                    block = heappop(shelf.free)
                except IndexError:
                    break
                shelf.owned -= 1
                self.held_bytes -= shelf.size
                self._evicted.keep(shelf.size, True)
                self._memory.give_back(block)
            if not shelf.owned:
                self._shelves.pop(shelf.size, None)
