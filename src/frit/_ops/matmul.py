"""Matrix products: by the device's library, else by frit's own kernel on a GPU, else as a fused multiply and sum."""

from functools import lru_cache
from math import prod

from frit._dtypes import DType
from frit._graph.budget import budget
from frit._graph.record import record
from frit._graph.value import V, locate, view
from frit._ops.elementwise import RULES_KEPT, broadcast_shapes, cast, common_device, compute_in, copy, full
from frit._ops.reduce import reduce
from frit._ops.views import reshaped_form
from frit._primitives.form import Form, Shape, form_of
from frit._primitives.library import MATMUL
from frit._primitives.node import Operation, operation_of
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


def _for_library(value: V, batch: Shape) -> V:
    """The value, or a copy that a library can take."""
    for shape in (value._form.shape, (*batch, *value._form.shape[-2:])):
        if _library_form(value._form, batch) is None:
            value = copy(view(value, value._form.broadcast(shape)), order=range(len(shape)))
    return value


@lru_cache(RULES_KEPT)
def _library_call(left: Form, right: Form, dtype: DType) -> tuple[Operation, Form] | None:
    """The operation and the form of its result, if a library or frit's kernel can take these operands as they are."""
    (m, k), n, device = left.shape[-2:], right.shape[-1], common_device((left, right))
    batch = broadcast_shapes([left.shape[:-2], right.shape[:-2]])
    result = form_of(device, dtype, (*batch, m, n))
    # A product with a vector is bound by memory. On a GPU it is a reduction, which fuses with what is around it.
    if not (result.size and k and left.dtype is right.dtype is dtype) or (1 in (m, n) and not device.is_host):
        return None
    if batch and len(right.shape) == 2 and (tall := reshaped_form(left, (prod(batch) * m, k))):
        left, batch, m = tall, (), tall.shape[0]  # One tall product is faster than many short ones.
    a, b = _library_form(left, batch), _library_form(right, batch)
    if a is None or b is None:
        return None
    product = Product(dtype, prod(batch), m, n, k, Matrices(*a.strides), Matrices(*b.strides))
    has_kernel = dtype.kind == "f" and not device.is_host
    if not has_kernel and device.matmul(product) is None:
        return None
    return operation_of(MATMUL, (a, b), result.viewed((prod(batch), m, n)), product), result


def _by_reduction(left: V, right: V, dtype: DType) -> V:
    a, b = left._form, right._form
    rows = view(left, a.viewed((*a.shape, 1), (*a.strides, 0)))
    columns = view(right, b.viewed((*b.shape[:-2], 1, *b.shape[-2:]), (*b.strides[:-2], 0, *b.strides[-2:])))
    terms = compute_in(dtype.working, "multiply", rows, columns)
    total = reduce("add", terms, [len(terms._form.shape) - 2], dtype.working)
    return copy(total, dtype, range(len(total._form.shape)))


def matmul(left: V, right: V, dtype: DType) -> V:
    """Of values with at least two axes, whose inner extents agree. Leading axes broadcast. The result is in C order."""
    call = _library_call(left._form, right._form, dtype)
    if call is None:
        a, b = left._form, right._form
        batch = broadcast_shapes([a.shape[:-2], b.shape[:-2]])
        result = form_of(a.device, dtype, (*batch, a.shape[-2], b.shape[-1]))
        if not result.size or not a.size:
            return full(type(left), result, 0)
        left, right = cast(left, dtype), cast(right, dtype)
        plain = _for_library(left, batch), _for_library(right, batch)
        call = _library_call(plain[0]._form, plain[1]._form, dtype)
        if call is None:
            return _by_reduction(left, right, dtype)
        left, right = plain
        del plain
    value = record(type(left), call[0], (left, right), call[1])
    del left, right
    budget.note_library_call(locate(value)[0])
    return value
