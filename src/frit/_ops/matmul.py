"""Matrix products: by the device's library where it has one for the dtype, else as a fused multiply and sum."""

from math import prod

from frit._dtypes import DType
from frit._graph.record import record
from frit._graph.value import V, Value, view
from frit._ops.elementwise import broadcast_shapes, cast, common_device, compute_in, copy, full
from frit._ops.reduce import reduce
from frit._ops.views import reshape, reshaped_form
from frit._primitives.form import Form, Shape, form_of
from frit._primitives.library import MATMUL
from frit._primitives.node import operation_of
from frit._runtime.device import Matrices, Product


def _library_form(form: Form, batch: Shape) -> Form | None:
    """The value as one stack of matrices, each contiguous along its rows or its columns; None if it is not."""
    rows, columns = form.shape[-2:]
    stack = reshaped_form(form.broadcast((*batch, rows, columns)), (prod(batch), rows, columns))
    if stack is None:
        return None
    between, down, across = stack.strides
    between = between if prod(batch) > 1 else 0
    if between < 0:
        return None
    if (columns == 1 or across == 1) and (rows == 1 or down >= columns):
        return stack.viewed(stack.shape, (between, down if rows > 1 else columns, 1))
    if (rows == 1 or down == 1) and (columns == 1 or across >= rows):
        return stack.viewed(stack.shape, (between, 1, across if columns > 1 else rows))
    return None


def _for_library(value: Value, batch: Shape) -> tuple[Value, Form]:
    for shape in (value._form.shape, (*batch, *value._form.shape[-2:])):
        form = _library_form(value._form, batch)
        if form is not None:
            return value, form
        value = copy(view(value, value._form.broadcast(shape)), order=range(len(shape)))
    form = _library_form(value._form, batch)
    assert form is not None
    return value, form


def _by_reduction(left: V, right: V, dtype: DType) -> V:
    a, b = left._form, right._form
    rows = view(left, a.viewed((*a.shape, 1), (*a.strides, 0)))
    columns = view(right, b.viewed((*b.shape[:-2], 1, *b.shape[-2:]), (*b.strides[:-2], 0, *b.strides[-2:])))
    terms = compute_in(dtype.working, "multiply", rows, columns)
    total = reduce("add", terms, [len(terms._form.shape) - 2], dtype.working)
    return copy(total, dtype, range(len(total._form.shape)))


def matmul(left: V, right: V, dtype: DType) -> V:
    """Of values with at least two axes, whose inner extents agree. Leading axes broadcast. The result is in C order."""
    device = common_device((left._form, right._form))
    (m, k), n = left._form.shape[-2:], right._form.shape[-1]
    batch = broadcast_shapes([left._form.shape[:-2], right._form.shape[:-2]])
    result = form_of(device, dtype, (*batch, m, n))
    if not result.size or not k:
        return full(type(left), result, 0)
    left, right = cast(left, dtype), cast(right, dtype)
    if batch and len(right._form.shape) == 2:  # One tall product is faster than many short ones.
        return reshape(matmul(reshape(left, (prod(batch) * m, k)), right, dtype), result.shape)
    if 1 in (m, n) and not device.is_host:  # Bound by memory, where a fused kernel beats the GPU's library.
        return _by_reduction(left, right, dtype)
    (a, a_form), (b, b_form) = _for_library(left, batch), _for_library(right, batch)
    product = Product(dtype, prod(batch), m, n, k, Matrices(*a_form.strides), Matrices(*b_form.strides))
    if device.matmul(product) is None:
        return _by_reduction(left, right, dtype)
    op = operation_of(MATMUL, (a_form, b_form), result.viewed((prod(batch), m, n)), product)
    return record(type(left), op, (a, b), result)
