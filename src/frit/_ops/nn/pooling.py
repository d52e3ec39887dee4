"""The maximum and the mean of each window of some images."""

from functools import lru_cache
from math import prod
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import V, Value
from frit._kernels.sliding import Axes, Shares, Slide, extents_of, windows_of
from frit._ops.access.positions import iota
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.tape import is_tracked, switched
from frit._ops.elementwise import RULES_KEPT, copy
from frit._ops.fused import fused
from frit._ops.library import Packing, issue, part
from frit._ops.nn.channels import along_axis, arranged, block_of, channels_last_form, handed_over
from frit._ops.operand import Operand
from frit._primitives.calls.pooling import MAXIMUM, SPREAD, SUM, Maxima, WindowSum
from frit._primitives.form import Form, Shape
from frit._primitives.node import Operation, operation_of


def _pooled_form(form: Form, dtype: DType, positions: Shape) -> Form:
    return channels_last_form(form.device, dtype, (*form.shape[:2], *positions))


@lru_cache(RULES_KEPT)
def _summing(
    primitive: WindowSum, form: Form, choices: Form | None, axes: Axes, dtype: DType
) -> tuple[Operation, Form]:
    source = _pooled_form(form, form.dtype, form.shape[2:])
    result = _pooled_form(form, dtype, extents_of(axes) if primitive.transposed else windows_of(axes))
    return operation_of(primitive, (source, choices) if choices else (source,), block_of(result), axes), result


def _summed(primitive: WindowSum, source: V, choices: Value | None, axes: Axes, dtype: DType, last: bool) -> V:
    op, form = _summing(primitive, source._form, None if choices is None else choices._form, axes, dtype)
    rest = () if choices is None else (choices,)
    return handed_over(issue(source._cls, op, (arranged(source, op.form(0)), *rest), form), last)


@differentiable
def _gathered(images: V, choices: Value | None, axes: Axes, dtype: DType, channels_last: bool) -> V:
    return _summed(SUM, images, choices, axes, dtype, channels_last)


@differentiable
def _spread(sums: V, choices: Value | None, axes: Axes, dtype: DType, channels_last: bool) -> V:
    return _summed(SPREAD, sums, choices, axes, dtype, channels_last)


@_spread.gradient("sums")
def _(gradient: Operand, sums_form: Form, choices: Operand | None, axes: Axes, channels_last: bool) -> Any:
    return _gathered(gradient, choices, axes, sums_form.dtype, channels_last)


@lru_cache(RULES_KEPT)
def _maximising(form: Form, axes: Axes, chooses: bool) -> Operation:
    values = _pooled_form(form, form.dtype, windows_of(axes))
    index = dtypes.int16 if prod(extents_of(axes)) <= 1 << 15 else dtypes.int32
    choices = _pooled_form(form, index, windows_of(axes)) if chooses else None
    packing = Packing([values, choices] if choices else [values])
    maxima = Maxima(axes, values, choices, packing.shifts[-1])
    return operation_of(MAXIMUM, (_pooled_form(form, form.dtype, form.shape[2:]),), packing.form, maxima)


@differentiable
def _max_pool(images: Value, maxima: V, choices: Value | None, axes: Axes, channels_last: bool) -> V:
    """`maxima` are those of the images, found already."""
    return handed_over(maxima, channels_last)


@_gathered.gradient("images")
@_max_pool.gradient("images")
def _(gradient: Operand, images_form: Form, choices: Operand | None, axes: Axes, channels_last: bool) -> Any:
    return _spread(gradient, choices, axes, images_form.dtype, channels_last)


def window_maxima(images: V, axes: Axes, channels_last: bool, with_positions: bool) -> tuple[V, V | None]:
    """And, if asked, where each was found, as int64 that count through one image's positions."""
    cls, op = images._cls, _maximising(images._form, axes, with_positions or is_tracked(images))
    _, values, chosen, shift = op.parameter
    with switched(False):
        block = issue(cls, op, (arranged(images, op.form(0)),))
    choices = chosen and part(cls, block, chosen, shift)
    maxima = _max_pool(images, part(cls, block, values, 0), choices, axes, channels_last)
    order = None if channels_last else range(len(values.shape))
    return maxima, copy(choices, dtypes.int64, order) if with_positions else None


def _lengths(axis: Slide | Shares, counts_padding: bool, like: Operand) -> Any:
    """Of the windows along one axis: a number if they are all alike."""
    if isinstance(axis, Shares):
        if not axis.windows or axis.extent % axis.windows == 0:
            return axis.taps
        starts = iota(Operand, axis.windows, like.device) * axis.extent
        return (starts + (axis.extent + axis.windows - 1)) // axis.windows - starts // axis.windows
    low, high = (-axis.padding, axis.extent + axis.padding) if counts_padding else (0, axis.extent)
    if low == -axis.padding and low + (axis.windows - 1) * axis.stride + axis.taps <= high:
        return axis.taps
    starts = iota(Operand, axis.windows, like.device) * axis.stride - axis.padding
    return (starts + axis.taps).call("minimum", high) - starts.call("maximum", low)


@differentiable
@fused
def _averaged(sums: Operand, axes: Axes, counts_padding: bool, divisor: int | None, dtype: DType) -> Operand:
    count: Any = divisor or 1
    for place, axis in enumerate(() if divisor else axes):
        lengths = _lengths(axis, counts_padding, sums)
        count *= lengths if isinstance(lengths, int) else along_axis(lengths, place, len(axes))
    return (sums / count).to(dtype)


@_averaged.gradient("sums")
def _(gradient: Operand, sums_form: Form, axes: Axes, counts_padding: bool, divisor: int | None) -> Any:
    return _averaged(gradient, axes, counts_padding, divisor, sums_form.dtype)


@differentiable
@fused
def _global_mean(images: Operand) -> Operand:
    return copy(images.mean(range(2, len(images.shape)), True), images.dtype, range(len(images.shape)))


@_global_mean.gradient("images")
def _(gradient: Operand, images_form: Form) -> Operand:
    return gradient / prod(images_form.shape[2:])


def window_means(
    images: Value, axes: Axes, channels_last: bool, counts_padding: bool = False, divisor: int | None = None
) -> Any:
    """A `divisor` takes the place of each window's count of elements."""
    if divisor is None and all(axis.is_whole for axis in axes):  # A reduction fuses with what comes before it.
        return _global_mean(images)
    dtype = images._form.dtype
    return _averaged(_gathered(images, None, axes, dtype.working, channels_last), axes, counts_padding, divisor, dtype)
