"""Values may be tuples of values, to any depth. These functions work on their leaves."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy

from frit._compiler.language.tensor import is_number, tensor, to_tensor
from frit._compiler.language.types import unwrapped


def tuple_of(kind: Any, items: Iterable[Any]) -> tuple[Any, ...]:
    return kind(*items) if hasattr(kind, "_fields") else tuple(items)


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple_of(type(value), [mapped(function, item) for item in value])
    return function(value)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def rebuilt(model: Any, new_leaves: Iterable[Any]) -> Any:
    remaining = iter(new_leaves)
    return mapped(lambda _: next(remaining), model)


def same_nesting(a: Any, b: Any) -> bool:
    return bool(mapped(lambda _: None, a) == mapped(lambda _: None, b))


def is_static(value: Any) -> bool:
    return not any(isinstance(leaf, tensor) for leaf in leaves(value))


def imported(value: Any) -> Any:
    """A Python object as kernels see it: without `constexpr` around it, and with tuples for lists."""
    value = unwrapped(value)
    if isinstance(value, tuple | list):
        return tuple_of(type(value), map(imported, value))
    return value.item() if isinstance(value, numpy.generic) else value


def materialised(value: Any) -> Any:
    """What a plain assignment or a `return` makes of a value: its numbers become tensors."""
    return mapped(lambda leaf: to_tensor(leaf) if is_number(leaf) else leaf, value)
