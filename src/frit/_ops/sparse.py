"""Products with a matrix in compressed rows: its entries, their columns, and where each row starts among them."""

from typing import Any

from frit import _dtypes as dtypes
from frit._graph.value import V, Value
from frit._ops import library
from frit._ops.access.positions import gather, iota, scatter
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import assign, cast, copy, full
from frit._ops.operand import Operand, as_class, operand
from frit._ops.ordering.sorting import search
from frit._ops.parts import parts
from frit._primitives.calls.sparse import SPARSE_PRODUCT


def rows_of(starts: V, count: int) -> V:
    """The row of each of the entries."""
    places = iota(Operand, count, starts._form.device).to(starts._form.dtype)
    return as_class(starts._cls, (search(starts, places, right=True) - 1).to(starts._form.dtype))


def _plain(value: Value) -> Value:
    return value if value._form.contiguous else copy(value, None, range(len(value._form.shape)))


@differentiable
def _real_product(entries: Value, columns: Value, starts: Value, dense: Value) -> Value:
    form = dense._form.viewed((starts._form.size - 1, dense._form.shape[1]))
    if not (entries._form.size and dense._form.size and form.size):
        return full(dense._cls, form, 0)
    return library.call(dense._cls, SPARSE_PRODUCT, list(map(_plain, (entries, columns, starts, dense))), form)


@_real_product.gradient("entries")
def _(gradient: Operand, columns: Operand, starts: Operand, dense: Operand) -> Operand:
    rows = rows_of(starts, columns.shape[0])
    return (gather(gradient, [(0, rows)], 0) * gather(dense, [(0, columns)], 0)).sum([1])


@_real_product.gradient("dense")
def _(gradient: Operand, entries: Operand, columns: Operand, starts: Operand, dense_form: Any) -> Operand:
    return transposed_product(entries, columns, starts, gradient, dense_form.shape[0])


def product(entries: Value, columns: Value, starts: Value, dense: V) -> V:
    """The entries and the dense matrix have one dtype, of at least 32 bits, and the positions are int32."""
    if dense._form.dtype.kind != "c":
        return _real_product(entries, columns, starts, dense)
    (rr, ri), (ir, ii) = (
        [operand(_real_product(left, columns, starts, right)) for right in parts(dense)] for left in parts(entries)
    )
    result = (rr - ii).to(dense._form.dtype)
    assign(parts(result)[1], ri + ir)
    return as_class(dense._cls, result)


def transposed_product(entries: Value, columns: Value, starts: Value, dense: V, width: int) -> V:
    """The same for the transpose of a matrix with `width` columns. A GPU adds its terms in no fixed order."""
    count = entries._form.size
    terms = operand(entries).reshape((count, 1)) * gather(dense, [(0, rows_of(starts, count))], 0)
    total = full(dense._cls, dense._form.viewed((width, dense._form.shape[1])), 0)
    scatter(total, [(0, cast(columns, dtypes.int64))], 0, terms, accumulate=True)
    return total
