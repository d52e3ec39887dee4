"""Looks numbers up in sorted vectors."""

from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.value import alias
from frit._ops import elementwise as ops
from frit._ops.access.along import take_slices
from frit._ops.joining import concatenate
from frit._ops.operand import Operand, as_class, operand
from frit._ops.ordering import sorting
from frit._ops.parts import from_parts, parts
from frit.numpy._arguments import bounded, zero_unless
from frit.numpy._door import Door, dtype_of, require_cast
from frit.numpy._left_to_numpy import at_any_size
from frit.numpy._registry import native


def _vector(door: Door, given: Any, name: str) -> Any:
    vector = door.convert(given)
    if vector.ndim != 1:
        raise ValueError(f"expected {name} to have one dimension, got shape {vector.shape}")
    return vector


def _compared_in(*arrays: Any) -> dtypes.DType:
    """Half types are widened first, since older releases of ml_dtypes do not promote bfloat16 with integers."""
    return dtype_of(numpy.result_type(*(array._form.dtype.working.numpy for array in arrays)))


def _bad_sorter(*_: int) -> Exception:
    return ValueError("Sorter index out of range.")


@native(method=True, left_to_numpy=at_any_size)
def searchsorted(door: Door, a: Any, v: Any, side: Any = "left", sorter: Any = None) -> Any:
    if side not in ("left", "right"):
        numpy.empty(0).searchsorted(0, side)
    a, v = _vector(door, a, "the sorted array"), door.convert(v)
    if sorter is not None:
        sorter = door.convert(sorter)
        if not sorter._form.dtype.is_integer or sorter.ndim != 1:
            raise TypeError(f"expected sorter to be a vector of integers, got {sorter._form}")
        if sorter.size != a.size:
            raise ValueError("sorter.size must equal a.size")
        a = take_slices(a, 0, bounded(sorter, 0, a.size - 1, _bad_sorter))
    dtype = _compared_in(a, v)
    return door.result(sorting.insertion_points(ops.cast(a, dtype), ops.cast(v, dtype), side == "right"))


@native(left_to_numpy=at_any_size)
def digitize(door: Door, x: Any, bins: Any, right: bool = False) -> Any:
    x, bins = door.convert(x), door.convert(bins)
    if "c" in (x._form.dtype.kind, bins._form.dtype.kind):
        raise TypeError("x and bins may not be complex")
    bins = alias(door.cls, _vector(door, bins, "bins"))
    if bins.size < 2:
        return searchsorted(door, bins, x, "left" if right else "right")
    falls = operand(bins[0, ...]) > bins[-1, ...]
    rising = ops.where(as_class(door.cls, falls), bins[::-1], bins, bins._form.dtype)
    zero = zero_unless(operand(rising[:-1]) > rising[1:], "bins must be monotonically increasing or decreasing")
    dtype = _compared_in(bins, x)
    places = operand(sorting.insertion_points(ops.cast(rising, dtype), ops.cast(x, dtype), not right))
    return door.result(as_class(door.cls, falls.where(bins.size - places, places) + zero))


def _interpolated(x: Operand, xp: Operand, fp: Operand, passed: Operand, left: Any, right: Any) -> Operand:
    """`passed` is the number of points at or before each `x`."""
    last = xp.shape[0] - 1
    low = (passed - 1).call("minimum", last - 1).call("maximum", 0)
    high = (low + 1).call("minimum", last)
    x0, x1, f0, f1 = (take_slices(vector, 0, at) for vector in (xp, fp) for at in (low, high))
    values = f0
    if last:
        slope = (f1 - f0) / (x1 - x0)
        values, from_above = slope * (x - x0) + f0, slope * (x - x1) + f1
        # Beside an infinite value, only the other end gives a number. Between two of them, neither does.
        from_above = (from_above.differs(from_above) & f0.equals(f1)).where(f0, from_above)
        values = values.equals(values).where(values, from_above)
        values = x.equals(x).where(x.equals(x1).where(f1, x.equals(x0).where(f0, values)), x)
    return (x < x0).where(left, (x > x1).where(right, values))


def _wrapped(points: Any, period: Any) -> Any:
    return ops.compute_in(dtypes.float64, "remainder", points, period)


@native(left_to_numpy=at_any_size)
def interp(door: Door, x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None) -> Any:
    x, xp, fp = door.convert(x), _vector(door, xp, "xp"), _vector(door, fp, "fp")
    dtype = dtypes.complex128 if fp._form.dtype.kind == "c" else dtypes.float64
    for points in (x, xp):
        require_cast(points._form.dtype.working, dtypes.float64, "safe")
    x, xp, fp = ops.cast(x, dtypes.float64), ops.cast(xp, dtypes.float64), ops.cast(fp, dtype)
    if xp.size != fp.size:
        raise ValueError("fp and xp are not of the same length.")
    if not xp.size:
        if x.size:
            raise ValueError("array of sample points is empty")
        return ops.copy(x, dtype)
    if period is not None:
        if period == 0:
            raise ValueError("period must be a non-zero value")
        period, left, right = abs(period), None, None
        x, (xp, order) = _wrapped(x, period), sorting.sort_with_order(_wrapped(xp, period))
        xp, fp = concatenate([xp[-1:] - period, xp, xp[:1] + period], 0, dtypes.float64), take_slices(fp, 0, order)
        fp = concatenate([fp[-1:], fp, fp[:1]], 0, dtype)
    left, right = fp[0, ...] if left is None else left, fp[-1, ...] if right is None else right
    ends = [ops.cast(door.convert(end), dtype) for end in (left, right)]
    passed = operand(sorting.insertion_points(xp, x, right=True))
    pieces = zip(*(parts(each) if dtype.kind == "c" else [each] for each in (fp, *ends)))
    found = [_interpolated(operand(x), operand(xp), operand(values), passed, *outer) for values, *outer in pieces]
    result = from_parts(found[0], found[1], dtype) if dtype.kind == "c" else found[0]
    return door.result(ops.copy(as_class(door.cls, result), None, range(x.ndim)))
