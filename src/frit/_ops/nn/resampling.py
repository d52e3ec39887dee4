"""Linear maps of an array's last axes in which each new position has a few taps: interpolation, and padding by copies.

The gradient is the same map with its tables transposed, so it too only gathers, and needs no atomics.
"""

from collections.abc import Callable
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.exchange import from_host
from frit._ops.access.positions import gather
from frit._ops.autograd.rules import differentiable
from frit._ops.fused import fused
from frit._ops.nn import taps
from frit._ops.nn.rounding import as_images
from frit._ops.operand import Operand
from frit._runtime.device import Device

MOST_JOINT_TAPS = 16  # Beyond this, axes are resampled one after another.


class Sampling(NamedTuple):
    """One axis goes from `extent` positions to `count`, by one of the methods in `taps`."""

    method: Callable[..., taps.Taps]
    extent: int
    count: int  # type: ignore[assignment]
    options: tuple[Any, ...]


@lru_cache(256)
def _table(sampling: Sampling, backwards: bool, device: Device, working: DType) -> tuple[Operand, Operand | None]:
    real = working.numpy.type
    found = sampling.method(sampling.extent, sampling.count, real, *sampling.options)
    sources, weights = taps.transposed(found, sampling.extent, real) if backwards else found
    return from_host(Operand, sources, device), None if weights is None else from_host(Operand, weights, device)


@fused
def _combined(x: Operand, first: int, dtype: DType, channels_last: bool, *tables: Any) -> Operand:
    """`tables` are the sources and the weights of each axis in turn, from `first` on."""
    rank, picks = len(tables) // 2, []
    after = len(x.shape) - first - rank
    weight: Any = None
    for place, (sources, weights) in enumerate(zip(tables[::2], tables[1::2])):
        shape = [1] * (2 * rank)
        shape[place], shape[rank + place] = sources.shape
        picks.append((first + place, sources.reshape(shape)))
        if weights is not None:
            weights = weights.reshape((*shape, *[1] * after))
            weight = weights if weight is None else weight * weights
    terms = gather(x, picks, first, trusted=True)
    if weight is None:
        return as_images(terms.reshape((*terms.shape[: first + rank], *x.shape[first + rank :])), dtype, channels_last)
    total = weight.equals(0).where(0, terms * weight).sum(range(first + rank, first + 2 * rank))
    if dtype.is_integer:
        total = (total + 0.5).call("maximum", dtype.limits[0]).call("minimum", dtype.limits[1]).call("floor")
    return as_images(total, dtype, channels_last)


@differentiable
def resampled(x: Any, samplings: tuple[Sampling, ...], channels_last: bool, backwards: bool = False) -> Any:
    form = x._form
    working = dtypes.float64 if form.dtype.real is dtypes.float64 else dtypes.float32
    tables = [_table(sampling, backwards, form.device, working) for sampling in samplings]
    first = len(form.shape) - len(tables)
    if prod(sources.shape[1] for sources, _ in tables) <= MOST_JOINT_TAPS:
        return _combined(x, first, form.dtype, channels_last, *[each for table in tables for each in table])
    for axis in reversed(range(first, len(form.shape))):
        dtype = form.dtype if axis == first else form.dtype.working
        x = _combined(x, axis, dtype, channels_last, *tables[axis - first])
    return x


@resampled.gradient("x")
def _(gradient: Operand, samplings: tuple[Sampling, ...], channels_last: bool, backwards: bool) -> Any:
    return resampled(gradient, samplings, channels_last, not backwards)
