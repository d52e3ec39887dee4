"""The arguments that convolution, pooling and their like share."""

from collections.abc import Callable
from functools import lru_cache
from operator import index
from typing import Any

from frit._ops.elementwise import RULES_KEPT
from frit._ops.views import reshape
from frit._primitives.form import Form, Shape
from frit.torch._tensor import Tensor


def named(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """For one of a family of functions that differ in their number of axes."""
    function.__name__ = function.__qualname__ = name
    return function


def per_axis(given: Any, rank: int, function: str, argument: str) -> Shape:
    """An integer for each axis, from that many or from one for all."""
    try:
        numbers = tuple(map(index, given)) if isinstance(given, list | tuple) else (index(given),)
    except TypeError:
        raise TypeError(
            f"{function}(): argument {argument!r} must be an int or a tuple of ints, not {given!r}"
        ) from None
    if len(numbers) == rank:
        return numbers
    if len(numbers) != 1:
        raise RuntimeError(f"{function}: expected {argument} to be one integer or {rank} of them, got {list(numbers)}")
    return numbers * rank


def require_at_least(least: int, function: str, **arguments: Shape) -> None:
    for name, numbers in arguments.items():
        if min(numbers) < least:
            raise RuntimeError(f"{function}: expected {name} to be at least {least}, got {list(numbers)}")


def require_float(form: Form, function: str) -> None:
    if form.dtype.kind != "f":
        raise NotImplementedError(f"frit's {function} takes real floating-point tensors; got {form.dtype}")


def batched(images: Tensor, rank: int, function: str) -> Tensor:
    """With a batch axis. `rank` counts the axes of positions."""
    shape = images._form.shape
    if len(shape) == rank + 2:
        return images
    if len(shape) != rank + 1:
        raise RuntimeError(
            f"Expected {rank + 1}D (unbatched) or {rank + 2}D (batched) input to {function}, "
            f"but got input of size: {list(shape)}"
        )
    return reshape(images, (1, *shape))


def unbatched(result: Tensor) -> Tensor:
    """The only image of a new result, which is not to count as a view."""
    result = reshape(result, result._form.shape[1:])
    result._base = None
    return result


@lru_cache(RULES_KEPT)
def has_channels_last(form: Form) -> bool:
    """Whether results made from it should have too. Where both layouts would fit, they are contiguous."""
    rank = len(form.shape)
    if rank not in (4, 5) or form.contiguous or not form.strides[1]:
        return False
    least = 0
    for axis in (1, *range(rank - 1, 1, -1), 0):
        if form.strides[axis] < least:
            return False
        least = form.strides[axis] * form.shape[axis]
    return True
