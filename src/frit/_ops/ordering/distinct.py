"""Finds the distinct elements of a value, and which elements two values share."""

from functools import cached_property
from math import prod
from typing import Any

from frit import _dtypes as dtypes
from frit._graph.value import Value, alias
from frit._ops.access.along import take_slices
from frit._ops.access.compaction import flat_nonzero
from frit._ops.access.indexing import select
from frit._ops.access.positions import iota, scatter
from frit._ops.elementwise import copy, full
from frit._ops.fused import fused
from frit._ops.operand import Operand, as_class, operand
from frit._ops.ordering import sorting
from frit._ops.reduce import reduce, scan
from frit._ops.views import reshape

FEW_TO_COMPARE = 32


def _any_along_last(truths: Operand) -> Operand:
    return reduce("bitwise_or", truths, [len(truths.shape) - 1], dtypes.bool_)


@fused
def _starts_a_run(rows: Operand, joins_nans: bool) -> Operand:
    turns = iota(Operand, rows.shape[0], rows.device)
    before = take_slices(rows, 0, (turns - 1).call("maximum", 0))
    changes = rows.differs(before) & before.equals(before) if joins_nans else rows.differs(before)
    return (_any_along_last(changes) if len(rows.shape) > 1 else changes) | turns.equals(0)


class Runs:
    """The runs of equal slices along a value's first axis. Most attributes wait for their number.

    `order` has the positions that the slices had before they were sorted, if that matters. With `joins_nans`, all NaNs
    of a sorted vector are one run.
    """

    def __init__(self, slices: Value, order: Value | None = None, joins_nans: bool = False) -> None:
        (self._length, *others), self._cls = slices._form.shape, slices._cls
        self._slices, self._order = slices, order
        rows = reshape(slices, (self._length, prod(others))) if others else slices
        self._is_start = _starts_a_run(alias(self._cls, rows), joins_nans)

    @cached_property
    def _starts(self) -> Any:
        return flat_nonzero(self._is_start)

    def values(self) -> Any:
        if "_starts" in self.__dict__:
            return take_slices(self._slices, 0, self._starts)
        return select(self._slices, [self._is_start])

    def firsts(self) -> Any:
        """Where the first slice of each run was."""
        return copy(self._starts) if self._order is None else take_slices(self._order, 0, self._starts)

    def inverse(self) -> Any:
        """The number of the run that each slice is in."""
        numbers = as_class(self._cls, operand(scan("add", self._is_start, 0, dtypes.int64)) - 1)
        if self._order is None:
            return numbers
        inverse = full(self._cls, numbers._form, 0)
        scatter(inverse, [(0, self._order)], 0, numbers, trusted=True, distinct=True)
        return inverse

    def counts(self) -> Any:
        return _gaps(self._starts, full(Value, self._starts._form.viewed(()), self._length))


@fused
def _gaps(starts: Operand, end: Operand) -> Operand:
    following = iota(Operand, starts.shape[0], starts.device) + 1
    is_inside = following < starts.shape[0]
    return is_inside.where(take_slices(starts, 0, is_inside.where(following, 0)), end) - starts


def sorted_runs(slices: Value, needs_order: bool, joins_nans: bool = False) -> Runs:
    count, *others = slices._form.shape
    if others:
        order = sorting.row_order(reshape(slices, (count, prod(others))))
        return Runs(take_slices(slices, 0, order), order)
    ordered, places = sorting.sort_with_order(slices) if needs_order else (sorting.sort(slices), None)
    return Runs(ordered, places, joins_nans)


def look_up(row: Value, wanted: Value) -> tuple[Operand, Operand]:
    """Whether each wanted number is in a sorted row of its dtype, which is not empty, and if so where."""
    places = operand(sorting.insertion_points(row, wanted)).call("minimum", row._form.size - 1)
    return take_slices(alias(Operand, row), 0, places).equals(wanted), places


def is_among(wanted: Value, known: Value) -> Operand:
    """They have one dtype. No NaN is ever found."""
    row = alias(Operand, known).reshape((known._form.size,))
    if known._form.size > FEW_TO_COMPARE:
        return look_up(sorting.sort(row), wanted)[0]
    return _any_along_last(alias(Operand, wanted).reshape((*wanted._form.shape, 1)).equals(row))
