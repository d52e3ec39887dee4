"""The primitives of sorting. Only distinct 64-bit integers are ever sorted: a key above, and a position below."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._compiler.builder import Tile
from frit._primitives.elementwise import Elementwise
from frit._primitives.form import Form
from frit._primitives.library import Opaque
from frit._primitives.node import Array, Operation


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


def _at(address: int, form: Form) -> Array:
    return numpy.ndarray(form.shape, numpy.int64, memoryview((ctypes.c_char * form.nbytes).from_address(address)))


class Sort(Opaque):
    """(rows): contiguous rows of distinct int64. The result has the least of each in order, as many as it holds."""

    name = "sort"

    def routine(self, op: Operation) -> Callable[..., None]:
        rows, result = op.form(0), op.result
        if result.device.is_host:
            return lambda source, target: self.evaluate(op, [_at(source, rows)], _at(target, result))
        from frit._kernels.sorting import sort_routine  # The tile language is slow to import.

        return sort_routine(result.device, rows.size // rows.shape[-1], rows.shape[-1], result.shape[-1])

    def work(self, op: Operation) -> int:
        return op.form(0).size * op.form(0).shape[-1].bit_length()

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        rows, keep = operands[0], out.shape[-1]
        out[...] = rows if keep == rows.shape[-1] else numpy.partition(rows, keep - 1)[..., :keep]
        out.sort()


SORT = Sort()
