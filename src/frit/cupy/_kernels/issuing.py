"""Orders a user's kernel among the lazy work around it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from frit._graph.evaluate import evaluate, is_computed
from frit._graph.sharing import in_step
from frit._graph.value import Value, locate
from frit._graph.write import own_buffer
from frit._runtime.device import lock
from frit.numpy._tracking import off_tape


@contextmanager
def issuing(read: Sequence[Value], written: Sequence[Value]) -> Iterator[None]:
    """Inside it the arrays are computed, their addresses hold, and nothing pending can see those that are written."""
    arrays = [off_tape(array, "a user's kernel") for array in (*read, *written)]
    with lock:
        if not all(map(is_computed, arrays)):
            evaluate(arrays)
        for array in written:
            own_buffer(array)
        with in_step(arrays):
            yield


def address_of(array: Value) -> int:
    node, offset = locate(array)
    assert node.buffer is not None
    return node.buffer.address + offset * array._form.dtype.itemsize


def texts_of(given: Any, what: str) -> tuple[str, ...]:
    if isinstance(given, str) or not all(isinstance(each, str) for each in given):
        raise TypeError(f"expected a tuple of strings for {what}, got {given!r}")
    return tuple(given)
