"""Saves values so that no later change concerns their gradients, or raises PyTorch's "modified in place" error."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from frit._graph.value import Storage, Value
from frit._ops.autograd.tape import Saved, mode, switched, tape
from frit._ops.elementwise import copy

F = TypeVar("F", bound=Callable[..., Any])


def copied_if_lent(saved: Saved) -> Saved:
    """Only memory that foreign code can see is ever changed under the node that was saved."""
    if not saved.storage.is_lent():
        return saved
    with switched(False):
        return Saved(copy(saved.restored(Value)), saved.origin)


def _private(saved: Saved) -> Saved:
    if type(saved) is not Saved:  # A custom Function asked for it.
        return saved
    saved = copied_if_lent(saved)
    saved.storage, saved.version = Storage(saved.node, saved.storage.nbytes), 0
    return saved


def unchecked(function: F) -> F:
    """For a function that is composed otherwise than PyTorch's, and so saves tensors that a program may go on to
    change. Its gradient is that at the values which it was given. For a single tensor, there is `snapshot`.
    """

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        if not (tape.in_use and mode.enabled):
            return function(*args, **keywords)
        outer = mode.saver
        mode.saver = _private if outer in (None, _private) else lambda saved: outer(_private(saved))
        try:
            return function(*args, **keywords)
        finally:
            mode.saver = outer

    return cast(F, call)
