"""The gradients of a layer or RMS norm as one call. Fusion would read its inputs twice: by rows, and by columns."""

from collections.abc import Callable
from typing import NamedTuple

from frit._primitives.library import Opaque
from frit._primitives.node import Operation


class Split(NamedTuple):
    """How the work is shared out. Each program leaves a row of sums."""

    programs: int
    columns: int  # of a tile
    warps: int
    resident: int  # programs on a processor at once
    shift: int  # the byte of the result at which the sums start


class RowNormGradients(Opaque):
    """(gradient, x, weight, inverse deviation[, mean]), all contiguous, on a GPU. The parameter is a Split.

    The result is a block with x's gradient, the sums for the weight's, and, if there is a mean, those for the bias's.
    """

    name = "row_norm_gradients"

    def routine(self, op: Operation) -> Callable[..., None]:
        from frit._kernels.row_norms import row_norm_routine  # The tile language is slow to import.

        elements = [op.form(place).dtype for place in range(len(op.operands))]
        return row_norm_routine(
            op.result.device, elements, op.form(1).size // op.form(2).size, op.form(2).size, op.parameter
        )

    def work(self, op: Operation) -> int:
        return 12 * op.form(1).size


ROW_NORM_GRADIENTS = RowNormGradients()
