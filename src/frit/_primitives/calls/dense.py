"""Opaque primitives over contiguous arrays, which are NumPy's routine on the CPU and frit's kernels on a GPU."""

from frit._primitives.calls.hosted import Hosted
from frit._primitives.node import Operation
from frit._runtime.device import Routine


class Dense(Hosted):
    def kernels(self, op: Operation) -> Routine:
        """The routine on a GPU. It imports its kernels itself, since the tile language is slow to import."""
        raise NotImplementedError

    def library_routine(self, op: Operation) -> Routine | None:
        return None if op.result.device.is_host else self.kernels(op)
