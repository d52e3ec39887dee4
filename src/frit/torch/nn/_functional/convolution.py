"""Convolutions, and the windows of images as columns."""

from functools import lru_cache
from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._kernels.convolution_problem import Permits, Problem
from frit._kernels.sliding import Slide
from frit._ops.autograd.tape import snapshot
from frit._ops.elementwise import RULES_KEPT
from frit._ops.nn import patches
from frit._ops.nn.convolution import Setup, convolve, transposed_convolution
from frit._primitives.form import Form, Shape
from frit.torch._arguments import one_device, require_tensor
from frit.torch._autocast import lowered
from frit.torch._flags import flags
from frit.torch._images import batched, has_channels_last, named, per_axis, require_at_least, require_float, unbatched
from frit.torch._tensor import Tensor

__all__ = ["conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d", "fold", "unfold"]


def _check_operands(name: str, x: Form, w: Form, bias: Form | None, groups: int, transposed: bool) -> None:
    one_device((x, w, bias or w))
    if len(w.shape) != len(x.shape):
        raise RuntimeError(f"{name}: expected a weight with {len(x.shape)} dimensions, got {list(w.shape)}")
    if groups < 1 or not w.size or w.shape[0] % groups:
        raise RuntimeError(f"{name}: cannot divide a weight of size {list(w.shape)} into {groups} groups")
    inputs, outputs = (w.shape[0], w.shape[1] * groups) if transposed else (w.shape[1] * groups, w.shape[0])
    if x.shape[1] != inputs:
        raise RuntimeError(
            f"Given groups={groups}, weight of size {list(w.shape)}, expected input{list(x.shape)} "
            f"to have {inputs} channels, but got {x.shape[1]} channels instead"
        )
    if bias is not None and bias.shape != (outputs,):
        raise RuntimeError(f"{name}: expected a bias of size [{outputs}], got {list(bias.shape)}")
    for role, form in ("weight", w), ("bias", bias or w):
        if form.dtype is not x.dtype:
            raise RuntimeError(f"Input type ({x.dtype}) and {role} type ({form.dtype}) should be the same")
    if 0 in x.shape[2:]:
        raise RuntimeError(f"{name}: only the batch may be empty; got an input of size {list(x.shape)}")
    require_float(x, name)


def _slides(
    name: str, extents: Shape, taps: Shape, stride: Shape, padding: Shape, dilation: Shape
) -> tuple[Slide, ...]:
    require_at_least(1, name, kernel_size=taps, stride=stride, dilation=dilation)
    require_at_least(0, name, padding=padding)
    axes = [Slide(extent, 0, *rest) for extent, *rest in zip(extents, taps, stride, padding, dilation)]
    if any(axis.windows_that_fit < 1 for axis in axes):
        raise RuntimeError(
            f"{name}: a kernel of size {list(taps)} with dilation {list(dilation)} does not fit in an input of size "
            f"{list(extents)} with padding {list(padding)}"
        )
    return tuple(axis._replace(windows=axis.windows_that_fit) for axis in axes)


def _same_slides(name: str, extents: Shape, taps: Shape, stride: Shape, dilation: Shape) -> tuple[Slide, ...]:
    """An odd amount of padding has its extra element at the end."""
    if set(stride) != {1}:
        raise RuntimeError("padding='same' is not supported for strided convolutions")
    require_at_least(1, name, dilation=dilation)
    return tuple(Slide(n, n, size, 1, (size - 1) * step // 2, step) for n, size, step in zip(extents, taps, dilation))


def _transposed_slides(
    name: str, windows: Shape, taps: Shape, stride: Shape, padding: Shape, dilation: Shape, extra: Shape
) -> tuple[Slide, ...]:
    require_at_least(1, name, stride=stride, dilation=dilation)
    require_at_least(0, name, padding=padding, output_padding=extra)
    if any(more >= max(steps) for more, *steps in zip(extra, stride, dilation)):
        raise RuntimeError(f"{name}: output padding must be smaller than either stride or dilation; got {list(extra)}")
    axes = [Slide(0, *numbers) for numbers in zip(windows, taps, stride, padding, dilation)]
    extents = [
        (axis.windows - 1) * axis.stride + axis.span - 2 * axis.padding + more for axis, more in zip(axes, extra)
    ]
    if min(extents) < 1:
        raise RuntimeError(f"{name}: the output would have size {extents}, which is too small")
    return tuple(axis._replace(extent=extent) for axis, extent in zip(axes, extents))


@lru_cache(RULES_KEPT)
def _setup(
    name: str, x: Form, w: Form, bias: Form | None, stride: Shape, padding: Shape | str, dilation: Shape, groups: int,
    extra: Shape | None, is_batched: bool, library: bool, tf32: bool, deterministic: bool,
) -> Setup:  # fmt: skip
    """`extra` is the output padding of a transposed convolution."""
    _check_operands(name, x, w, bias, groups, extra is not None)
    sizes = name, x.shape[2:], w.shape[2:], stride
    if padding == "same":
        axes = _same_slides(*sizes, dilation)
    elif isinstance(padding, str):
        if padding != "valid":
            raise RuntimeError(f"Invalid padding string: {padding!r}")
        axes = _slides(*sizes, (0,) * len(stride), dilation)
    else:
        axes = (
            _slides(*sizes, padding, dilation)
            if extra is None
            else _transposed_slides(*sizes, padding, dilation, extra)
        )
    problem = Problem(x.dtype, x.shape[0], groups, w.shape[1], w.shape[0] // groups, axes)
    if problem.is_large and not x.device.is_host:
        library = library and problem.suits_library and getattr(x.device, "dnn", None) is not None
        problem = problem._replace(permits=Permits(library, tf32 and x.dtype is dtypes.float32, not deterministic))
    return Setup(x.device, problem, (is_batched and has_channels_last(x)) or has_channels_last(w))


def _convolution(
    name: str, rank: int, input: Tensor, weight: Tensor, bias: Tensor | None, stride: Any, padding: Any, dilation: Any,
    groups: int, extra: Shape | None = None,
) -> Tensor:  # fmt: skip
    input, weight, bias = lowered(require_tensor(input, name), require_tensor(weight, name, "weight"), bias)
    images = batched(input, rank, name)
    setup = _setup(
        name,
        images._form,
        weight._form,
        None if bias is None else require_tensor(bias, name, "bias")._form,
        per_axis(stride, rank, name, "stride"),
        padding if isinstance(padding, str) and extra is None else per_axis(padding, rank, name, "padding"),
        per_axis(dilation, rank, name, "dilation"),
        index(groups),
        extra,
        images is input,
        flags.cudnn_enabled,
        flags.cudnn_tf32,
        flags.deterministic or flags.cudnn_deterministic,
    )
    source = snapshot(images) if padding == "same" else images  # PyTorch may save a padded copy.
    result: Tensor = (convolve if extra is None else transposed_convolution)(source, weight, bias, setup)
    return result if images is input else unbatched(result)


def _forward(rank: int) -> Any:
    name = f"conv{rank}d"

    def conv(
        input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: Any = 1, padding: Any = 0, dilation: Any = 1,
        groups: int = 1,
    ) -> Tensor:  # fmt: skip
        return _convolution(name, rank, input, weight, bias, stride, padding, dilation, groups)

    return named(conv, name)


def _transposed(rank: int) -> Any:
    name = f"conv_transpose{rank}d"

    def conv_transpose(
        input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: Any = 1, padding: Any = 0,
        output_padding: Any = 0, groups: int = 1, dilation: Any = 1,
    ) -> Tensor:  # fmt: skip
        extra = per_axis(output_padding, rank, name, "output_padding")
        return _convolution(name, rank, input, weight, bias, stride, padding, dilation, groups, extra)

    return named(conv_transpose, name)


conv1d, conv2d, conv3d = map(_forward, (1, 2, 3))
conv_transpose1d, conv_transpose2d, conv_transpose3d = map(_transposed, (1, 2, 3))


def _patch_slides(name: str, form: Form, extents: Shape, **sizes: Any) -> tuple[Slide, ...]:
    if form.dtype.is_integer:
        raise NotImplementedError(f"{name} is not implemented for {form.dtype}")
    if 0 in form.shape[1:]:
        raise RuntimeError(f"{name}: only the batch may be empty; got an input of size {list(form.shape)}")
    return _slides(name, extents, *(per_axis(given, 2, name, argument) for argument, given in sizes.items()))


def unfold(input: Tensor, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1) -> Tensor:
    images = batched(require_tensor(input, "unfold"), 2, "unfold")
    form = images._form
    axes = _patch_slides(
        "unfold", form, form.shape[2:], kernel_size=kernel_size, stride=stride, padding=padding, dilation=dilation
    )
    result: Tensor = patches.unfold(images, axes)
    return result if images is input else unbatched(result)


def fold(
    input: Tensor, output_size: Any, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1
) -> Tensor:
    columns = batched(require_tensor(input, "fold"), 1, "fold")
    form, extents = columns._form, per_axis(output_size, 2, "fold", "output_size")
    require_at_least(0, "fold", output_size=extents)
    down, across = axes = _patch_slides(
        "fold", form, extents, kernel_size=kernel_size, stride=stride, padding=padding, dilation=dilation
    )
    if form.shape[1] % (down.taps * across.taps) or form.shape[2] != down.windows * across.windows:
        raise RuntimeError(
            f"fold: expected a multiple of {down.taps * across.taps} rows, and a column for each of "
            f"{down.windows} x {across.windows} windows; got an input of size {list(input._form.shape)}"
        )
    result: Tensor = patches.fold(columns, axes)
    return result if columns is input else unbatched(result)
