"""Accesses to computed data on the CPU that bypass the graph: recording them would cost more than doing them."""

from collections.abc import Callable, Set
from sys import getrefcount
from typing import Any

import numpy

from frit._config import settings
from frit._graph.evaluate import buffer_of, is_computed
from frit._graph.exchange import peek
from frit._graph.faults import raise_faults
from frit._graph.value import Value, locate
from frit._graph.write import ONLY_THE_STORAGE, own_buffer, require_writable
from frit._memo import Memo
from frit._ops.autograd.tape import is_tracked, tape
from frit._primitives.node import Array, host_array
from frit._runtime.device import lock

Write = Callable[[Any, Any, Any], None]

INTEGERS = frozenset({int, *(numpy.dtype(code).type for code in "bhilqBHILQ")})
are_integers = INTEGERS.issuperset
_ARRAYS_KEPT = 64  # for each node: a loop over `a[i][j]` goes through one for each row
_HANDY_ELEMENTS = 1 << 14  # NumPy gets through this many in about the time that one evaluation takes to start.


def at_hand(value: Value) -> Array | None:
    """The elements, if reading them neither waits nor computes. They are not to be kept."""
    return peek(value) if value._form.device.is_host and is_computed(value) else None


def is_handy(value: Value) -> bool:
    """Whether work on it that cannot be put off is best left to NumPy. NumPy rounds half types too often."""
    form = value._form
    is_small = form.size <= _HANDY_ELEMENTS and form.device.is_host and not form.dtype.is_half
    return is_small and settings.jit == "auto" and is_computed(value) and not (tape.in_use and is_tracked(value))


def _remember_array(value: Value) -> Array:
    """The elements of a computed value. The caller holds the lock."""
    node, offset = locate(value)
    assert node.buffer is not None
    if not hasattr(node, "arrays"):
        node.arrays = Memo(_ARRAYS_KEPT)
    return node.arrays.keep((value._form, offset), host_array(node.buffer, value._form, offset))


def element(value: Value, position: Any) -> Any:
    """The NumPy scalar at an integer position of a value on the CPU. Loops do this, so it spares every call it can."""
    form, node = value._form, value._node
    try:
        array = (node := value._storage.node).arrays[form, value._offset] if node is None else node.arrays[form, 0]
    except (AttributeError, KeyError):
        pass
    else:
        if not form.device.fault_cell[0]:
            return array[position]
    del node
    with lock:
        buffer_of(value)
        raise_faults(form.device)
        return _remember_array(value)[position]


def with_element_writes(write: Write, numbers: Set[type]) -> Write:
    """A `__setitem__` that itself puts a number at integer positions on the CPU, and leaves the rest to `write`."""

    def __setitem__(self: Value, key: Any, source: Any) -> None:
        if (
            type(source) in numbers
            and (type(key) in INTEGERS or (type(key) is tuple and are_integers(map(type, key))))
            and not (tape.in_use and is_tracked(self))
        ):
            with lock:
                try:
                    storage = self._storage
                    array = storage.node.arrays[self._form, self._offset]
                except (AttributeError, KeyError):
                    array = None
                if array is None or getrefcount(storage.node) > ONLY_THE_STORAGE or not self._writable:
                    array = _array_to_write(self, len(key) if type(key) is tuple else 1)
                if array is not None:
                    array[key] = source
                    return
        write(self, key, source)

    return __setitem__


def _array_to_write(value: Value, indices: int) -> Array | None:
    """None unless that many indices pick one element of a value on the CPU. The caller holds the lock."""
    if indices != len(value._form.shape) or not value._form.device.is_host:
        return None
    require_writable(value)
    own_buffer(value)
    return _remember_array(value)
