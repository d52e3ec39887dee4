"""Lists, tuples and dicts inside one another."""

from collections.abc import Callable
from copy import copy
from typing import Any


def mapped(function: Callable[[Any], Any], nest: Any) -> Any:
    """A nest of the same containers, with the function's result in the place of everything else."""
    if isinstance(nest, dict):
        made = copy(nest)
        made.update((key, mapped(function, each)) for key, each in nest.items())
        return made
    if isinstance(nest, list | tuple):
        items = [mapped(function, each) for each in nest]
        return type(nest)(*items) if hasattr(nest, "_fields") else type(nest)(items)
    return function(nest)


def leaves(nest: Any) -> list[Any]:
    found: list[Any] = []
    mapped(lambda each: found.append(each) or each, nest)  # type: ignore[func-returns-value]
    return found
