"""What every engine offers: collectives on flat memory, each of which returns at once with a request."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

from frit._dtypes import DType
from frit._runtime.device import Buffer, Device


class Message(NamedTuple):
    peer: int
    buffer: Buffer
    tag: int = -1  # That of the messages of which a collective is made. Programs' tags are not negative.


def part(buffer: Buffer, start: int, nbytes: int) -> Buffer:
    """It does not keep the memory alive."""
    return Buffer(buffer.address + start, nbytes)


class Request:
    """Work under way, whose buffers the caller keeps until `join` returns. This base is work that is done."""

    blocks_host = True  # whether `join` waits for the work, and can therefore raise what hinders it
    hindrance: Callable[[], str | None]  # why the work will never end, once that is known

    def is_done(self) -> bool:
        """Any thread may ask."""
        return True

    def shortfall(self, receive: int) -> int:
        """Once it is done: by how many bytes the message was shorter than that receive's buffer."""
        return 0

    def wait(self, seconds: float | None = None) -> None:
        start = time.monotonic()
        while not self.is_done():
            waited = time.monotonic() - start
            if (reason := self.hindrance()) and not self.is_done():
                raise RuntimeError(reason)
            if seconds is not None and waited > seconds:
                raise TimeoutError(f"the operation did not finish within {seconds:g} s")
            # MPI moves data only while it is asked, but a rank that spun would take a core from those it waits for.
            if waited < 0.002:
                os.sched_yield()
            else:
                time.sleep(min(waited / 200, 0.001))

    def join(self) -> None:
        """What is issued to the device from now on comes after the work."""
        self.wait()


class Communicator(ABC):
    """Ranks count within it. Sources and results are apart, and reductions are named as NumPy's ufuncs, or "mean"."""

    name: str
    device: Device | None = None  # where the buffers must lie; None for this process's own memory

    def __init__(self, rank: int, size: int) -> None:
        self.rank, self.size = rank, size

    @abstractmethod
    def working_dtype(self, dtype: DType) -> DType:
        """The type in which it can reduce a real one."""

    def can_reduce(self, reduction: str) -> bool:
        return reduction != "mean"

    @abstractmethod
    def reduce(self, source: Buffer, result: Buffer, dtype: DType, reduction: str, root: int | None) -> Request:
        """To every rank if `root` is None."""

    @abstractmethod
    def reduce_scatter(self, source: Buffer, result: Buffer, dtype: DType, reduction: str) -> Request: ...

    @abstractmethod
    def broadcast(self, buffer: Buffer, root: int) -> Request: ...

    @abstractmethod
    def all_gather(self, source: Buffer, result: Buffer) -> Request: ...

    @abstractmethod
    def exchange(self, sends: Sequence[Message], receives: Sequence[Message]) -> Request:
        """All at once, so that their order cannot cause a deadlock."""

    @abstractmethod
    def close(self, is_orderly: bool) -> None:
        """If it `is_orderly`, what has been issued is first carried out."""
