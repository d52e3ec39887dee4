"""Operations that give another view of the same storage."""

from collections.abc import Sequence
from math import prod

from frit._graph.value import V, view
from frit._ops.elementwise import broadcast_shapes, copy, spelled
from frit._primitives.form import Form, Shape, contiguous_strides


def permute(value: V, axes: Sequence[int]) -> V:
    return view(value, value._form.permuted(axes))


def broadcast_to(value: V, shape: Shape) -> V:
    """Read-only, since its elements share memory."""
    form = value._form
    if broadcast_shapes([form.shape, shape]) != shape:
        raise ValueError(f"cannot broadcast an array of shape {spelled(form.shape)} to shape {spelled(shape)}")
    return view(value, form.broadcast(shape), writable=False)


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


def reshape(value: V, shape: Shape) -> V:
    """In C order, to a shape of the same size. It copies only if it must."""
    form = reshaped_form(value._form, shape)
    if form is None:
        value = copy(value, order=range(len(value._form.shape)))
        form = value._form.viewed(shape)
    return view(value, form)


def span(value: V) -> V:
    """The stretch of its storage that a value lies in, as one flat block."""
    form = value._form
    return view(value, form.viewed((form.high - form.low,)), form.low)
