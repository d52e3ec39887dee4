"""Packs together what a mask chooses. The count is the result's shape, so these wait for it."""

import numpy

from frit import _dtypes as dtypes
from frit._graph.exchange import borrow, peek
from frit._graph.record import allocate
from frit._graph.value import V, Value, view
from frit._ops import library
from frit._ops.elementwise import common_device
from frit._ops.reduce import scan
from frit._ops.views import in_c_order
from frit._primitives.calls.counting import COUNT_CHOSEN, PACK, SPAN
from frit._primitives.form import form_of
from frit._runtime.device import lock


def _packed(cls: type[V], mask: Value, *values: Value) -> V:
    device, size = mask._form.device, mask._form.size
    dtype = values[0]._form.dtype if values else dtypes.int64
    if not size:
        return allocate(cls, form_of(device, dtype, (0,)))
    mask, spans = in_c_order(mask), -(-size // SPAN)
    ends = library.call(Value, COUNT_CHOSEN, (mask,), form_of(device, dtypes.int32, (spans,)))
    ends = scan("add", ends, 0, dtypes.int64)
    count = int(peek(view(ends, ends._form.viewed(()), spans - 1)))
    return library.call(cls, PACK, (mask, ends, *map(in_c_order, values)), form_of(device, dtype, (count,)))


def flat_nonzero(mask: V) -> V:
    """The positions, in C order, at which a boolean value is true."""
    if not mask._form.device.is_host:
        return _packed(mask._cls, mask)
    with lock:
        return borrow(mask._cls, numpy.flatnonzero(peek(mask)), mask._form.device, own=True)


def can_pack(value: Value) -> bool:
    return not value._form.device.is_host and value._form.dtype.itemsize <= 8


def pack(value: V, mask: Value) -> V:
    """The chosen elements of a value with the mask's shape, if `can_pack` it. No gradient follows them."""
    common_device((value._form, mask._form))
    return _packed(value._cls, mask, value)
