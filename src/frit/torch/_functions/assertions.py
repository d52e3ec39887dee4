"""The assertions that models use in place of Python's, so that a tracer can follow them."""

from collections.abc import Callable
from typing import Any

from frit.torch._registry import function


@function()
def _assert(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)


@function()
def _check(cond: bool, message: Callable[[], Any] | None = None) -> None:
    if not isinstance(cond, bool):
        raise TypeError(f"expected a bool as the condition, got {type(cond).__name__}")
    if not cond:
        raise RuntimeError("a condition that should be true is false" if message is None else message())
