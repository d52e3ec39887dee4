"""Basic indexing: integers, slices, None and Ellipsis, which give views."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from frit._graph.value import V
from frit._ops.access.positions import out_of_bounds
from frit._ops.elementwise import RULES_KEPT
from frit._ops.views import restrided
from frit._primitives.form import Form, form_of

BASIC = frozenset({int, slice, type(None), type(Ellipsis)})


def too_many_indices(rank: int, used: int) -> IndexError:
    return IndexError(f"too many indices for array: array is {rank}-dimensional, but {used} were indexed")


def sliced_form(form: Form, key: Sequence[Any]) -> tuple[Form, int]:
    """The view's form and shift. The type of each item of the key is one of BASIC."""
    extents, steps = form.shape, form.strides
    ellipses = key.count(Ellipsis)
    used = len(key) - key.count(None) - ellipses
    if ellipses > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    if used > len(extents):
        raise too_many_indices(len(extents), used)
    shape: list[int] = []
    strides: list[int] = []
    axis = shift = 0
    for item in key:
        if type(item) is slice:
            start, stop, step = item.indices(extents[axis])
            shape.append(len(range(start, stop, step)))
            strides.append(steps[axis] * step if shape[-1] else steps[axis])
            shift += start * steps[axis]
            axis += 1
        elif type(item) is int:
            extent = extents[axis]
            if not -extent <= item < extent:
                raise out_of_bounds(item, extent - 1, axis)
            shift += item % extent * steps[axis]
            axis += 1
        elif item is None:
            shape.append(1)
            strides.append(0)
        else:
            end = axis + len(extents) - used
            shape += extents[axis:end]
            strides += steps[axis:end]
            axis = end
    return form_of(form.device, form.dtype, (*shape, *extents[axis:]), (*strides, *steps[axis:])), shift


@lru_cache(RULES_KEPT)
def row_form(form: Form) -> Form:
    return form.viewed(form.shape[1:], form.strides[1:])


def sliced(value: V, key: Sequence[Any]) -> V:
    return restrided(value, sliced_form, key)


def along(value: V, axis: int, item: Any) -> V:
    """Indexes one axis."""
    return sliced(value, (*(slice(None),) * axis, item))
