"""Discrete Fourier transforms along any axes."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any

from frit import _dtypes as dtypes
from frit._graph.value import V, Value
from frit._ops.access.along import coordinates
from frit._ops.access.positions import gather
from frit._ops.access.slicing import along
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import RULES_KEPT, cast, compute_in, copy, laid_out, result_order
from frit._ops.fused import fused
from frit._ops.library import issue
from frit._ops.nn.padding import padded
from frit._ops.operand import Operand
from frit._primitives.calls.fourier import FOURIER
from frit._primitives.form import Form
from frit._primitives.node import Operation, operation_of

Axes = tuple[int, ...]
_MOST_AXES = 3  # of one call of a GPU's library


def fitted(x: V, axes: Sequence[int], lengths: list[int]) -> V:
    """Cut short, or filled up with zeros, along each of the axes."""
    if [x._form.shape[axis] for axis in axes] == lengths:
        return x
    for axis, length in zip(axes, lengths):
        x = along(x, axis, slice(length)) if length < x._form.shape[axis] else x
    wanted = dict(zip(axes, lengths))
    margins = tuple((0, wanted.get(axis, extent) - extent) for axis, extent in enumerate(x._form.shape))
    return padded(x, margins, 0, False) if any(after for _, after in margins) else x


def _is_own_mirror(spectrum: Operand, axis: int, length: int) -> Operand:
    """Which places along the halved axis are their own negative frequency."""
    frequency = coordinates(spectrum.shape, axis, spectrum.device)
    return frequency.equals(0) | (frequency * 2).equals(length)


@fused
def _hermitian(x: Operand, axes: Axes, length: int, scale: float) -> Operand:
    """Only the part of a half spectrum that real numbers can have. NumPy ignores the rest, and cuFFT does not."""
    is_edge, mirrored = _is_own_mirror(x, axes[-1], length), x
    if len(axes) > 1:
        places = [coordinates(x.shape, axis, x.device) for axis in range(len(x.shape))]
        for axis in axes[:-1]:
            places[axis] = (is_edge & (places[axis] > 0)).where(x.shape[axis] - places[axis], places[axis])
        mirrored = gather(x, list(enumerate(places)), 0, trusted=True)
    return is_edge.where((x + mirrored.conjugate()) * 0.5, x) * scale


def _arrangement(form: Form, axes: Axes, is_halved: bool) -> list[int]:
    """An order of the axes in memory that a GPU's library takes: the value's own, if that will do."""
    order, count = result_order([form]), len(axes)
    for run in (order[-count:], order[:count]):
        if set(run) == set(axes) and (run[-1] == axes[-1] or not is_halved):
            return order
    return [*(axis for axis in order if axis not in axes), *axes]


@lru_cache(RULES_KEPT)
def _library_call(form: Form, kind: str, axes: Axes, length: int) -> tuple[list[int] | None, Operation, Form]:
    """The order to copy the operand into first, if any; the operation; and the form of its result."""
    device, shape, dtype = form.device, list(form.shape), form.dtype
    order = result_order([form]) if device.is_host else _arrangement(form, axes, kind in ("from_real", "to_real"))
    source, places = form.permuted(order), [order.index(axis) for axis in axes]
    is_copied = not (device.is_host or source.contiguous)
    if kind == "from_real":
        shape[axes[-1]], dtype = length // 2 + 1, dtypes.complex64 if dtype is dtypes.float32 else dtypes.complex128
    elif kind == "to_real":
        shape[axes[-1]], dtype = length, dtype.real
    result = laid_out(device, dtype, tuple(shape), order)
    block, source = result.viewed(result.permuted(order).shape), source.viewed(source.shape) if is_copied else source
    op = operation_of(FOURIER, (source,), block, (kind, tuple(places if device.is_host else sorted(places))))
    return order if is_copied else None, op, result


def _once(x: V, kind: str, axes: Axes, length: int) -> V:
    """One library call, unscaled. `length` is that of the real numbers along the last of the axes."""
    order, op, form = _library_call(x._form, kind, axes, length)
    return issue(x._cls, op, (x if order is None else copy(x, order=order),), form)


@lru_cache(RULES_KEPT)
def _new_order(form: Form, like: Form) -> list[int] | None:
    """None if it already lies in memory as the other does."""
    order = result_order([like])
    return None if form.permuted(order).contiguous else order


def _scaled(x: V, scale: float, like: Form) -> V:
    """What there is to do fuses with whatever uses the result."""
    x = x if scale == 1 else compute_in(x._form.dtype, "multiply", x, scale)
    order = _new_order(x._form, like)
    return x if order is None else copy(x, order=order)


def _in_groups(x: V, kind: str, axes: Axes) -> V:
    for start in range(0, len(axes), _MOST_AXES):
        x = _once(x, kind, axes[start : start + _MOST_AXES], 0)
    return x


@differentiable
def transform(x: Value, axes: Axes, inverse: bool, scale: float) -> Value:
    """Of complex numbers, along distinct axes that are not empty. The result lies in memory as `x` does."""
    return _scaled(_in_groups(x, "inverse" if inverse else "forward", axes), scale, x._form)


@transform.gradient("x")
def _(gradient: Operand, axes: Axes, inverse: bool, scale: float, result_form: Form) -> Operand:
    return transform(cast(gradient, result_form.dtype), axes, not inverse, scale)


@differentiable
def from_real(x: Value, axes: Axes, scale: float) -> Value:
    """The forward transform of float32 or float64, without the negative frequencies of the last of the axes."""
    spectrum = _once(x, "from_real", axes[-_MOST_AXES:], x._form.shape[axes[-1]])
    return _scaled(_in_groups(spectrum, "forward", axes[:-_MOST_AXES]), scale, x._form)


@differentiable
def to_real(x: Value, axes: Axes, length: int, scale: float) -> Value:
    """The inverse transform of such a half spectrum, which has `length // 2 + 1` along the last of the axes."""
    like, x = x._form, _in_groups(x, "inverse", axes[:-_MOST_AXES])
    if not x._form.device.is_host:
        x, scale = _hermitian(x, axes[-_MOST_AXES:], length, float(scale)), 1
    return _scaled(_once(x, "to_real", axes[-_MOST_AXES:], length), scale, like)


def _weighted(spectrum: Operand, axis: int, length: int, weight: float) -> Operand:
    """Each place that also stands for its negative frequency is multiplied by the weight."""
    return _is_own_mirror(spectrum, axis, length).where(spectrum, spectrum * weight)


@from_real.gradient("x")
def _(gradient: Operand, x_form: Form, axes: Axes, scale: float, result_form: Form) -> Any:
    length = x_form.shape[axes[-1]]
    return to_real(_weighted(cast(gradient, result_form.dtype), axes[-1], length, 0.5), axes, length, scale)


@to_real.gradient("x")
def _(gradient: Operand, axes: Axes, length: int, scale: float, result_form: Form) -> Operand:
    return _weighted(from_real(cast(gradient, result_form.dtype), axes, scale), axes[-1], length, 2)


OPPOSITE_NORMS = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def scale_of(norm: str, lengths: Sequence[int], inverse: bool) -> float:
    """`norm` names the direction that is divided by the number of points, or is "ortho" to share that out."""
    power = 0.5 if norm == "ortho" else float((norm == "backward") == inverse)
    return prod(lengths) ** -power


def quick_length(least: int) -> int:
    """The first length from there on that has no prime factor above 5."""
    odd = (3**threes * 5**fives for threes in range(8) for fives in range(5))
    return min(factor << ((least - 1) // factor).bit_length() for factor in odd)
