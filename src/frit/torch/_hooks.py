"""Tables of hooks, and the handles that take a hook out again."""

from collections.abc import Iterable
from itertools import count
from typing import Any, Self

_keys = count()


class RemovableHandle:
    def __init__(self, hooks_dict: dict[int, Any], *, extra_dict: Any = None) -> None:
        extras = [] if extra_dict is None else extra_dict if isinstance(extra_dict, list) else [extra_dict]
        self._tables = [hooks_dict, *extras]
        self.id = next(key for key in _keys if key not in hooks_dict)  # An unpickled table has keys of its own.

    def remove(self) -> None:
        for table in self._tables:
            table.pop(self.id, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self.remove()


def add_hook(hooks: Any, hook: Any, prepend: bool = False, options: Iterable[tuple[Any, bool]] = ()) -> RemovableHandle:
    """Each option is a table in which the hook's key is entered too, and whether this hook has that option."""
    chosen = [table for table, wanted in options if wanted]
    handle = RemovableHandle(hooks, extra_dict=chosen)
    hooks[handle.id] = hook
    for table in chosen:
        table[handle.id] = True
    if prepend:
        hooks.move_to_end(handle.id, last=False)
    return handle
