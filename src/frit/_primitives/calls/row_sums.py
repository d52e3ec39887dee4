"""A scatter into zeros, as a node. Unlike a write it can wait, so a backward pass that ends in one stays one graph."""

from collections.abc import Callable
from typing import Any

import numpy

from frit._primitives.elementwise import converted
from frit._primitives.library import Opaque
from frit._primitives.node import Array, Operation


class RowSums(Opaque):
    """(rows, indices), both contiguous: a table in which each row is the sum of those that have its index."""

    name = "row_sums"

    def routine(self, op: Operation) -> Callable[..., None]:
        from frit._kernels.row_sums import row_sums_routine  # The tile language is slow to import.

        table, (height, width) = op.result, op.result.shape
        return row_sums_routine(table.device, op.form(1).size, height, width, op.form(0).dtype, table.dtype)

    def work(self, op: Operation) -> int:
        return op.form(0).size + op.result.size

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        width = out.shape[1]
        places = operands[1].reshape(-1, 1) * width + numpy.arange(width)
        out[...] = 0
        numpy.add.at(out.reshape(-1), places.ravel(), converted(operands[0], op.result.dtype).ravel())


ROW_SUMS = RowSums()
