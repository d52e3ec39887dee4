"""The primitives of sorting and searching."""

from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._compiler.builder import Tile
from frit._primitives.calls.dense import Dense
from frit._primitives.elementwise import Elementwise
from frit._primitives.node import Array, Operation
from frit._runtime.device import Routine


def _key_formula(number: Tile) -> Tile:
    integer = dtypes.integer("i", number.dtype.itemsize)
    bits, greatest = number.bitcast(integer), integer.limits[1]
    magnitude = bits & greatest
    return number.eq(number).where((bits < 0).where(-magnitude, magnitude), greatest)


def _key(number: Any, out: Array, casting: Any) -> None:
    bits = number.view(f"i{number.dtype.itemsize}")
    greatest = numpy.iinfo(bits.dtype).max
    magnitude = bits & greatest
    out[...] = numpy.where(number == number, numpy.where(bits < 0, -magnitude, magnitude), greatest)


# A float as an integer of its width, in the same order. The zeros are equal, and so are all NaNs, which come last.
FLOAT_KEY = Elementwise("float_key", _key_formula, _key, 2)


class Least(Dense):
    """(rows): rows of distinct int64. The result has the least of each in order, as many as it holds."""

    name = "sort"

    def kernels(self, op: Operation) -> Routine:
        from frit._kernels.sorting import sort_routine

        rows, result = op.form(0), op.result
        return sort_routine(result.device, rows.size // rows.shape[-1], rows.shape[-1], result.shape[-1])

    def work(self, op: Operation) -> int:
        return op.form(0).size * op.form(0).shape[-1].bit_length()

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        rows, keep = operands[0], out.shape[-1]
        out[...] = rows if keep == rows.shape[-1] else numpy.partition(rows, keep - 1)[..., :keep]
        out.sort()


class Sort(Least):
    """(rows): a stable sort of real numbers.

    The parameter says whether it descends, and at which bytes of the result the sorted numbers and their positions
    start; None for what is not wanted. The CPU is only ever asked for the numbers, ascending.
    """

    def kernels(self, op: Operation) -> Routine:
        from frit._kernels.radix_sort import radix_routine

        rows = op.form(0)
        return radix_routine(rows.device, rows.dtype, rows.size // rows.shape[-1], rows.shape[-1], *op.parameter)

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        out[...] = operands[0]
        out.sort()


class Search(Dense):
    """(sorted row, wanted): NumPy's `searchsorted`, for one dtype. The parameter is true for the right side."""

    name = "search"

    def kernels(self, op: Operation) -> Routine:
        from frit._kernels.search import search_routine

        row = op.form(0)
        return search_routine(row.device, row.dtype, row.size, op.result.size, op.parameter)

    def work(self, op: Operation) -> int:
        return op.result.size * op.form(0).size.bit_length()

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        out[...] = numpy.searchsorted(operands[0], operands[1], "right" if op.parameter else "left")


LEAST, SORT, SEARCH = Least(), Sort(), Search()
