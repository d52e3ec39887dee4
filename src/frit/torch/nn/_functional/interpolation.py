"""Resizing images, and sampling them at given points."""

import math
import warnings
from collections.abc import Sequence
from numbers import Integral
from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._ops.nn import grids, taps
from frit._ops.nn.resampling import Sampling, resampled
from frit.torch._arguments import require_tensor, same_device
from frit.torch._autocast import widened
from frit.torch._images import has_channels_last
from frit.torch._tensor import Tensor
from frit.torch.nn._functional import pooling
from frit.torch.nn._functional._checks import require_floats

__all__ = ["affine_grid", "grid_sample", "interpolate", "upsample", "upsample_bilinear", "upsample_nearest"]
_RANKS = {"linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3}
_ANY_RANK = ("nearest", "nearest-exact", "area")


def _for_each_axis(given: Any, rank: int, name: str) -> list[Any]:
    found = list(given) if isinstance(given, list | tuple) else [given] * rank
    if len(found) != rank:
        raise ValueError(f"interpolate: the input has {rank} spatial dimensions, but {name} is {given}")
    return found


def _sizes(extents: Sequence[int], size: Any, scale_factor: Any, recompute: bool | None) -> tuple[list[int], list[Any]]:
    """The new extents, and the steps between their positions where those do not follow from them."""
    rank = len(extents)
    if (size is None) == (scale_factor is None) or (recompute and size is not None):
        raise ValueError("interpolate: expected either size, or scale_factor with any recompute_scale_factor")
    if size is not None:
        counts = _for_each_axis(size, rank, "size")
        if not all(isinstance(each, Integral | Tensor) for each in counts):
            raise TypeError(f"interpolate: size must be an integer or a sequence of them, got {size}")
        return list(map(index, counts)), [None] * rank
    factors = list(map(float, _for_each_axis(scale_factor, rank, "scale_factor")))
    counts = [math.floor(extent * factor) for extent, factor in zip(extents, factors)]
    return counts, [None if recompute or factor <= 0 else 1 / factor for factor in factors]


def _sampling(mode: str, extent: int, count: int, step: float | None, corners: bool, antialias: bool) -> Sampling:
    if extent == count and (antialias or mode != "bicubic"):
        step = None
    if mode in _ANY_RANK:
        return Sampling(taps.nearest, extent, count, (step, mode == "nearest-exact"))
    return Sampling(
        taps.smoothed if antialias else taps.interpolated, extent, count, (step, corners, mode == "bicubic")
    )


def interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    form = require_tensor(input, "interpolate")._form
    extents, rank = form.shape[2:], len(form.shape) - 2
    if mode in _ANY_RANK and align_corners is not None:
        raise ValueError(f"interpolate: mode {mode!r} takes no align_corners")
    counts, steps = _sizes(extents, size, scale_factor, recompute_scale_factor)
    if antialias and not _RANKS.get(mode) == rank == 2:
        raise ValueError("interpolate: antialias needs a 4-d input, and mode 'bilinear' or 'bicubic'")
    if rank not in ((1, 2, 3) if mode in _ANY_RANK else (_RANKS.get(mode),)):
        raise NotImplementedError(f"interpolate: there is no mode {mode!r} for an input of {rank + 2} dimensions")
    if mode == "area":
        return getattr(pooling, f"adaptive_avg_pool{rank}d")(input, counts)
    if min(*extents, *counts) <= 0:
        raise RuntimeError(f"interpolate: sizes must be positive, but {list(extents)} would become {counts}")
    if form.dtype is not dtypes.uint8:
        (input,) = widened(require_floats(input, "interpolate"))
    axes = zip(extents, counts, steps)
    samplings = tuple(_sampling(mode, *axis, bool(align_corners), bool(antialias)) for axis in axes)
    return resampled(input, samplings, has_channels_last(form))


def upsample(
    input: Tensor, size: Any = None, scale_factor: Any = None, mode: str = "nearest", align_corners: bool | None = None
) -> Tensor:
    warnings.warn("the upsample functions are deprecated; use interpolate", stacklevel=2)
    return interpolate(input, size, scale_factor, mode, align_corners)


def upsample_nearest(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    return upsample(input, size, scale_factor)


def upsample_bilinear(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    return upsample(input, size, scale_factor, "bilinear", True)


def grid_sample(
    input: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool | None = None
) -> Tensor:
    if mode not in ("bilinear", "nearest", "bicubic"):
        raise ValueError(f"grid_sample: mode must be 'bilinear', 'nearest' or 'bicubic', got {mode!r}")
    if padding_mode not in ("zeros", "border", "reflection"):
        raise ValueError(f"grid_sample: padding_mode must be 'zeros', 'border' or 'reflection', got {padding_mode!r}")
    input, grid = widened(require_floats(input, "grid_sample"), require_floats(grid, "grid_sample", "grid"), cpu=True)
    same_device(input, grid)
    x, points = input._form, grid._form
    rank = len(x.shape) - 2
    suits = len(points.shape) == rank + 2 and points.shape[:1] == x.shape[:1] and points.shape[-1:] == (rank,)
    if (
        rank not in ((2,) if mode == "bicubic" else (2, 3))
        or not suits
        or 0 in x.shape[2:]
        or x.dtype is not points.dtype
    ):
        raise RuntimeError(f"grid_sample: cannot sample a {x} at a grid of {points} in mode {mode!r}")
    return grids.sampled(input, grid, mode, padding_mode, bool(align_corners))


def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    form, shape = require_tensor(theta, "affine_grid", "theta")._form, tuple(map(index, size))
    rank = len(shape) - 2
    if rank not in (2, 3):
        raise NotImplementedError(f"affine_grid: expected a size of 4 or 5 dimensions, got {list(shape)}")
    if form.dtype.kind != "f" or form.shape[1:] != (rank, rank + 1) or min(shape) <= 0:
        raise ValueError(
            f"affine_grid: expected floats of shape (N, {rank}, {rank + 1}) and a positive size; got {form}"
        )
    if form.shape[0] != shape[0]:
        raise RuntimeError(f"affine_grid: there are {form.shape[0]} matrices for {shape[0]} images")
    return grids.affine_points(theta, shape[2:], bool(align_corners))
