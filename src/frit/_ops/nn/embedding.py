"""Looking up rows of a table. The indices have been checked."""

from typing import Any

from frit import _dtypes as dtypes
from frit._config import settings
from frit._graph.record import record
from frit._graph.value import Value
from frit._ops.access.positions import gather, iota, scatter
from frit._ops.access.scatter_folds import scatter_fold
from frit._ops.access.slicing import along
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import full
from frit._ops.fused import fused
from frit._ops.nn.rounding import in_c_order
from frit._ops.norms import vector_norm
from frit._ops.operand import Operand
from frit._ops.reduce import scan
from frit._primitives.calls.row_sums import ROW_SUMS
from frit._primitives.form import Form, form_of
from frit._primitives.node import operation_of


def occurrences(indices: Value, count: int) -> Operand:
    """How often each number below `count` is among the indices."""
    counts = full(Operand, form_of(indices._form.device, dtypes.int32, (count,)), 0)
    scatter(counts, [(0, indices)], 0, 1, trusted=True, accumulate=True)
    return counts


@differentiable
def _summed_into_rows(rows: Operand, indices: Operand, form: Form, ordered: bool) -> Operand:
    """A table of that shape, in the working type, with each row added at its index."""
    table = form_of(form.device, form.dtype.working, form.shape)
    if rows._form.size and form.dtype.kind == "f" and not ordered:
        operands = in_c_order(rows, rows.dtype), in_c_order(indices, dtypes.int64)
        return record(Operand, operation_of(ROW_SUMS, tuple(each._form for each in operands), table), operands)
    total = full(Operand, table, 0)
    scatter(total, [(0, indices)], 0, rows, trusted=True, accumulate=True)
    return total


@differentiable
@fused
def _looked_up(table: Operand, indices: Operand, frozen: int | None, by_frequency: bool, ordered: bool) -> Operand:
    return in_c_order(gather(table, [(0, indices)], 0, trusted=True), table.dtype)


@_looked_up.gradient("table")
def _(
    gradient: Operand, table_form: Form, indices: Operand, frozen: int | None, by_frequency: bool, ordered: bool
) -> Any:
    if frozen is not None:
        gradient = indices.equals(frozen).reshape((*indices.shape, 1)).where(0, gradient)
    if by_frequency:
        counts = gather(occurrences(indices, table_form.shape[0]), [(0, indices)], 0, trusted=True)
        gradient = gradient / counts.reshape((*indices.shape, 1))
    return _summed_into_rows(gradient, indices, table_form, ordered)


def embedding(table: Value, indices: Value, frozen: int | None, by_frequency: bool) -> Any:
    """The row `frozen` gets no gradient. With `by_frequency`, a row gets the mean of its uses' and not the sum."""
    # The setting goes on the tape, since a backward pass that is replayed would not read it again.
    return _looked_up(table, indices, frozen, by_frequency, settings.ordered_sums)


@_summed_into_rows.gradient("rows")
def _(gradient: Operand, indices: Operand) -> Any:
    return embedding(gradient, indices, None, False)


def shortened(rows: Operand, longest: float, order: float) -> Operand:
    lengths = vector_norm(rows.to(rows.dtype.working), order, (len(rows.shape) - 1,), True)
    return (lengths > longest).where(rows * (longest / (lengths + 1e-7)), rows).to(rows.dtype)


def bags_of(offsets: Operand, count: int) -> Operand:
    """For each of `count` places, the number of the last offset that is not beyond it. They are from 0 to `count`."""
    starts = occurrences(offsets, count + 1)
    return along(scan("add", starts, 0, dtypes.int64), 0, slice(count)) - 1


def bagged(rows: Operand, bags: Operand, count: int, fold: str) -> Operand:
    """The "sum", "mean" or "amax" of each bag's rows; zeros if it has none. A row whose bag is `count` is left out."""
    width = rows.shape[1]
    start = full(Operand, form_of(rows.device, rows.dtype.working, (count + 1, width)), 0)
    picks = [(0, bags.reshape((*bags.shape, 1))), (1, iota(Operand, width, rows.device))]
    return along(scatter_fold(start, picks, rows.to(start.dtype), fold, False), 0, slice(count))
