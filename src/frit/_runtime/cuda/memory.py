"""A card's memory: blocks for the pool, and copies to and from the host through pinned buffers."""

import numpy
from cuda.bindings import driver

from frit._runtime.cuda.context import Context, check
from frit._runtime.device import Bytes
from frit._runtime.in_process import bytes_at
from frit._runtime.pool import ALIGNMENT, Block

STAGE_BYTES = 2 << 20


class CardMemory:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._total_bytes = check(driver.cuMemGetInfo())

    def obtain(self, size: int) -> Block | None:
        self._context.enter()
        if size > self._total_bytes:
            return None
        try:
            return Block(int(check(driver.cuMemAlloc(size))))
        except MemoryError:
            return None

    def give_back(self, block: Block) -> None:
        self._context.synchronize()  # Work that was issued before the buffer was dropped may still use it.
        check(driver.cuMemFree(block.address))

    def free_bytes(self) -> int:
        self._context.enter()
        result = driver.cuMemGetInfo()
        check(result)
        return result[1]


class _Stage:
    """Pinned memory, and an event that marks the card's last use of it."""

    def __init__(self, context: Context) -> None:
        self.address = context.allocate_pinned(STAGE_BYTES)
        self.bytes = bytes_at(self.address, STAGE_BYTES)
        self.event = context.create_event(timing=False)
        self.filled = 0


class Transfers:
    """Each direction has two stages, so that the host copies one while the card copies the other."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._outgoing = _Stage(context), _Stage(context)  # The first is being filled.
        self._incoming = _Stage(context), _Stage(context)

    def upload(self, address: int, data: Bytes) -> None:
        """Small uploads follow one another in a stage, so the host waits only when both stages are full."""
        self._context.enter()
        done = 0
        while done < len(data):
            stage = self._stage_with_room()
            start, count = stage.filled, min(len(data) - done, STAGE_BYTES - stage.filled)
            stage.filled += count + -count % ALIGNMENT
            stage.bytes[start : start + count] = data[done : done + count]
            check(driver.cuMemcpyHtoDAsync(address + done, stage.address + start, count, self._context.stream))
            done += count

    def _stage_with_room(self) -> _Stage:
        current, other = self._outgoing
        if current.filled < STAGE_BYTES:
            return current
        check(driver.cuEventRecord(current.event, self._context.stream))
        check(driver.cuEventSynchronize(other.event))
        other.filled = 0
        self._outgoing = other, current
        return other

    def download(self, address: int, nbytes: int) -> Bytes:
        self._context.enter()
        if nbytes > STAGE_BYTES:
            return self._download_in_pieces(address, nbytes)
        stage, stream = self._incoming[0], self._context.stream
        if nbytes:
            check(driver.cuMemcpyDtoHAsync(stage.address, address, nbytes, stream))
        check(driver.cuStreamSynchronize(stream))
        return stage.bytes[:nbytes].copy()

    def _download_in_pieces(self, address: int, nbytes: int) -> Bytes:
        result, stream = numpy.empty(nbytes, numpy.uint8), self._context.stream

        def request(stage: _Stage, start: int) -> None:
            check(driver.cuMemcpyDtoHAsync(stage.address, address + start, min(STAGE_BYTES, nbytes - start), stream))
            check(driver.cuEventRecord(stage.event, stream))

        current, other = self._incoming
        request(current, 0)
        for start in range(0, nbytes, STAGE_BYTES):
            if start + STAGE_BYTES < nbytes:
                request(other, start + STAGE_BYTES)
            check(driver.cuEventSynchronize(current.event))
            result[start : start + STAGE_BYTES] = current.bytes[: nbytes - start]
            current, other = other, current
        return result
