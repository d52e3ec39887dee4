"""Tensors in memory that forked processes share."""

import mmap

import numpy

from frit._graph.evaluate import buffer_of
from frit._graph.value import locate, storage_of
from frit._primitives.node import computed
from frit._runtime.device import Buffer, lock
from frit.torch._registry import method
from frit.torch._tensor import Tensor


class _SharedBuffer(Buffer):
    __slots__ = ()


@method()
def is_shared(self: Tensor) -> bool:
    return self.is_cuda or type(locate(self)[0].buffer) is _SharedBuffer


@method()
def share_memory_(self: Tensor) -> Tensor:
    """The memory counts as lent for good, so every read and write of it happens at the call."""
    if not is_shared(self):
        with lock:
            storage, old = storage_of(self), buffer_of(self)[0]
            memory = numpy.frombuffer(mmap.mmap(-1, max(old.nbytes, 1)), numpy.uint8)[: old.nbytes]
            memory[:] = old.host  # type: ignore[assignment]
            storage.node = computed(_SharedBuffer(memory.ctypes.data, old.nbytes, memory))
            storage.loans = [lambda: True]
    return self
