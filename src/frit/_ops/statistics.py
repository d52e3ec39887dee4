"""Means and variances, in the steps that NumPy takes, so that they round alike."""

from collections.abc import Sequence
from math import prod
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import V, Value
from frit._ops.elementwise import compute_in, where
from frit._ops.parts import parts
from frit._ops.reduce import reduce
from frit._ops.views import broadcast_to

_EXACT_IN_FLOAT32 = 1 << 24


def _sum(value: V, axes: Sequence[int], dtype: DType, keepdims: bool, mask: Value | None) -> V:
    if mask is not None:
        value = where(mask, value, 0, value._form.dtype)
    return reduce("add", value, axes, dtype, keepdims)


def _count(value: Value, axes: Sequence[int], keepdims: bool, mask: Value | None) -> Any:
    shape = value._form.shape
    if mask is None:
        return prod(shape[axis] for axis in axes)
    return reduce("add", broadcast_to(mask, shape), axes, dtypes.int64, keepdims)


def _divided(total: V, count: Any, result: DType) -> V:
    """As if in double precision. A count that float32 holds exactly gives the same bits there."""
    loop = total._form.dtype
    if not (loop is dtypes.float32 and type(count) is int and count <= _EXACT_IN_FLOAT32):
        loop = dtypes.complex128 if loop.kind == "c" else dtypes.float64
    return compute_in(loop, "divide", total, count, result=result)


def mean(value: V, axes: Sequence[int], dtype: DType, keepdims: bool = False, mask: Value | None = None) -> V:
    """Of the elements where `mask` is true."""
    return _divided(_sum(value, axes, dtype.working, keepdims, mask), _count(value, axes, keepdims, mask), dtype)


def squared_magnitude(value: V) -> V:
    """In the working type of a real or complex value's parts."""
    dtype = value._form.dtype
    if dtype.kind != "c":
        return compute_in(dtype.working, "square", value)
    real, imaginary = parts(value)
    return compute_in(dtype.real, "add", squared_magnitude(real), squared_magnitude(imaginary))


def variance(
    deviations: V, axes: Sequence[int], dtype: DType, ddof: float, keepdims: bool = False, mask: Value | None = None
) -> V:
    """From the deviations about a mean. The result has the working type of `dtype`, for the caller to round."""
    count = _count(deviations, axes, keepdims, mask)
    if mask is None:
        freedom = max(count - ddof, 0)
    else:
        freedom = compute_in(dtypes.float64, "maximum", compute_in(dtypes.float64, "subtract", count, ddof), 0)
    return _divided(_sum(squared_magnitude(deviations), axes, dtype.working, keepdims, mask), freedom, dtype.working)
