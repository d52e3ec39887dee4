"""The primitive of the discrete Fourier transform."""

from math import prod
from typing import Any

import numpy

from frit._primitives.calls.hosted import Hosted
from frit._primitives.node import Array, Operation
from frit._runtime.algebra import Transform
from frit._runtime.device import Routine


class Fourier(Hosted):
    """(signal), unscaled. The parameter is a Transform's kind, and the axes.

    On a GPU the operand is contiguous, and the axes are its first or its last, in order, and at most three.
    """

    name = "fft"

    def library_routine(self, op: Operation) -> Routine | None:
        (kind, axes), library = op.parameter, op.result.device.fourier
        if library is None:
            return None
        signal, spectrum = (op.result, op.form(0)) if kind == "to_real" else (op.form(0), op.result)
        lengths = tuple(signal.shape[axis] for axis in axes)
        is_interleaved = prod(signal.shape[axes[-1] + 1 :]) > 1
        return library.plan(Transform(kind, spectrum.dtype, lengths, signal.size // prod(lengths), is_interleaved))

    def waits(self, op: Operation) -> bool:
        return op.result.device.fourier is None

    def work(self, op: Operation) -> int:
        return 5 * op.result.size * op.result.size.bit_length()

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        kind, axes = op.parameter
        if kind == "to_real":
            numpy.fft.irfftn(operands[0], [out.shape[axis] for axis in axes], axes, "forward", out)
        elif kind == "inverse":
            numpy.fft.ifftn(operands[0], None, axes, "forward", out)
        else:
            (numpy.fft.fftn if kind == "forward" else numpy.fft.rfftn)(operands[0], None, axes, "backward", out)


FOURIER = Fourier()
