"""The primitives that count elements into bins, and pack together those that a mask chooses."""

from typing import Any

import numpy

from frit._primitives.calls.dense import Dense
from frit._primitives.node import Array, Operation
from frit._runtime.device import Routine

SPAN = 512


class Tally(Dense):
    """(bins[, weights]): how often each bin of the result is named, or the sum of the weights sent to it."""

    name = "tally"

    def kernels(self, op: Operation) -> Routine:
        from frit._kernels.histogram import tally_routine

        bins, weights = op.form(0), op.result.dtype if len(op.operands) > 1 else None
        return tally_routine(bins.device, bins.dtype, bins.size, op.result.size, weights)

    def work(self, op: Operation) -> int:
        return op.form(0).size

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        bins, weights = operands[0].astype(numpy.intp, copy=False), operands[1] if len(operands) > 1 else None
        out[...] = numpy.bincount(bins, weights, out.size)


class CountChosen(Dense):
    """(mask): how many are true in each SPAN elements. Only a GPU has it."""

    name = "count_chosen"

    def kernels(self, op: Operation) -> Routine:
        from frit._kernels.compaction import counting_routine

        return counting_routine(op.result.device, op.form(0).size, SPAN)


class Pack(Dense):
    """(mask, the running sums of those counts[, values]): the chosen values, or else their positions."""

    name = "pack"

    def kernels(self, op: Operation) -> Routine:
        from frit._kernels.compaction import packing_routine

        itemsize = op.result.dtype.itemsize if len(op.operands) > 2 else None
        return packing_routine(op.result.device, op.form(0).size, SPAN, itemsize)


TALLY, COUNT_CHOSEN, PACK = Tally(), CountChosen(), Pack()
