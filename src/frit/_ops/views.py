"""Operations that give another view of the same storage."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import prod
from typing import Any

from frit._graph.value import V, view
from frit._ops.elementwise import RULES_KEPT, broadcast_shapes, copy, spelled
from frit._primitives.form import Form, Shape, contiguous_strides


def restrided(value: V, function: Callable[..., tuple[Form, int]], *arguments: Any, writable: bool = True) -> V:
    """The view whose form and shift `function(form, *arguments)` gives. It must serve any strides."""
    form = value._form
    result = view(value, *function(form, *arguments), writable)
    if result._origin is not None and form.overlaps:  # Addresses cannot tell which element a gradient belongs to.
        plain = form.viewed(form.shape)
        result._origin = value._origin.viewed(plain, *function(plain, *arguments))
    return result


@lru_cache(RULES_KEPT)
def _permuted(form: Form, axes: tuple[int, ...]) -> tuple[Form, int]:
    return form.permuted(axes), 0


def permute(value: V, axes: Sequence[int]) -> V:
    return restrided(value, _permuted, tuple(axes))


@lru_cache(RULES_KEPT)
def _broadcast(form: Form, shape: Shape) -> tuple[Form, int]:
    if broadcast_shapes([form.shape, shape]) != shape:
        raise ValueError(f"cannot broadcast an array of shape {spelled(form.shape)} to shape {spelled(shape)}")
    return form.broadcast(shape), 0


def broadcast_to(value: V, shape: Shape) -> V:
    """Read-only, since its elements share memory."""
    return restrided(value, _broadcast, shape, writable=False)


def reshaped_form(form: Form, shape: Shape) -> Form | None:
    """The same elements in C order under a shape of the same size; None if no strides can say that."""
    if form.contiguous:
        return form.viewed(shape)
    runs: list[tuple[int, int]] = []  # (extent, stride) of each stretch of evenly spaced elements, innermost first
    for extent, stride in zip(form.shape[::-1], form.strides[::-1]):
        if extent == 1:
            continue
        if runs and stride == prod(runs[-1]):
            runs[-1] = (runs[-1][0] * extent, runs[-1][1])
        else:
            runs.append((extent, stride))
    strides = list(contiguous_strides(shape))
    left, step = runs.pop(0)
    for axis in reversed(range(len(shape))):
        if left == 1 and runs and shape[axis] != 1:
            left, step = runs.pop(0)
        if left % shape[axis]:
            return None
        strides[axis] = step
        left, step = left // shape[axis], step * shape[axis]
    return form.viewed(shape, tuple(strides))


@lru_cache(RULES_KEPT)
def _reshaped(form: Form, shape: Shape) -> tuple[Any, int]:
    return reshaped_form(form, shape), 0


def reshape(value: V, shape: Shape) -> V:
    """In C order, to a shape of the same size. It copies only if it must."""
    if _reshaped(value._form, shape)[0] is None:
        value = copy(value, order=range(len(value._form.shape)))
    return restrided(value, _reshaped, shape)


def in_c_order(value: V) -> V:
    return value if value._form.contiguous else copy(value, order=range(len(value._form.shape)))


def span(value: V) -> V:
    """The stretch of its storage that a value lies in, as one flat block."""
    form = value._form
    return view(value, form.viewed((form.high - form.low,)), form.low)
