"""The opaque primitives: a library computes them, from inputs that are in memory."""

from collections.abc import Callable
from typing import Any

import numpy

from frit._primitives.node import Array, Operation, Primitive


class Opaque(Primitive):
    def routine(self, op: Operation) -> Callable[..., None]:
        """Issues the work, given the address of each operand and then the result's."""
        raise NotImplementedError


class Matmul(Opaque):
    """(left, right), each a stack of matrices. The parameter is the Product, which the device's library or
    frit's own kernel has accepted.
    """

    name = "matmul"

    def routine(self, op: Operation) -> Callable[..., None]:
        if routine := op.result.device.matmul(op.parameter):
            return routine
        from frit._kernels.matmul import matmul_routine  # The tile language is slow to import.

        return matmul_routine(op.result.device, op.parameter)

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        numpy.matmul(operands[0], operands[1], out=out)


MATMUL = Matmul()
