"""Writes that later operations can fuse with: in-place results and masked assignment."""

from typing import Any

from frit._graph.value import Value, covers_storage, is_writable, rename
from frit._ops.autograd.rules import track_write
from frit._ops.autograd.tape import tape
from frit._ops.elementwise import assign, fitted, where
from frit._ops.views import restrided
from frit._primitives.form import Form, Shape
from frit._runtime.device import lock


def overwrite(target: Value, result: Value) -> None:
    """`assign`, for a fresh result. If it lies as the target does, and that is all of its storage, it takes over."""
    if result._form is target._form and result._node is not None:
        with lock:
            if is_writable(target) and covers_storage(target):
                rename(target, result._node)
                if tape.in_use:
                    track_write(target, result)
                return
    assign(target, result)


def _fitted(form: Form, shape: Shape) -> tuple[Form, int]:
    return fitted(form, shape), 0


def assign_where(target: Value, source: Any, mask: Value) -> None:
    """Assigns a Value or a number wherever the mask is true. Both broadcast to the target."""
    shape = target._form.shape
    if isinstance(source, Value) and source._form.shape != shape:
        source = restrided(source, _fitted, shape)
    if mask._form.shape != shape:
        mask = restrided(mask, _fitted, shape)
    overwrite(target, where(mask, source, target, target._form.dtype))
