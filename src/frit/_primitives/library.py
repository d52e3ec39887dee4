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
    """(left, right), each a stack of matrices. The parameter is the Product, which the device has accepted."""

    name = "matmul"

    def routine(self, op: Operation) -> Callable[..., None]:
        routine = op.result.device.matmul(op.parameter)
        assert routine is not None
        return routine

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        numpy.matmul(operands[0], operands[1], out=out)


MATMUL = Matmul()
