"""Looking up rows of a table. The indices have been checked."""

from frit import _dtypes as dtypes
from frit._graph.value import Value
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import full
from frit._ops.fused import fused
from frit._ops.nn.rounding import in_c_order
from frit._ops.norms import vector_norm
from frit._ops.operand import Operand
from frit._ops.positions import gather, iota, scatter
from frit._ops.reduce import scan
from frit._ops.scatter_folds import scatter_fold
from frit._ops.slicing import along
from frit._primitives.form import Form, form_of


def occurrences(indices: Value, count: int) -> Operand:
    """How often each number below `count` is among the indices."""
    counts = full(Operand, form_of(indices._form.device, dtypes.int32, (count,)), 0)
    scatter(counts, [(0, indices)], 0, 1, trusted=True, accumulate=True)
    return counts


def summed_into_rows(rows: Operand, indices: Value, form: Form) -> Operand:
    """A table of that shape, in the working type, with each row added at its index."""
    total = full(Operand, form_of(form.device, form.dtype.working, form.shape), 0)
    scatter(total, [(0, indices)], 0, rows, trusted=True, accumulate=True)
    return total


@differentiable
@fused
def embedding(table: Operand, indices: Operand, frozen: int | None, by_frequency: bool) -> Operand:
    """The row `frozen` gets no gradient. With `by_frequency`, a row gets the mean of its uses' and not the sum."""
    return in_c_order(gather(table, [(0, indices)], 0, trusted=True), table.dtype)


@embedding.gradient("table")
def _(gradient: Operand, table_form: Form, indices: Operand, frozen: int | None, by_frequency: bool) -> Operand:
    if frozen is not None:
        gradient = indices.equals(frozen).reshape((*indices.shape, 1)).where(0, gradient)
    if by_frequency:
        counts = gather(occurrences(indices, table_form.shape[0]), [(0, indices)], 0, trusted=True)
        gradient = gradient / counts.reshape((*indices.shape, 1))
    return summed_into_rows(gradient, indices, table_form)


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
