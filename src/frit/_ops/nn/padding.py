"""Padding with a constant. It is a gather, so it fuses into what uses it."""

from typing import Any

from frit._ops.along import coordinates
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import full, where
from frit._ops.fused import fused
from frit._ops.nn.rounding import as_images
from frit._ops.operand import Operand
from frit._ops.positions import gather

Margins = tuple[tuple[int, int], ...]  # before and after, for each axis; a negative one crops


@differentiable
@fused
def padded(x: Operand, margins: Margins, value: Any, channels_last: bool) -> Operand:
    shape = tuple(extent + sum(pair) for extent, pair in zip(x.shape, margins))
    if not x._form.size or 0 in shape:
        return full(Operand, x._form.viewed(shape), value)
    changed = [axis for axis, pair in enumerate(margins) if any(pair)]
    if not changed:
        return as_images(x, x.dtype, channels_last)
    first, end = changed[0], changed[-1] + 1
    picks = []
    inside: Any = True
    for axis in range(first, end):
        sources = coordinates(shape[:end], axis, x.device) - margins[axis][0]
        if max(margins[axis]) > 0:
            exists = (sources >= 0) & (sources < x.shape[axis])
            sources, inside = exists.where(sources, 0), exists & inside
        picks.append((axis, sources))
    result = gather(x, picks, first, trusted=True)
    if inside is not True:
        result = where(inside.reshape((*inside.shape, *[1] * (len(shape) - end))), result, value, x.dtype)
    return as_images(result, x.dtype, channels_last)


@padded.gradient("x")
def _(gradient: Operand, margins: Margins, channels_last: bool) -> Any:
    return padded(gradient, tuple((-before, -after) for before, after in margins), 0, channels_last)
