"""The functions at the top of `cupyx`."""

from typing import Any

import numpy

import frit.cupy as cp
from frit._primitives.special import RSQRT
from frit.cupyx._pointwise import pointwise

rsqrt = pointwise("rsqrt", lambda x: 1 / x.call("sqrt") if x.dtype.kind == "c" else x.call(RSQRT), kinds="fc")


def scatter_add(a: Any, slices: Any, value: Any) -> None:
    cp.add.at(a, slices, value)


def scatter_max(a: Any, slices: Any, value: Any) -> None:
    cp.maximum.at(a, slices, value)


def scatter_min(a: Any, slices: Any, value: Any) -> None:
    cp.minimum.at(a, slices, value)


# Pinning is a hint for speed, and frit's copies go through pinned buffers of its own.
empty_pinned, zeros_pinned = numpy.empty, numpy.zeros


def empty_like_pinned(a: Any, dtype: Any = None, order: Any = "K", subok: None = None, shape: Any = None) -> Any:
    if subok is not None:
        raise TypeError("subok is not supported")
    if order == "K" and shape is None:
        model = numpy.lib.stride_tricks.as_strided(numpy.empty(0, a.dtype), a.shape, a.strides)
        return numpy.empty_like(model, dtype)
    order = order if order in "CF" else "F" if a.flags.fnc else "C"
    return numpy.empty(a.shape if shape is None else shape, a.dtype if dtype is None else dtype, order)


def zeros_like_pinned(a: Any, dtype: Any = None, order: Any = "K", subok: None = None, shape: Any = None) -> Any:
    array = empty_like_pinned(a, dtype, order, subok, shape)
    array.fill(0)
    return array
