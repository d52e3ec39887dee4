"""Library calls for which NumPy's routine stands in wherever the device has none."""

import numpy

from frit._primitives.form import Form
from frit._primitives.library import Opaque
from frit._primitives.node import Array, Operation, view_of_bytes
from frit._runtime.device import Buffer, Routine
from frit._runtime.in_process import InProcessDevice, bytes_at


def _stretch(address: int, form: Form) -> Buffer:
    return Buffer(address + form.low * form.dtype.itemsize, (form.high - form.low) * form.dtype.itemsize)


def _in_place(address: int, form: Form) -> Array:
    stretch = _stretch(address, form)
    return view_of_bytes(bytes_at(stretch.address, stretch.nbytes), form, -form.low)


def _downloaded(address: int, form: Form) -> Array:
    stretch = _stretch(address, form)
    return view_of_bytes(form.device.download(stretch, 0, stretch.nbytes), form, -form.low)


class Hosted(Opaque):
    """Its operands are all arrays. NumPy works on the device's own memory if it can reach it, and else on copies."""

    def library_routine(self, op: Operation) -> Routine | None:
        raise NotImplementedError

    def routine(self, op: Operation) -> Routine:
        device, result = op.result.device, op.result
        forms = list(map(op.form, range(len(op.operands))))

        @numpy.errstate(all="ignore")
        def in_place(*addresses: int) -> None:
            self.evaluate(op, list(map(_in_place, addresses, forms)), _in_place(addresses[-1], result))

        @numpy.errstate(all="ignore")
        def on_copies(*addresses: int) -> None:
            out = numpy.empty(result.nbytes, numpy.uint8)
            self.evaluate(op, list(map(_downloaded, addresses, forms)), view_of_bytes(out, result, 0))
            device.upload(Buffer(addresses[-1], result.nbytes), 0, out)

        return self.library_routine(op) or (in_place if isinstance(device, InProcessDevice) else on_copies)
