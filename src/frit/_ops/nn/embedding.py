"""Looking up rows of a table. The indices have been checked."""

from frit import _dtypes as dtypes
from frit._graph.value import Value
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import full
from frit._ops.fused import fused
from frit._ops.nn.distances import Order, length
from frit._ops.nn.rounding import in_c_order
from frit._ops.operand import Operand
from frit._ops.positions import gather, scatter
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


@fused
def shortened(rows: Operand, longest: float, order: Order) -> Operand:
    lengths = length(rows, order, (len(rows.shape) - 1,))
    return (lengths > longest).where(rows * (longest / (lengths + 1e-7)), rows).to(rows.dtype)
