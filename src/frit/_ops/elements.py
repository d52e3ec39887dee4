"""Reads of computed data on the CPU that bypass the graph, because recording them would cost more than doing them."""

from typing import Any

import numpy

from frit._config import settings
from frit._graph.evaluate import is_computed
from frit._graph.exchange import peek
from frit._graph.value import Value
from frit._ops.autograd.tape import is_tracked, tape
from frit._primitives.node import Array
from frit._runtime.device import lock

_HANDY_ELEMENTS = 1 << 14  # NumPy gets through this many in about the time that one evaluation takes to start.


def at_hand(value: Value) -> Array | None:
    """The elements, if reading them neither waits nor computes. They are not to be kept."""
    return peek(value) if value._form.device.is_host and is_computed(value) else None


def is_handy(value: Value) -> bool:
    """Whether work on it that cannot be put off is best left to NumPy. NumPy rounds half types too often."""
    form = value._form
    is_small = form.size <= _HANDY_ELEMENTS and form.device.is_host and not form.dtype.is_half
    return is_small and settings.jit == "auto" and is_computed(value) and not (tape.in_use and is_tracked(value))


def element(value: Value, position: Any) -> Any:
    """The NumPy scalar at an integer position of a value on the CPU. Loops do this, so it spares every call it can."""
    form, node, offset = value._form, value._node, 0
    if node is None:
        node, offset = value._storage.node, value._offset
    buffer = node.buffer
    if buffer is None or not form.contiguous or form.device.fault_cell[0]:
        del node
        with lock:
            return peek(value)[position]
    dtype = form.dtype
    return numpy.ndarray(form.shape, dtype.numpy, buffer.host, offset * dtype.itemsize)[position]
