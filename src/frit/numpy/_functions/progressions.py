"""Geometric progressions."""

from operator import index
from typing import Any

import numpy

from frit._ops import elementwise as ops
from frit._ops.access.slicing import sliced
from frit._ops.joining import concatenate
from frit._ops.layouts import rearranged
from frit._ops.reduce import scan
from frit._ops.views import broadcast_to
from frit.numpy._arguments import shape_of
from frit.numpy._door import NUMBERS, Door, dtype_of, promoted
from frit.numpy._elementwise import lazy
from frit.numpy._functions.creation import ones
from frit.numpy._functions.joining import with_rank
from frit.numpy._functions.predicates import holds_everywhere
from frit.numpy._functions.ranges import counting, linspace, spread_along
from frit.numpy._left_to_numpy import when_small
from frit.numpy._registry import native


@native(always=True, left_to_numpy=when_small)
def logspace(
    door: Door,
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: Any = None,
    axis: int = 0,
) -> Any:
    if type(base) not in NUMBERS and (base := door.convert(base)).ndim:
        given = [door.convert(each) for each in (start, stop, base)]
        start, stop, base = (with_rank(each, max(other.ndim for other in given)) for each in given)
        base = rearranged(base, numpy.expand_dims, axis)
    powers = lazy(door).power(base, linspace(door, start, stop, num, endpoint, axis=axis))
    return powers if dtype is None else ops.cast(powers, dtype_of(dtype))


@native(left_to_numpy=when_small)
def geomspace(
    door: Door, start: Any, stop: Any, num: Any = 50, endpoint: bool = True, dtype: Any = None, axis: int = 0
) -> Any:
    start, stop, xp = door.convert(start), door.convert(stop), lazy(door)
    if not holds_everywhere(xp.logical_and(start, stop)):
        raise ValueError("Geometric sequence cannot include zero")
    work = promoted(start, stop, numpy.float64, numpy.dtype(dtype))
    # The logarithms are taken with the start turned to the positive axis.
    start, stop = ops.cast(start, work), ops.cast(stop, work)
    turn = xp.sign(start)
    start, stop = xp.divide(start, turn), xp.divide(stop, turn)
    values = logspace(door, xp.log10(start), xp.log10(stop), num, endpoint)
    positions = spread_along(counting(door, num), 0, values.ndim)
    if endpoint:
        values = ops.where(xp.equal(positions, num - 1), stop, values, work)
    values = xp.multiply(ops.where(xp.equal(positions, 0), start, values, work), turn)
    values = values if dtype is None else ops.cast(values, dtype_of(dtype))
    return rearranged(values, numpy.moveaxis, 0, axis) if axis else values


@native(left_to_numpy=when_small)
def vander(door: Door, x: Any, N: Any = None, increasing: bool = False) -> Any:
    x = door.convert(x)
    if x.ndim != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    (count,), dtype = shape_of(x.size if N is None else index(N)), promoted(x, numpy.int64)
    if count < 2 or not x.size:
        return ones(door, (x.size, count), dtype.numpy)
    powers = scan("multiply", broadcast_to(sliced(x, [..., None]), (x.size, count - 1)), 1, dtype)
    pieces = [ones(door, (x.size, 1), dtype.numpy), powers if increasing else powers[:, ::-1]]
    return concatenate(pieces if increasing else pieces[::-1], 1, dtype, (0, 1))
