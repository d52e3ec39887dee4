"""`fuse` and `memoize`."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any
from weakref import WeakSet

_memoized: WeakSet[Any] = WeakSet()


def fuse(function: Callable[..., Any] | None = None, /, kernel_name: str | None = None) -> Any:
    """frit fuses every function, so this one runs as it is written, and its kernels keep frit's names."""
    if function is None:
        return partial(fuse, kernel_name=kernel_name)
    if not callable(function):
        raise TypeError(f"expected a function to fuse, got {type(function).__name__}")
    return function


def memoize(for_each_device: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A process has one device."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        results: dict[Any, Any] = {}

        @wraps(function)
        def remembering(*args: Any, **kwargs: Any) -> Any:
            key = args, frozenset(kwargs.items())
            if key not in results:
                results[key] = function(*args, **kwargs)
            return results[key]

        vars(remembering)["_results"] = results
        _memoized.add(remembering)
        return remembering

    return decorate


def clear_memo() -> None:
    for function in _memoized:
        function._results.clear()
