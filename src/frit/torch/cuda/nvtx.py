"""Labels for NVIDIA's profilers. frit only counts their depth: a fused kernel belongs to no one range."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

__all__ = ["mark", "range", "range_pop", "range_push"]


class _Open(threading.local):
    depth = 0


_open = _Open()


def range_push(msg: str) -> int:
    _open.depth += 1
    return _open.depth - 1


def range_pop() -> int:
    """Negative when no range is open."""
    depth, _open.depth = _open.depth - 1, max(_open.depth - 1, 0)
    return depth


def mark(msg: str) -> None:
    pass


@contextmanager
def range(msg: str, *args: Any, **kwargs: Any) -> Iterator[None]:
    range_push(msg.format(*args, **kwargs))
    try:
        yield
    finally:
        range_pop()
