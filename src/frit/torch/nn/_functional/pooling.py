"""Pooling over one, two or three axes."""

from collections.abc import Callable
from functools import lru_cache
from operator import index
from typing import Any

from frit._kernels.sliding import Axes, Shares, Slide
from frit._ops.elementwise import RULES_KEPT
from frit._ops.nn.pooling import window_maxima, window_means
from frit._primitives.form import Form, Shape
from frit.torch._arguments import require_tensor
from frit.torch._autocast import widened
from frit.torch._device import device_of
from frit.torch._images import batched, has_channels_last, named, per_axis, require_at_least, require_float, unbatched
from frit.torch._tensor import Tensor

__all__ = [
    *(f"{kind}_pool{rank}d" for kind in ("max", "avg", "adaptive_max", "adaptive_avg") for rank in (1, 2, 3)),
    *(f"{kind}_pool{rank}d_with_indices" for kind in ("max", "adaptive_max") for rank in (1, 2, 3)),
]


def _images(name: str, rank: int, input: Tensor) -> tuple[Tensor, bool]:
    """A batch of images, and whether the result has its channels last."""
    is_batched = len(require_tensor(input, name)._form.shape) == rank + 2
    if rank == 3 and device_of(input._form.device).type == "cpu":
        (input,) = widened(input, cpu=True)
    images = batched(input, rank, name)
    require_float(images._form, name)
    if 0 in images._form.shape[2:]:
        raise RuntimeError(f"{name}: expected non-zero sizes for the pooled dimensions, got {list(input._form.shape)}")
    return images, is_batched and has_channels_last(images._form)


@lru_cache(RULES_KEPT)
def _slides(
    name: str, form: Form, taps: Shape, stride: Shape, padding: Shape, dilation: Shape, ceil_mode: bool
) -> Axes:
    require_at_least(1, name, kernel_size=taps, stride=stride, dilation=dilation, channels=form.shape[1:2])
    require_at_least(0, name, padding=padding)
    if any(2 * margin > size for margin, size in zip(padding, taps)):
        raise RuntimeError(f"{name}: pad should be at most half of kernel size; got {list(padding)} for {list(taps)}")
    axes = []
    for extent, *rest in zip(form.shape[2:], taps, stride, padding, dilation):
        axis = Slide(extent, 0, *rest)
        last = (extent + 2 * axis.padding - axis.span + (axis.stride - 1) * ceil_mode) // axis.stride
        is_past_end = ceil_mode and last * axis.stride >= extent + axis.padding
        axes.append(axis._replace(windows=last + 1 - is_past_end))
    if min(axis.windows for axis in axes) < 1:
        raise RuntimeError(
            f"{name}: Given input size: {list(form.shape)}. Calculated output size: "
            f"{[axis.windows for axis in axes]}. Output size is too small"
        )
    return tuple(axes)


def _windows(
    name: str, form: Form, kernel_size: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool
) -> Axes:
    rank = len(form.shape) - 2
    taps = per_axis(kernel_size, rank, name, "kernel_size")
    is_default = stride is None or (isinstance(stride, list | tuple) and not stride)
    return _slides(
        name,
        form,
        taps,
        taps if is_default else per_axis(stride, rank, name, "stride"),
        per_axis(padding, rank, name, "padding"),
        per_axis(dilation, rank, name, "dilation"),
        bool(ceil_mode),
    )


def _shares(name: str, form: Form, output_size: Any) -> Axes:
    extents = form.shape[2:]
    if isinstance(output_size, list | tuple):
        if len(output_size) != len(extents):
            raise RuntimeError(f"{name}: output_size must have {len(extents)} elements, got {list(output_size)}")
        output_size = [extent if size is None else size for size, extent in zip(output_size, extents)]
    windows = per_axis(output_size, len(extents), name, "output_size")
    require_at_least(0, name, output_size=windows)
    return tuple(map(Shares, extents, windows))


def _maxima(input: Tensor, images: Tensor, axes: Axes, channels_last: bool, return_indices: bool) -> Any:
    found: Any = window_maxima(images, axes, channels_last, return_indices)[: 1 + bool(return_indices)]
    if len(input._form.shape) < len(images._form.shape):
        found = tuple(map(unbatched, found))
    return found if return_indices else found[0]


def _means(input: Tensor, images: Tensor, *arguments: Any) -> Tensor:
    means = window_means(images, *arguments)
    return unbatched(means) if len(input._form.shape) < len(images._form.shape) else means


def _max_pool(rank: int, suffix: str) -> Callable[..., Any]:
    name = f"max_pool{rank}d"

    def max_pool(
        input: Tensor, kernel_size: Any, stride: Any = None, padding: Any = 0, dilation: Any = 1,
        ceil_mode: bool = False, return_indices: bool = False,
    ) -> Any:  # fmt: skip
        images, channels_last = _images(name, rank, input)
        axes = _windows(name, images._form, kernel_size, stride, padding, dilation, ceil_mode)
        return _maxima(input, images, axes, channels_last, return_indices or bool(suffix))

    return named(max_pool, name + suffix)


def _adaptive_max_pool(rank: int, suffix: str) -> Callable[..., Any]:
    name = f"adaptive_max_pool{rank}d"

    def adaptive_max_pool(input: Tensor, output_size: Any, return_indices: bool = False) -> Any:
        images, channels_last = _images(name, rank, input)
        axes = _shares(name, images._form, output_size)
        return _maxima(input, images, axes, channels_last, return_indices or bool(suffix))

    return named(adaptive_max_pool, name + suffix)


def _adaptive_avg_pool(rank: int) -> Callable[..., Tensor]:
    name = f"adaptive_avg_pool{rank}d"

    def adaptive_avg_pool(input: Tensor, output_size: Any) -> Tensor:
        images, channels_last = _images(name, rank, input)
        return _means(input, images, _shares(name, images._form, output_size), channels_last)

    return named(adaptive_avg_pool, name)


def _avg_pool(rank: int) -> Callable[..., Tensor]:
    name = f"avg_pool{rank}d"

    def avg_pool(
        input: Tensor, kernel_size: Any, stride: Any = None, padding: Any = 0, ceil_mode: bool = False,
        count_include_pad: bool = True, divisor_override: int | None = None,
    ) -> Tensor:  # fmt: skip
        images, channels_last = _images(name, rank, input)
        axes = _windows(name, images._form, kernel_size, stride, padding, 1, ceil_mode)
        divisor = None if divisor_override is None else index(divisor_override)
        if divisor == 0:
            raise RuntimeError(f"{name}: divisor must be not zero")
        return _means(input, images, axes, channels_last, bool(count_include_pad), divisor)

    return named(avg_pool, name)


_RANKS = (1, 2, 3)
max_pool1d, max_pool2d, max_pool3d = (_max_pool(rank, "") for rank in _RANKS)
max_pool1d_with_indices, max_pool2d_with_indices, max_pool3d_with_indices = (
    _max_pool(rank, "_with_indices") for rank in _RANKS
)
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = (_adaptive_max_pool(rank, "") for rank in _RANKS)
adaptive_max_pool1d_with_indices, adaptive_max_pool2d_with_indices, adaptive_max_pool3d_with_indices = (
    _adaptive_max_pool(rank, "_with_indices") for rank in _RANKS
)
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = map(_adaptive_avg_pool, _RANKS)
_avg_pool1d, avg_pool2d, avg_pool3d = map(_avg_pool, _RANKS)


def avg_pool1d(
    input: Tensor, kernel_size: Any, stride: Any = None, padding: Any = 0, ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:  # fmt: skip
    return _avg_pool1d(input, kernel_size, stride, padding, ceil_mode, count_include_pad)
