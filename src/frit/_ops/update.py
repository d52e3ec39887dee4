"""Writes that later operations can fuse with: in-place results and masked assignment."""

from typing import Any

from frit._graph.value import Value, covers_storage, is_writable, rename, view
from frit._ops.elementwise import assign, fitted, where
from frit._runtime.device import lock


def overwrite(target: Value, result: Value) -> None:
    """`assign`, for a fresh result. If it lies as the target does, and that is all of its storage, it takes over."""
    if result._form is target._form and result._node is not None:
        with lock:
            if is_writable(target) and covers_storage(target):
                rename(target, result._node)
                return
    assign(target, result)


def assign_where(target: Value, source: Any, mask: Value) -> None:
    """Assigns a Value or a number wherever the mask is true. Both broadcast to the target."""
    shape = target._form.shape
    if isinstance(source, Value) and source._form.shape != shape:
        source = view(source, fitted(source._form, shape))
    if mask._form.shape != shape:
        mask = view(mask, fitted(mask._form, shape))
    overwrite(target, where(mask, source, target, target._form.dtype))
