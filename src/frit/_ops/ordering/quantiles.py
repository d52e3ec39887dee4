"""Quantiles of sorted rows, by Hyndman and Fan's nine definitions and the roundings of the linear one."""

from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._ops.access.along import take_along
from frit._ops.access.slicing import along
from frit._ops.operand import Operand

# The plotting positions, alpha and beta, of the continuous definitions.
_POSITIONS = {"interpolated_inverted_cdf": (0, 1), "hazen": (0.5, 0.5), "weibull": (0, 0)}
_POSITIONS |= {"median_unbiased": (1 / 3, 1 / 3), "normal_unbiased": (3 / 8, 3 / 8)}
_ROUNDINGS = {"lower": "floor", "higher": "ceil", "nearest": "rint"}


def count_numbers(rows: Operand) -> Operand:
    return rows.equals(rows).sum([len(rows.shape) - 1], keepdims=True)


def at_ranks(ordered: Operand, ranks: Operand, count: Any) -> Operand:
    """Ranks are whole numbers of any dtype, and are kept among the first `count` of their row."""
    places = ranks.to(dtypes.int64).call("minimum", count - 1).call("maximum", 0)
    return take_along(ordered, len(ordered.shape) - 1, places.broadcast((*ordered.shape[:-1], places.shape[-1])))


def _ranks(fractions: Operand, count: Any, method: str) -> tuple[Operand, Operand | None]:
    """A whole rank, and how far the quantile lies from there towards the next; None if it is always an element."""
    if method in _ROUNDINGS:
        return (fractions * (count - 1)).call(_ROUNDINGS[method]), None
    if method in ("inverted_cdf", "closest_observation"):
        return (fractions * count).call("ceil" if method == "inverted_cdf" else "rint") - 1, None
    if method in _POSITIONS:
        alpha, beta = _POSITIONS[method]
        exact = fractions * count + (fractions * (1 - alpha - beta) + alpha) - 1
    else:
        exact = fractions * count - 1 if method == "averaged_inverted_cdf" else fractions * (count - 1)
    whole = exact.call("floor")
    if method in ("midpoint", "averaged_inverted_cdf"):
        between, on = (0.5, 0.0) if method == "midpoint" else (1.0, 0.5)
        return whole, exact.equals(whole).where(exact.filled(on), between)
    return whole, exact - whole


def quantiles(ordered: Operand, fractions: Operand, count: Any, method: str, dtype: DType) -> Operand:
    """Of the first `count` elements of each row. The vector of fractions takes the place of the last axis."""
    ranks, weights = _ranks(fractions, count, method)
    below = at_ranks(ordered, ranks, count)
    if weights is None:
        return below.to(dtype)
    above, work = at_ranks(ordered, ranks.to(dtypes.int64) + 1, count), dtype.working
    gap = above - below if ordered.dtype.kind == "f" else above.to(work) - below.to(work)
    from_below, from_above = below.to(work) + gap * weights.to(work), above.to(work) - gap * (1 - weights).to(work)
    return (weights < 0.5).where(from_below, from_above).to(dtype)


def middle(ordered: Operand, count: Operand, dtype: DType) -> Operand:
    """The mean of the middle one or two of those elements. The last axis stays."""
    below, above = (at_ranks(ordered, rank // 2, count).to(dtype.working) for rank in (count - 1, count))
    return ((count & 1).equals(1) | count.equals(0)).where(below, (below + above) / 2).to(dtype)


def unless_nan(ordered: Operand, results: Operand) -> Operand:
    """A row that has a NaN gives that."""
    if ordered.dtype.kind not in "fc":
        return results
    last = along(ordered, len(ordered.shape) - 1, slice(-1, None))
    return last.equals(last).where(results, last).to(results.dtype)
