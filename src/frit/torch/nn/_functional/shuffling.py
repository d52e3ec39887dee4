"""Moving elements between channels and positions."""

from operator import index

from frit._ops.elementwise import copy
from frit._ops.nn.channels import channels_last_order
from frit._ops.views import permute, reshape
from frit._primitives.form import Shape
from frit.torch._arguments import require_tensor
from frit.torch._images import has_channels_last
from frit.torch._tensor import Tensor

__all__ = ["channel_shuffle", "pixel_shuffle", "pixel_unshuffle"]


def _shuffled(input: Tensor, kept: int, split: Shape, order: Shape, joined: Shape) -> Tensor:
    """The axes after the first `kept` are split, put in that order, and joined again."""
    leading = input._form.shape[:kept]
    moved = permute(reshape(input, (*leading, *split)), [*range(kept), *(kept + axis for axis in order)])
    rank = kept + len(joined)
    layout = channels_last_order(rank) if has_channels_last(input._form) else range(rank)
    return copy(reshape(moved, (*leading, *joined)), order=layout)


def _image_shape(name: str, input: Tensor, factor: int) -> Shape:
    shape = require_tensor(input, name)._form.shape
    if len(shape) < 3 or index(factor) < 1:
        raise RuntimeError(f"{name}: expected at least 3 dimensions and a positive factor, got {list(shape)}, {factor}")
    return shape[-3:]


def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    (channels, height, width), factor = _image_shape("pixel_shuffle", input, upscale_factor), index(upscale_factor)
    fewer, rest = divmod(channels, factor**2)
    if rest:
        raise RuntimeError(f"pixel_shuffle: {channels} channels are not a multiple of {factor} squared")
    split, joined = (fewer, factor, factor, height, width), (fewer, height * factor, width * factor)
    return _shuffled(input, input.ndim - 3, split, (0, 3, 1, 4, 2), joined)


def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    (channels, *extents), factor = _image_shape("pixel_unshuffle", input, downscale_factor), index(downscale_factor)
    if any(extent % factor for extent in extents):
        raise RuntimeError(f"pixel_unshuffle: the height and the width {extents} are not multiples of {factor}")
    height, width = (extent // factor for extent in extents)
    split, joined = (channels, height, factor, width, factor), (channels * factor**2, height, width)
    return _shuffled(input, input.ndim - 3, split, (0, 2, 4, 1, 3), joined)


def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    _image_shape("channel_shuffle", input, groups)
    _, channels, *rest = input._form.shape
    if channels % groups:
        raise RuntimeError(f"channel_shuffle: {channels} channels cannot be split into {groups} groups")
    return _shuffled(input, 1, (groups, channels // groups, *rest), (1, 0, *range(2, len(rest) + 2)), (channels, *rest))
