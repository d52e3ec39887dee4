"""Small functions of the `triton` module. Kernels may call the first two as well."""

from collections.abc import Callable
from typing import Any


def cdiv(x: Any, y: Any) -> Any:
    return (x + y - 1) // y


def next_power_of_2(n: Any) -> int:
    """The least power of two that is not below `n`, or 0 if `n` is not positive."""
    return 1 << (int(n) - 1).bit_length() if n > 0 else 0


def set_allocator(allocator: Callable[[int, int, int | None], Any]) -> None:
    """Triton calls it for the scratch memory of tensor descriptors. frit's need none, so it is never called."""
    if not callable(allocator):
        raise TypeError(f"set_allocator expected a function, got {type(allocator).__name__}")
