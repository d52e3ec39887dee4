"""Writes that later operations can fuse with: in-place results and masked assignment."""

from typing import Any

from frit._graph.value import Value, view
from frit._ops.elementwise import assign, fitted, where


def take_over(target: Value, result: Value) -> bool:
    """Gives the target a fresh result's node, if the two lie alike and the target is all of its storage."""
    form, node = target._form, result._node
    if result._form is not form or node is None:
        return False
    if target._node is not None:
        target._node = node
        return True
    storage = target._storage
    if storage.nbytes != form.nbytes or not target._writable or storage.is_lent():
        return False
    storage.node = node
    return True


def overwrite(target: Value, source: Any) -> None:
    """`assign`, with a shortcut for a source that nothing else refers to."""
    if not (isinstance(source, Value) and take_over(target, source)):
        assign(target, source)


def assign_where(target: Value, source: Any, mask: Value) -> None:
    """Assigns a Value or a number wherever the mask is true. Both broadcast to the target."""
    shape = target._form.shape
    if isinstance(source, Value) and source._form.shape != shape:
        source = view(source, fitted(source._form, shape))
    if mask._form.shape != shape:
        mask = view(mask, fitted(mask._form, shape))
    overwrite(target, where(mask, source, target, target._form.dtype))
