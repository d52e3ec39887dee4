"""The windows of some images as the columns of a matrix, and the sum that puts such columns back.

Each is the other's gradient. Both only gather, so neither needs atomics.
"""

from math import prod
from typing import Any

from frit._kernels.sliding import Slide, extents_of, windows_of
from frit._ops.access.positions import gather, iota
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import copy
from frit._ops.fused import fused
from frit._ops.nn.channels import along_axis
from frit._ops.operand import Operand


def _counting(count: int, axis: int, rank: int, like: Operand) -> Operand:
    return along_axis(iota(Operand, count, like.device), axis, rank)


@differentiable
@fused
def unfold(images: Operand, axes: tuple[Slide, ...]) -> Operand:
    """From (batch, channel, *positions) to (batch, channel and tap, window)."""
    rank, picks = len(axes), []
    inside: Any = True
    for place, axis in enumerate(axes):
        tap, window = _counting(axis.taps, place, 2 * rank, images), _counting(axis.windows, place, rank, images)
        position = window * axis.stride + (tap * axis.dilation - axis.padding)
        exists = (position >= 0) & (position < axis.extent)
        picks.append((2 + place, exists.where(position, 0)))
        inside = exists & inside
    patches = gather(images, picks, 2, trusted=True)
    patches = copy(inside.where(patches, False), images.dtype, range(2 + 2 * rank))
    batch, channels = images.shape[:2]
    return patches.reshape((batch, channels * prod(axis.taps for axis in axes), prod(windows_of(axes))))


@differentiable
@fused
def fold(patches: Operand, axes: tuple[Slide, ...]) -> Operand:
    rank, taps, picks = len(axes), [axis.taps for axis in axes], []
    inside: Any = True
    for place, axis in enumerate(axes):
        # The windows that may hold a position, counted back from the last that starts no later.
        reach = _counting(axis.extent, place, 2 * rank, patches) + axis.padding
        window = reach // axis.stride - _counting(-(-axis.span // axis.stride), place, rank, patches)
        within = reach - window * axis.stride
        exists = (window >= 0) & (window < axis.windows) & (within < axis.span) & (within % axis.dilation).equals(0)
        picks += [(2 + place, exists.where(within // axis.dilation, 0)), (2 + rank + place, exists.where(window, 0))]
        inside = exists & inside
    batch, channels = patches.shape[0], patches.shape[1] // prod(taps)
    terms = gather(patches.reshape((batch, channels, *taps, *windows_of(axes))), picks, 2, trusted=True)
    total = inside.where(terms, False).sum(range(2 + rank, 2 + 2 * rank))
    return copy(total, patches.dtype, range(2 + rank)).reshape((batch, channels, *extents_of(axes)))


@unfold.gradient("images")
def _(gradient: Operand, axes: tuple[Slide, ...]) -> Any:
    return fold(gradient, axes)


@fold.gradient("patches")
def _(gradient: Operand, axes: tuple[Slide, ...]) -> Any:
    return unfold(gradient, axes)
