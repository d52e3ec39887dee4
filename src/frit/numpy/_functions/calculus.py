"""Differences and integrals of samples."""

from collections.abc import Callable
from math import tau
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_tuple

from frit import _dtypes as dtypes
from frit._ops import elementwise as ops
from frit._ops import joining
from frit._ops.access.slicing import along
from frit._ops.operand import Operand, as_class, operand
from frit._ops.reduce import reduce, scan
from frit.numpy._arguments import axis_of, flat, inexact, memory_order
from frit.numpy._door import NUMBERS, Door, Unsupported, promoted, require_cast
from frit.numpy._elementwise import lazy, loop_of
from frit.numpy._functions.ranges import spread_along
from frit.numpy._functions.reductions import diff, reduced
from frit.numpy._left_to_numpy import when_small
from frit.numpy._registry import native

Part = Callable[..., Operand]  # takes the bounds of a slice along the axis


def _parts(value: Any, axis: int) -> Part:
    return lambda *bounds: along(value, axis, slice(*bounds))


def _even_slopes(f: Part, step: Any, edge_order: int) -> list[Operand]:
    middle = (f(2, None) - f(-2)) / (2.0 * step)
    if edge_order == 1:
        return [(f(1, 2) - f(1)) / step, middle, (f(-1, None) - f(-2, -1)) / step]
    first = -1.5 / step * f(1) + 2.0 / step * f(1, 2) + -0.5 / step * f(2, 3)
    return [first, middle, 0.5 / step * f(-3, -2) + -2.0 / step * f(-2, -1) + 1.5 / step * f(-1, None)]


def _uneven_slopes(f: Part, steps: Operand, axis: int, edge_order: int) -> list[Operand]:
    """Those of the parabola through each three neighbours, whose steps are `g` and `h`."""
    step = _parts(steps, axis)
    g, h, centre = step(-1), step(1, None), f(1, -1)
    # With equal steps throughout, NumPy does not read the centre, which matters if it is not finite.
    is_even = reduce("bitwise_and", g.equals(h), range(len(g.shape)), dtypes.bool_)
    centre = (is_even & ~centre.call("isfinite")).where(0, centre)
    middle = -h / (g * (g + h)) * f(-2) + (h - g) / (g * h) * centre + g / (h * (g + h)) * f(2, None)
    if edge_order == 1:
        return [(f(1, 2) - f(1)) / step(1), middle, (f(-1, None) - f(-2, -1)) / step(-1, None)]
    g, h = step(1), step(1, 2)
    first = -(2.0 * g + h) / (g * (g + h)) * f(1) + (g + h) / (g * h) * f(1, 2) - g / (h * (g + h)) * f(2, 3)
    g, h = step(-2, -1), step(-1, None)
    last = h / (g * (g + h)) * f(-3, -2) - (h + g) / (g * h) * f(-2, -1) + (2.0 * h + g) / (h * (g + h)) * f(-1, None)
    return [first, middle, last]


def _slopes(door: Door, f: Any, axis: int, spacing: Any, edge_order: int) -> Any:
    dtype = inexact(f)
    samples = _parts(operand(f).to(dtype), axis)
    if type(spacing) not in NUMBERS:
        spacing = door.convert(spacing)
        if spacing.ndim > 1:
            raise ValueError("distances must be either scalars or 1d")
        if spacing.ndim and spacing.size != f.shape[axis]:
            raise ValueError("when 1d, distances must match the length of the corresponding dimension")
        spacing = operand(spacing).to(inexact(spacing))
    if f.shape[axis] <= edge_order:
        raise ValueError(f"a numerical gradient needs at least {edge_order + 1} elements along axis {axis}")
    if type(spacing) in NUMBERS:
        pieces = _even_slopes(samples, numpy.float64(spacing) if spacing == 0 else spacing, edge_order)
    elif spacing.shape:
        points = _parts(spread_along(spacing, axis, f.ndim), axis)
        pieces = _uneven_slopes(samples, points(1, None) - points(-1), axis, edge_order)
    else:
        pieces = _even_slopes(samples, spacing, edge_order)
    return as_class(door.cls, joining.concatenate(pieces, axis, dtype, memory_order("K", f._form)))


@native(left_to_numpy=when_small)
def gradient(door: Door, f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    f = door.convert(f)
    axes = range(f.ndim) if axis is None else normalize_axis_tuple(axis, f.ndim)
    if not varargs or (len(varargs) == 1 and not numpy.ndim(varargs[0])):
        varargs = (varargs or (1.0,)) * len(axes)
    if len(varargs) != len(axes):
        raise TypeError("invalid number of arguments")
    if edge_order > 2:
        raise ValueError("'edge_order' greater than 2 not supported")
    if f._form.dtype.kind == "b":
        raise Unsupported
    found = tuple(_slopes(door, f, *each, edge_order) for each in zip(axes, varargs))
    return found[0] if len(found) == 1 else found


@native(left_to_numpy=when_small)
def trapezoid(door: Door, y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y, xp = door.convert(y), lazy(door)
    samples = _parts(y, axis_of(axis, y))
    if x is None:
        widths = dx if type(dx) in NUMBERS else door.convert(dx)
    elif (x := door.convert(x)).ndim == 1:
        widths = spread_along(diff(door, x), axis_of(axis, y), y.ndim)
    else:
        widths = diff(door, x, axis=axis)
    product = loop_of(numpy.multiply, (widths, y))[-1]
    dtype = product if product.kind in "fc" else dtypes.float64
    heights = ops.compute_in(
        y._form.dtype.working if product.is_half else y._form.dtype, "add", samples(1, None), samples(-1)
    )
    areas = xp.divide(ops.compute_in(product.working, "multiply", widths, heights), 2.0)
    return door.result(ops.cast(reduced(door, "add", areas, axis), dtype))


@native(left_to_numpy=when_small)
def ediff1d(door: Door, ary: Any, to_end: Any = None, to_begin: Any = None) -> Any:
    ary = flat(door.convert(ary))
    differences, dtype = lazy(door).subtract(ary[1:], ary[:-1]), ary._form.dtype
    pieces = [flat(door.convert(piece)) for piece in (to_begin, differences, to_end) if piece is not None]
    for piece in pieces:
        require_cast(piece._form.dtype, dtype, "same_kind")
    return differences if len(pieces) == 1 else joining.concatenate(pieces, 0, dtype)


@native(left_to_numpy=when_small)
def unwrap(door: Door, p: Any, discont: Any = None, axis: int = -1, *, period: Any = tau) -> Any:
    p, period, xp = door.convert(p), door.operand(period), lazy(door)
    axis, dtype = axis_of(axis, p), promoted(p, period)
    wide = ops.cast(p, p._form.dtype.working)
    jumps, half = diff(door, wide, axis=axis), period // 2 if dtype.is_integer else period / 2
    least = xp.add(xp.remainder(xp.subtract(jumps, -half), period), -half)
    # A jump of half a period keeps its direction.
    is_turned = xp.logical_and(xp.equal(least, -half), xp.greater(jumps, 0))
    if dtype.is_integer:
        is_turned = xp.logical_and(is_turned, period % 2 == 0)
    corrections = xp.subtract(ops.where(is_turned, half, least, least._form.dtype), jumps)
    is_small = xp.less(xp.absolute(jumps), period / 2 if discont is None else discont)
    corrections = ops.where(is_small, 0, corrections, corrections._form.dtype)
    later = xp.add(along(wide, axis, slice(1, None)), scan("add", corrections, axis, dtype.working))
    return joining.concatenate([along(p, axis, slice(1)), later], axis, dtype, memory_order("K", p._form))
