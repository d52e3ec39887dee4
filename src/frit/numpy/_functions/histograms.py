"""Histograms. Bins are found elementwise, so that fuses with whatever makes the data."""

from dataclasses import dataclass
from math import prod
from operator import index
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import Value
from frit._ops import elementwise as ops
from frit._ops.access.positions import iota
from frit._ops.operand import Operand, as_class, operand
from frit._ops.ordering import counting
from frit._ops.reduce import reduce
from frit.numpy._arguments import flat, inexact, zero_unless
from frit.numpy._door import Door, Unsupported, promoted, require_cast, scalar_of
from frit.numpy._functions.ranges import spread_along
from frit.numpy._left_to_numpy import at_any_size
from frit.numpy._registry import native

_NOT_RISING = "`bins` must increase monotonically, when an array"
_NO_RANGE = "the range of the data is not finite, or too narrow for that many bins"


@dataclass
class _Axis:
    edges: Any
    are_even: bool
    zero: Any = 0  # It raises when it is computed, if edges on the device turn out to be bad.

    @property
    def count(self) -> int:
        return self.edges.size - 1

    def bins_of(self, numbers: Any) -> Operand:
        dtype = promoted(numbers, self.edges).working
        return counting.bins_between(ops.cast(numbers, dtype), ops.cast(self.edges, dtype), self.are_even) + self.zero


def _spanning(door: Door, numbers: Any, count: int) -> _Axis:
    """Even bins from the least number to the greatest, without waiting for those."""
    dtype = inexact(numbers)
    least, greatest = (operand(reduce(ufunc, numbers, [0], dtype.working)) for ufunc in ("minimum", "maximum"))
    margin = least.equals(greatest).to(dtype.working) * 0.5
    least, greatest, turns = least - margin, greatest + margin, iota(Operand, count + 1, numbers._form.device)
    edges = as_class(door.cls, (turns < count).where(turns * ((greatest - least) / count) + least, greatest).to(dtype))
    return _Axis(edges, True, zero_unless(~(operand(edges[:-1]) < edges[1:]), _NO_RANGE))


def _axis_for(door: Door, numbers: Any, bins: Any, limits: Any, dtype: DType) -> _Axis:
    """Even bins between given limits have the common type of those and `dtype`."""
    if isinstance(bins, str) or numbers._form.dtype.kind == "c":
        raise Unsupported
    if not (bins._form.shape if isinstance(bins, Value) else numpy.shape(bins)):
        if limits is None and numbers.size and index(bins) > 0:
            return _spanning(door, numbers, index(bins))
        if limits is not None:
            limits = [scalar_of(limit) if isinstance(limit, Value) else limit for limit in limits]
        edges = numpy.histogram_bin_edges(numpy.empty(0, dtype.numpy), index(bins), limits)
        return _Axis(door.adopt(edges), True)
    edges = door.convert(bins)
    if edges.ndim != 1 or not edges.size:
        raise ValueError(f"`bins` must be 1d and not empty, when an array; got shape {edges.shape}")
    if isinstance(bins, Value):
        return _Axis(edges, False, zero_unless(operand(edges[:-1]) > edges[1:], _NOT_RISING))
    numpy.histogram_bin_edges((), bins)
    return _Axis(edges, False)


def _totals(door: Door, bins: Value, count: int, weights: Any) -> Any:
    """Of `count` bins, leaving out one more. Weights are summed in 64 bits."""
    bins = counting.narrowed(as_class(door.cls, bins), count + 1)
    if weights is None:
        return counting.tally(bins, count + 1)[:count]
    wide = {"f": dtypes.float64, "c": dtypes.complex128}.get(weights._form.dtype.kind, dtypes.int64)
    return counting.weighted_tally(ops.cast(weights, wide), bins, count + 1)[:count]


def _samples(door: Door, a: Any, weights: Any) -> tuple[Any, Any]:
    a, weights = door.convert(a), weights if weights is None else door.convert(weights)
    if weights is not None and weights.shape != a.shape:
        raise ValueError("weights should have the same shape as a.")
    a = ops.cast(a, dtypes.uint8) if a._form.dtype is dtypes.bool_ else a
    return flat(a), weights if weights is None else flat(weights)


def _widths(edges: Any) -> Operand:
    return (operand(edges[1:]) - edges[:-1]).to(dtypes.float64)


@native(left_to_numpy=at_any_size)
def histogram_bin_edges(door: Door, a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Any:
    a, _ = _samples(door, a, weights)
    return _axis_for(door, a, bins, range, a._form.dtype).edges


@native(left_to_numpy=at_any_size)
def histogram(door: Door, a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    a, weights = _samples(door, a, weights)
    axis = _axis_for(door, a, bins, range, a._form.dtype)
    totals = _totals(door, axis.bins_of(a), axis.count, weights)
    if weights is not None:
        totals = ops.cast(totals, weights._form.dtype)
    if density:
        totals = as_class(door.cls, operand(totals) / _widths(axis.edges) / operand(totals).sum([0]))
    return totals, axis.edges


def _for_each(given: Any, rank: int, name: str) -> list[Any]:
    entries = list(given) if numpy.iterable(given) else [given] * rank
    if len(entries) != rank:
        raise ValueError(f"expected {name} to have an entry for each of the {rank} dimensions, got {len(entries)}")
    return entries


def _columns(door: Door, sample: Any) -> list[Any]:
    """An array has a row for each point; a sequence has an item for each dimension."""
    is_table = getattr(sample, "ndim", None) == 2
    sample = door.convert(sample)
    if sample.ndim > 2:
        raise ValueError(f"expected a sample with one or two dimensions, got shape {sample.shape}")
    return list(sample.T if is_table else sample) if sample.ndim == 2 else [flat(sample)]


@native(left_to_numpy=at_any_size)
def histogramdd(
    door: Door, sample: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    columns = _columns(door, sample)
    rank = len(columns)
    options = zip(columns, _for_each(bins, rank, "bins"), _for_each(range, rank, "range"))
    axes = [_axis_for(door, *each, dtypes.float16 if _has_dtype(each[2]) else dtypes.float64) for each in options]
    if weights is not None:
        weights = _samples(door, columns[0], weights)[1]
        require_cast(weights._form.dtype.working, dtypes.float64, "safe")
        weights = ops.cast(weights, dtypes.float64)
    shape = tuple(axis.count for axis in axes)
    cells: Any = 0
    is_outside: Any = False
    for axis, column in zip(axes, columns):
        found = axis.bins_of(column)
        cells, is_outside = cells * axis.count + found, found.equals(axis.count) | is_outside
    totals = _totals(door, is_outside.where(prod(shape), cells), prod(shape), weights)
    totals = operand(totals).to(dtypes.float64).reshape(shape)
    if density:
        whole = totals.reshape((prod(shape),)).sum([0])
        for number, axis in enumerate(axes):
            totals = totals / spread_along(as_class(door.cls, _widths(axis.edges)), number, rank)
        totals = totals / whole
    return as_class(door.cls, totals), [axis.edges for axis in axes]


def _has_dtype(limits: Any) -> bool:
    """Whether limits are floats of NumPy's or frit's, whose dtype the edges then have."""
    return limits is not None and any(getattr(limit, "dtype", numpy.dtype(int)).kind == "f" for limit in limits)


@native(left_to_numpy=at_any_size)
def histogram2d(
    door: Door, x: Any, y: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    if len(x) != len(y):
        raise ValueError("x and y must have the same length.")
    if numpy.iterable(bins) and len(list(bins)) not in (1, 2):  # One set of edges serves both.
        bins = [bins, bins]
    totals, edges = histogramdd(door, [door.convert(x), door.convert(y)], bins, range, density, weights)
    return totals, *edges


@native(left_to_numpy=at_any_size)
def bincount(door: Door, x: Any, /, weights: Any = None, minlength: Any = 0) -> Any:
    x, minlength = door.array(x), index(minlength)
    if x.ndim != 1 or minlength < 0:
        raise ValueError(f"expected a vector and a length of at least 0, got shape {x.shape} and {minlength}")
    require_cast(x._form.dtype, dtypes.int64, "same_kind")
    if weights is not None:
        weights = door.array(weights)
        require_cast(weights._form.dtype, dtypes.float64, "safe")
        if weights.shape != x.shape:
            raise ValueError("The weights and list don't have the same length.")
    if not x.size:
        return counting.tally(x, minlength)
    x = ops.cast(x, dtypes.uint8) if x._form.dtype is dtypes.bool_ else x
    # Read as unsigned, a negative number is the greatest, so one pass finds both the length and the error.
    unsigned = dtypes.integer("u", x._form.dtype.itemsize)
    greatest = int(scalar_of(reduce("maximum", ops.cast(x, unsigned), [0], unsigned)))
    if greatest > min(x._form.dtype.limits[1], dtypes.int64.limits[1]):
        raise ValueError("'list' argument must have no negative elements")
    count = max(greatest + 1, minlength)
    if weights is None:
        return counting.tally(x, count)
    return counting.weighted_tally(ops.cast(weights, dtypes.float64), x, count)
