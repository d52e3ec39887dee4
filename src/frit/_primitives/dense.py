"""Opaque primitives over contiguous arrays, which are NumPy's routine on the CPU and frit's kernels on a GPU."""

from frit._primitives.form import Form
from frit._primitives.library import Opaque
from frit._primitives.node import Array, Operation, view_of_bytes
from frit._runtime.device import Routine
from frit._runtime.in_process import bytes_at


def _array_at(address: int, form: Form) -> Array:
    return view_of_bytes(bytes_at(address, form.nbytes), form, 0)


class Dense(Opaque):
    def kernels(self, op: Operation) -> Routine:
        """The routine on a GPU. It imports its kernels itself, since the tile language is slow to import."""
        raise NotImplementedError

    def routine(self, op: Operation) -> Routine:
        if not op.result.device.is_host:
            return self.kernels(op)
        forms = [*map(op.form, range(len(op.operands))), op.result]

        def in_numpy(*addresses: int) -> None:
            *operands, out = map(_array_at, addresses, forms)
            self.evaluate(op, operands, out)

        return in_numpy
