"""The product of a sparse matrix and a dense one."""

from typing import Any

import numpy

from frit._primitives.library import Opaque
from frit._primitives.node import Array, Operation
from frit._runtime.device import Routine


class SparseProduct(Opaque):
    """(entries, columns, starts, dense), all contiguous: compressed rows of real floats, with int32 positions."""

    name = "sparse_product"

    def routine(self, op: Operation) -> Routine:
        from frit._kernels.sparse import sparse_product_routine  # The tile language is slow to import.

        result, (depth, width) = op.result, op.form(3).shape
        return sparse_product_routine(result.device, result.dtype, result.shape[0], depth, op.form(0).size, width)

    def work(self, op: Operation) -> int:
        return 2 * op.form(0).size * op.result.shape[1]

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        entries, columns, starts, dense = operands
        filled = numpy.flatnonzero(starts[1:] > starts[:-1])
        out[...] = 0
        if filled.size:
            terms = entries[: starts[-1], None] * dense[columns[: starts[-1]]]
            out[filled] = numpy.add.reduceat(terms, starts[filled])


SPARSE_PRODUCT = SparseProduct()
