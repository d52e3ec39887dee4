"""Padding with a constant, and cropping."""

from typing import Any

from frit._graph.value import V, Value
from frit._ops.access.along import coordinates
from frit._ops.access.positions import gather
from frit._ops.access.slicing import sliced
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import assign, copy, full, laid_out, where
from frit._ops.fused import fused
from frit._ops.nn.channels import channels_last_order
from frit._ops.nn.rounding import as_images
from frit._ops.operand import Operand
from frit._primitives.form import Shape

Margins = tuple[tuple[int, int], ...]  # before and after, for each axis; a negative one crops


def _cropped(x: V, margins: Margins) -> V:
    """The view that the negative margins leave."""
    ends = zip(x._form.shape, margins)
    return sliced(x, [slice(max(-before, 0), extent + min(after, 0)) for extent, (before, after) in ends])


def _opposite(margins: Margins) -> Margins:
    return tuple((-before, -after) for before, after in margins)


@fused
def _gathered(x: Operand, margins: Margins, shape: Shape, value: Any, channels_last: bool) -> Operand:
    changed = [axis for axis, pair in enumerate(margins) if any(pair)]
    first, end = changed[0], changed[-1] + 1
    picks = []
    inside: Any = True
    for axis in range(first, end):
        sources = coordinates(shape[:end], axis, x.device) - margins[axis][0]
        exists = (sources >= 0) & (sources < x.shape[axis])
        picks.append((axis, exists.where(sources, 0)))
        inside = exists & inside
    inside = inside.reshape((*inside.shape, *[1] * (len(shape) - end)))
    return as_images(where(inside, gather(x, picks, first, trusted=True), value, x.dtype), x.dtype, channels_last)


@differentiable
def padded(x: Value, margins: Margins, value: Any, channels_last: bool) -> Any:
    """On a GPU it is a gather, which fuses into what uses it. A CPU copies rows far faster than it gathers."""
    form = x._form
    if all(max(pair) <= 0 for pair in margins):
        return copy(_cropped(x, margins))
    shape = tuple(extent + sum(pair) for extent, pair in zip(form.shape, margins))
    if form.size and not form.device.is_host:
        return _gathered(x, margins, shape, value, channels_last)
    order = channels_last_order(len(shape)) if channels_last else range(len(shape))
    result = full(x._cls, laid_out(form.device, form.dtype, shape, order), value)
    assign(_cropped(result, _opposite(margins)), _cropped(x, margins))
    return result


@padded.gradient("x")
def _(gradient: Operand, margins: Margins, channels_last: bool) -> Any:
    return padded(gradient, _opposite(margins), 0, channels_last)
