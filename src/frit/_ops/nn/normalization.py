"""Normalisation of rows by their own statistics: the layer, RMS, group and instance norms.

A row is the elements along `axes`. Only the input and each row's statistics are saved. Without a mean, rows are scaled
but not centred.
"""

from typing import Any

from frit._dtypes import DType
from frit._graph.value import Value
from frit._ops.access.slicing import along
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.tape import mode, taping
from frit._ops.fused import fused
from frit._ops.nn.padding import padded
from frit._ops.nn.rounding import in_c_order
from frit._ops.nn.row_norms import gradients_in_one_pass, suits_one_pass
from frit._ops.operand import Operand
from frit._primitives.form import Form

Axes = tuple[int, ...]


def _centred(x: Operand, mean: Operand | None) -> Operand:
    return x if mean is None else x - mean


@fused
def _mean(x: Operand, axes: Axes) -> Operand:
    return x.mean(axes, keepdims=True)


@fused
def _inverse_deviation(x: Operand, mean: Operand | None, axes: Axes, eps: float) -> Operand:
    """A second pass over the row: the mean of squares less the squared mean would cancel."""
    return 1 / ((_centred(x, mean) ** 2).mean(axes, keepdims=True) + eps).call("sqrt")


def _statistics(x: Value, axes: Axes, eps: float, centred: bool) -> tuple[Any, Any]:
    mean = _mean(x, axes) if centred else None
    return mean, _inverse_deviation(x, mean, axes, eps)


@differentiable
@fused
def _normalized(
    x: Operand,
    weight: Operand | None,
    bias: Operand | None,
    mean: Operand | None,
    inverse: Operand,
    axes: Axes,
    eps: float,
    dtype: DType,
    keep_layout: bool,
    alone: bool,
) -> Operand:
    result = _centred(x, mean) * inverse
    result = result if weight is None else result * weight
    result = result if bias is None else result + bias
    return result.to(dtype) if keep_layout else in_c_order(result, dtype)


@fused
def _input_gradient(
    gradient: Operand, x: Operand, weight: Operand | None, mean: Operand | None, inverse: Operand, axes: Axes
) -> Operand:
    unit = _centred(x, mean) * inverse
    scaled = gradient if weight is None else gradient * weight
    across = scaled - unit * (scaled * unit).mean(axes, keepdims=True)
    return ((across if mean is None else across - scaled.mean(axes, keepdims=True)) * inverse).to(x.dtype)


@fused
def _summed_to(terms: Operand, form: Form) -> Operand:
    padded = (1,) * (len(terms.shape) - len(form.shape)) + form.shape
    return terms.sum([axis for axis, extent in enumerate(padded) if extent == 1]).to(form.dtype).reshape(form.shape)


@fused
def _weight_gradient(gradient: Operand, x: Operand, mean: Operand | None, inverse: Operand, form: Form) -> Operand:
    return _summed_to(gradient * (_centred(x, mean) * inverse), form)


@_normalized.gradient("x", "weight", "bias")
def _(
    gradient: Operand,
    needed: tuple[bool, ...],
    x: Operand,
    weight: Any,
    bias_form: Form,
    mean: Operand | None,
    inverse: Operand,
    axes: Axes,
    eps: float,
    alone: bool,
) -> tuple[Any, ...]:
    if alone and needed[0] and needed[1] and not taping() and suits_one_pass(x._form, weight._form):
        x_gradient, *sums = gradients_in_one_pass(gradient, x, weight, mean, inverse)
        bias_gradient = _summed_to(sums[1], bias_form) if needed[2] else None
        return x_gradient, _summed_to(sums[0], weight._form), bias_gradient
    if taping():  # The saved statistics are constants.
        mean, inverse = _statistics(x, axes, eps, mean is not None)
    return (
        _input_gradient(gradient, x, weight, mean, inverse, axes) if needed[0] else None,
        _weight_gradient(gradient, x, mean, inverse, weight._form) if needed[1] else None,
        _summed_to(gradient, bias_form) if needed[2] else None,
    )


def normalized(
    x: Value,
    weight: Value | None,
    bias: Value | None,
    axes: Axes,
    eps: float,
    dtype: DType,
    centred: bool = True,
    keep_layout: bool = False,
    alone: bool = False,
) -> Any:
    """The weight and the bias broadcast to x. The result is in C order, unless it keeps x's layout.

    `alone` is for parameters of a row's shape, with a bias only if rows are centred. It gives the gradients a kernel
    of their own, which reads less, but which their neighbours cannot join.
    """
    enabled, mode.enabled = mode.enabled, False
    try:
        mean, inverse = _statistics(x, axes, eps, centred)
    finally:
        mode.enabled = enabled
    return _normalized(x, weight, bias, mean, inverse, axes, eps, dtype, keep_layout, alone)


@fused
def blended_mean(running: Operand, kept: float, x: Operand, axes: Axes, taken: float) -> Operand:
    """Moves a running mean towards the average, over axis 0, of the rows' means."""
    return (running * kept + x.mean((0, *axes)) * taken).to(running.dtype)


@fused
def blended_variance(running: Operand, kept: float, x: Operand, axes: Axes, taken: float) -> Operand:
    """The same for the rows' unbiased variances."""
    freedom = x._form.size // x.shape[1] - x.shape[0]
    return (running * kept + ((x - _mean(x, axes)) ** 2).sum((0, *axes)) / freedom * taken).to(running.dtype)


@fused
def _damped(x: Operand, wide: Operand, scale: float, exponent: float, offset: float, dtype: DType) -> Operand:
    count = x.shape[1]
    total: Any = sum(along(wide, 1, slice(start, start + count)) ** 2 for start in range(wide.shape[1] - count + 1))
    return in_c_order(x / (total * scale + offset) ** exponent, dtype)


def damped(x: Value, size: int, scale: float, exponent: float, offset: float, dtype: DType) -> Any:
    """Each element over a power of the sum of the squares in `size` neighbouring channels."""
    margins = ((0, 0), (size // 2, (size - 1) // 2), *[(0, 0)] * (len(x._form.shape) - 2))
    return _damped(x, padded(x, margins, 0, False), scale, exponent, offset, dtype)
