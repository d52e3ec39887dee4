"""The primitives that deal in positions: counting them, checking them, and reading or writing at them."""

from typing import Any, NamedTuple

import numpy

from frit._primitives.elementwise import converted
from frit._primitives.form import Shape
from frit._primitives.node import Array, Operation, Primitive


class Addressing(NamedTuple):
    """Element i of an operation lies at `start + i . strides + offsets[i]` of a flat block."""

    start: int
    strides: Shape

    def positions(self, offsets: Array) -> Array:
        positions = offsets + self.start if self.start or any(self.strides) else offsets
        for axis, (extent, stride) in enumerate(zip(offsets.shape, self.strides)):
            if stride:
                positions += (numpy.arange(extent) * stride).reshape(-1, *[1] * (offsets.ndim - 1 - axis))
        return positions


class Iota(Primitive):
    """0, 1, 2, ... as int64."""

    name = "arange"

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        out[...] = numpy.arange(out.size)


class Check(Primitive):
    """(integers, least, greatest, site): the integers as int64, with 0 for each one outside the bounds.

    Such a one is also noted in the device's fault cell, as (site, the integer, the greatest allowed).
    """

    name = "check"
    cost = 4

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        integers, least, greatest, site = operands
        out[...] = integers
        bad = (out < least) | (out > greatest)
        if bad.any():
            op.result.device.fault_cell[:3] = site, out[bad][0], greatest
            out[bad] = 0


class Gather(Primitive):
    """(flat block, offsets), with an Addressing."""

    name = "gather"
    cost = 8

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        operands[0].take(op.parameter.positions(operands[1]), out=out, mode="clip")  # The other modes buffer `out`.


class Write(Primitive):
    """(values): puts them into an existing buffer, where they have the form of the operation's result.

    Like Scatter, it is only ever the root of a graph that is run at once.
    """

    name = "write"
    cost = 0

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        values = converted(operands[0], op.result.dtype)
        # NumPy looks for overlap, except between vectors that go the same way in different steps.
        if out.ndim == 1 and values.strides not in ((), out.strides) and numpy.may_share_memory(out, values):
            values = values.copy()
        out[...] = values


class Scatter(Primitive):
    """(values, offsets, mask): puts the chosen values into a flat block, the operation's result.

    The parameter is an Addressing, and None, "add" or "max" for how a value joins what is there. With None, a kernel
    leaves any one of the values that share a position; NumPy leaves the last.
    """

    name = "scatter"

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        addressing, combine = op.parameter
        values, positions, mask = (
            converted(operands[0], op.result.dtype),
            addressing.positions(operands[1]),
            operands[2],
        )
        values = numpy.broadcast_to(values, positions.shape)
        if not mask.all():
            mask = numpy.broadcast_to(mask, positions.shape)
            values, positions = values[mask], positions[mask]
        if combine is None:
            out[positions.ravel()] = values.ravel()
        else:
            (numpy.add if combine == "add" else numpy.maximum).at(out, positions.ravel(), values.ravel())


IOTA, CHECK, GATHER, WRITE, SCATTER = Iota(), Check(), Gather(), Write(), Scatter()
