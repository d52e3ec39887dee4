"""Medians, quantiles and percentiles, and their forms that skip NaN."""

from collections.abc import Sequence
from math import nan, prod
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_tuple

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import Value, alias
from frit._ops import elementwise as ops
from frit._ops.access.along import take_along
from frit._ops.access.slicing import along
from frit._ops.operand import Operand, as_class, operand
from frit._ops.ordering import quantiles, sorting
from frit._ops.reduce import scan
from frit._ops.views import broadcast_to
from frit._primitives.form import Shape, form_of
from frit.numpy._arguments import inexact, zero_unless
from frit.numpy._door import Door, dtype_of
from frit.numpy._functions.reductions import is_set
from frit.numpy._functions.statistics import aligned_weights
from frit.numpy._left_to_numpy import at_any_size
from frit.numpy._registry import Function, native


def _axes(a: Any, axis: Any) -> Sequence[int]:
    return range(a.ndim) if axis is None else normalize_axis_tuple(axis, a.ndim)


def _rows(a: Any, axes: Sequence[int]) -> Operand:
    """With those axes as one, the last."""
    kept = [axis for axis in range(a.ndim) if axis not in axes]
    shape = (*(a.shape[axis] for axis in kept), prod(a.shape[axis] for axis in axes))
    return operand(a).permute([*kept, *axes]).reshape(shape)


def _result_shape(a: Any, axes: Sequence[int], keepdims: Any) -> Shape:
    return tuple(1 if axis in axes else n for axis, n in enumerate(a.shape) if is_set(keepdims) or axis not in axes)


def _counts(rows: Operand, skips_nan: bool) -> Operand:
    if skips_nan and rows.dtype.kind in "fc":
        return quantiles.count_numbers(rows)
    return ops.full(Operand, form_of(rows.device, dtypes.int64, (1,)), rows.shape[-1])


def _nans(door: Door, a: Any, dtype: DType, shape: Shape) -> Any:
    return ops.full(door.cls, form_of(a._form.device, dtype, shape), complex(nan, nan) if dtype.kind == "c" else nan)


def _median(skips_nan: bool) -> Function:
    def median(
        door: Door, a: Any, axis: Any = None, out: Any = None, overwrite_input: bool = False, keepdims: Any = False
    ) -> Any:
        """`overwrite_input` is a hint for speed."""
        a = door.convert(a)
        axes, dtype = _axes(a, axis), inexact(a)
        rows, shape = _rows(a, axes), _result_shape(a, axes, keepdims)
        if not a.size:
            return door.result(_nans(door, a, dtype, shape), out)
        ordered = sorting.sort(rows)
        found = quantiles.middle(ordered, _counts(ordered, skips_nan), dtype)
        found = found if skips_nan else quantiles.unless_nan(ordered, found)
        return door.result(as_class(door.cls, ops.copy(found.reshape(shape))), out)

    return median


def _weighted(rows: Operand, weights: Operand, fractions: Operand, skips_nan: bool) -> Operand:
    """The first element at which the share of the weight so far reaches each fraction, and is more than none."""
    last, (ordered, order) = len(rows.shape) - 1, sorting.sort_with_order(rows)
    weights = take_along(alias(Operand, weights), last, order).to(dtypes.float64)
    sums = scan("add", ordered.equals(ordered).where(weights, 0) if skips_nan else weights, last, dtypes.float64)
    totals, count = along(sums, last, slice(-1, None)), _counts(ordered, skips_nan)
    is_wrong = (weights < 0) | (~(totals.call("isfinite") & (totals > 0)) & (count > 0))
    zero = zero_unless(is_wrong, "Weights must be finite, non-negative and not all zero.")
    shares = (sums > 0).where(sums / totals, -1).to(fractions.dtype)
    ranks = sorting.search(shares, alias(Operand, fractions).broadcast((*rows.shape[:-1], *fractions.shape)))
    found = quantiles.at_ranks(ordered, ranks + zero, count)
    return found if skips_nan else quantiles.unless_nan(ordered, found)


def _quantile(name: str) -> Function:
    real, skips_nan, whole = getattr(numpy, name), name.startswith("nan"), 100 if "percentile" in name else 1

    def quantile(
        door: Door,
        a: Any,
        q: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: Any = False,
        *,
        weights: Any = None,
    ) -> Any:
        """`overwrite_input` is a hint for speed."""
        a, is_on_device = door.convert(a), isinstance(q, Value) or door.is_stack(q)
        if a._form.dtype.kind == "c":
            raise TypeError("a must be an array of real numbers")
        axes, given = _axes(a, axis), door.convert(q)
        rows, shape = _rows(a, axes), (*given.shape, *_result_shape(a, axes, keepdims))
        if skips_nan and not a.size:
            return door.result(_nans(door, a, inexact(a), shape[given.ndim :]), out)
        # One element shows what NumPy makes of these arguments: the result's dtype, or an error.
        one = numpy.ones(min(rows.shape[-1], 1), a.dtype)
        options = {"method": method} if weights is None else {"method": method, "weights": numpy.ones(one.shape)}
        dtype = dtype_of(real(one, numpy.zeros(given.shape, given.dtype) if is_on_device else q, **options).dtype)
        fractions = operand(given).to(inexact(given)).reshape((given.size,)) / whole
        if is_on_device:
            fractions += zero_unless(~((fractions >= 0) & (fractions <= 1)), f"q must be in the range [0, {whole}]")
        if weights is None:
            ordered, is_element = sorting.sort(rows), method == "linear" and whole == 1 and given.dtype.kind in "biu"
            count = _counts(ordered, skips_nan)
            found = quantiles.quantiles(ordered, fractions, count, "lower" if is_element else method, dtype)
            found = found if skips_nan else quantiles.unless_nan(ordered, found)
        else:
            weights = aligned_weights(door.convert(weights), a, None if axis is None else axes)
            found = _weighted(rows, _rows(broadcast_to(weights, a.shape), axes), fractions, skips_nan)
        last = len(found.shape) - 1
        found = ops.copy(found.permute([last, *range(last)]), dtype, range(last + 1))
        return door.result(as_class(door.cls, ops.copy(found.reshape(shape))), out)

    return quantile


native("median", left_to_numpy=at_any_size)(_median(skips_nan=False))
native("nanmedian", left_to_numpy=at_any_size)(_median(skips_nan=True))
for _name in ("quantile", "percentile", "nanquantile", "nanpercentile"):
    native(_name, left_to_numpy=at_any_size)(_quantile(_name))
