"""Means and spreads."""

from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_tuple

from frit import _dtypes as dtypes
from frit._ops import elementwise as ops
from frit._ops import statistics
from frit._ops.reduce import reduce
from frit._ops.views import broadcast_to, permute, reshape
from frit.numpy._arguments import ABSENT, axes_of, inexact, mask_of
from frit.numpy._door import Door, Unsupported, promoted, scalar_of
from frit.numpy._elementwise import lazy
from frit.numpy._functions.reductions import is_set, reduced
from frit.numpy._registry import Function, native


def _counted(door: Door, a: Any, where: Any, skips_nan: bool) -> Any:
    """The mask of the elements that count; None if all do."""
    mask, xp = mask_of(door, where), lazy(door)
    if mask is not None:
        mask = broadcast_to(mask, a.shape)
    if not skips_nan or a._form.dtype.kind not in "fc":
        return mask
    return xp.equal(a, a) if mask is None else xp.logical_and(xp.equal(a, a), mask)


def _mean(skips_nan: bool) -> Function:
    def mean(
        door: Door,
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: Any = False,
        *,
        where: Any = True,
    ) -> Any:
        a = door.array(a)
        if dtype is None and out is not None:  # NumPy sums in the wider of the two.
            dtype = numpy.result_type(inexact(a).numpy, door.target(out).dtype)
        axes, dtype = axes_of(axis, a), inexact(a, dtype)
        a = statistics.mean(a, axes, dtype, is_set(keepdims), _counted(door, a, where, skips_nan))
        return door.result(a, out)

    return mean


def _spread(is_root: bool, skips_nan: bool) -> Function:
    def spread(
        door: Door,
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: Any = 0,
        keepdims: Any = False,
        *,
        where: Any = True,
        mean: Any = ABSENT,
        correction: Any = ABSENT,
    ) -> Any:
        if correction is not ABSENT:
            if ddof != 0:
                raise ValueError("ddof and correction can't be provided simultaneously.")
            ddof = correction
        a, xp = door.array(a), lazy(door)
        axes, mask, natural = axes_of(axis, a), _counted(door, a, where, skips_nan), inexact(a, dtype)
        if natural.kind not in "fc":
            raise Unsupported
        if mean is ABSENT or mean is None:
            mean = statistics.mean(a, axes, natural.working, True, mask)
        result = natural.real if dtype is None else natural
        a = statistics.variance(xp.subtract(a, door.operand(mean)), axes, result, ddof, is_set(keepdims), mask)
        if skips_nan and ddof and mask is not None:  # With no degree of freedom left, these give NaN, not infinity.
            mask = xp.greater(reduce("add", mask, axes, dtypes.int64, is_set(keepdims)), ddof)
            a = ops.where(mask, a, numpy.nan, a._form.dtype)
        del mean, mask
        a = ops.compute_in(result.working, "sqrt", a, result=result) if is_root else ops.cast(a, result)
        return door.result(a, out)

    return spread


native("mean", method=True)(_mean(skips_nan=False))
native("var", method=True)(_spread(is_root=False, skips_nan=False))
native("std", method=True)(_spread(is_root=True, skips_nan=False))
native("nanmean")(_mean(skips_nan=True))
native("nanvar")(_spread(is_root=False, skips_nan=True))
native("nanstd")(_spread(is_root=True, skips_nan=True))


def aligned_weights(weights: Any, a: Any, axes: Any) -> Any:
    if weights.shape == a.shape:
        return weights
    if axes is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    if weights.shape != tuple(a.shape[axis] for axis in axes):
        raise ValueError("Shape of weights must be consistent with shape of a along specified axis.")
    weights = permute(weights, sorted(range(len(axes)), key=axes.__getitem__))
    return reshape(weights, tuple(extent if axis in axes else 1 for axis, extent in enumerate(a.shape)))


@native()
def average(
    door: Door, a: Any, axis: Any = None, weights: Any = None, returned: bool = False, *, keepdims: Any = False
) -> Any:
    a, xp = door.array(a), lazy(door)
    axis = axis if axis is None else normalize_axis_tuple(axis, a.ndim)
    if weights is None:
        result = statistics.mean(a, axes_of(axis, a), inexact(a), is_set(keepdims))
        total = door.convert(result.dtype.type(a.size / result.size))
    else:
        weights = aligned_weights(door.array(weights), a, axis)
        dtype = promoted(a, weights) if a._form.dtype.kind in "fc" else promoted(a, weights, numpy.float64)
        total = reduced(door, "add", weights, axis, dtype.working.numpy, keepdims=keepdims)
        if not scalar_of(reduced(door, "logical_and", total, None)):
            raise ZeroDivisionError("Weights sum to zero, can't be normalized")
        result = reduced(door, "add", ops.compute_in(dtype.working, "multiply", a, weights), axis, keepdims=keepdims)
        result = ops.cast(xp.divide(result, total), dtype)
    if not returned:
        return door.result(result)
    return door.result(result), door.result(ops.copy(broadcast_to(total, result.shape), result._form.dtype))
