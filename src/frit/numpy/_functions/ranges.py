"""Arrays whose elements follow from their positions: ranges, grids, diagonals and triangles."""

import math
from collections.abc import Sequence
from operator import index
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.value import Value
from frit._ops import elementwise as ops
from frit._ops.access.positions import iota
from frit._ops.access.slicing import sliced
from frit._ops.joining import stack
from frit._ops.layouts import rearranged
from frit._ops.operand import as_class, operand
from frit._ops.reduce import reduce
from frit._ops.views import broadcast_to
from frit._runtime.choosing import default_device
from frit.numpy._arguments import flat, shape_of
from frit.numpy._door import NUMBERS, Door, Foreign, Unsupported, dtype_of, promoted, scalar_of
from frit.numpy._elementwise import lazy
from frit.numpy._functions.creation import converted, new_form, zeros
from frit.numpy._registry import native
from frit.numpy._tracking import off_tape


def counting(door: Door, count: int) -> Any:
    return iota(door.cls, count, default_device())


def spread_along(line: Any, axis: int, rank: int) -> Any:
    """A view of a vector as the only long axis of `rank`."""
    return sliced(line, [slice(None) if other == axis else None for other in range(rank)])


def _number(door: Door, given: Any) -> Any:
    """A bound of a range, which the host must know."""
    number = door.operand(given)
    if isinstance(number, Value) and number._form.shape:
        raise Unsupported
    return scalar_of(off_tape(number, "use as the bound of a range")) if isinstance(number, Value) else number


@native(always=True)
def arange(door: Door, start: Any = None, stop: Any = None, step: Any = None, dtype: Any = None) -> Any:
    if start is None and stop is None:
        raise TypeError("arange() requires stop to be specified.")
    if stop is None:
        start, stop = None, start
    start, stop, step = (_number(door, usual if x is None else x) for x, usual in ((start, 0), (stop, 0), (step, 1)))
    common = dtype_of(numpy.result_type(numpy.intp, *map(numpy.asarray, (start, stop, step))))
    dtype = common if dtype is None else dtype_of(dtype)
    if common.kind == "c" or dtype.kind == "b":
        return door.adopt(numpy.arange(start, stop, step, dtype=dtype.numpy))
    length = (stop - start) / step
    if not math.isfinite(length):
        raise ValueError("arange: cannot compute length")
    count = max(math.ceil(length), 0)
    # As in NumPy, the step is the difference between the first two elements, in the result's dtype.
    leading = numpy.zeros(2, dtype.numpy)
    leading[: min(count, 2)] = [start, start + step][:count]
    work = dtype.working
    first, second = leading = leading.astype(work.numpy)
    difference = numpy.diff(leading)[0]
    positions = values = counting(door, count)
    if difference != 1:
        values = ops.compute_in(work, "multiply", values, difference)
    if first:
        values = ops.compute_in(work, "add", values, first)
    if not work.is_integer and (first + difference != second or (not first and numpy.signbit(difference.real))):
        values = ops.where(lazy(door).less(positions, 2), ops.where(positions, second, first, work), values, work)
    return ops.cast(values, dtype)


def _between_arrays(
    door: Door, start: Any, stop: Any, num: int, endpoint: bool, retstep: bool, dtype: Any, axis: Any
) -> Any:
    bounds = [bound if type(bound) in NUMBERS else door.convert(bound) for bound in (start, stop)]
    natural, gaps = promoted(*bounds, 1.0), num - 1 if endpoint else num
    first, last = (operand(ops.cast(door.convert(bound), natural.working)) for bound in bounds)
    span = last - first
    positions = spread_along(operand(counting(door, num)), 0, len(span.shape) + 1)
    step, values = span / max(gaps, 1), positions.to(natural.working)
    # As in NumPy, one step that may have underflowed changes how all are taken.
    has_zero = reduce("bitwise_or", step.equals(0), range(len(span.shape)), dtypes.bool_)
    values = has_zero.where(values / max(gaps, 1) * span, values * step) + first
    if endpoint and num > 1:
        values = positions.equals(num - 1).where(last, values)
    dtype = natural if dtype is None else dtype_of(dtype)
    values = as_class(door.cls, ops.copy(values.call("floor") if dtype.is_integer else values, dtype))
    values = rearranged(values, numpy.moveaxis, 0, axis) if axis else values
    if not retstep:
        return values
    return values, door.result(as_class(door.cls, step.to(natural))) if gaps > 0 else math.nan


@native(always=True)
def linspace(
    door: Door,
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
) -> Any:
    num, xp = index(num), lazy(door)
    if num < 0:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    if not all(type(bound) in NUMBERS for bound in (start, stop)):
        return _between_arrays(door, start, stop, num, endpoint, retstep, dtype, axis)
    if axis not in (0, -1):
        raise numpy.exceptions.AxisError(axis, 1)
    natural = dtype_of(numpy.result_type(start, stop, 1.0))
    dtype, work = natural if dtype is None else dtype_of(dtype), natural.working
    start, stop, gaps = work.numpy.type(start), work.numpy.type(stop), num - 1 if endpoint else num
    step = (stop - start) / gaps if gaps > 0 else math.nan
    positions = counting(door, num)
    values = ops.cast(positions, work)
    if gaps > 0 and step:
        values = xp.multiply(values, step)
    else:  # The step may have underflowed.
        values = xp.multiply(xp.divide(values, max(gaps, 1)), stop - start)
    values = xp.add(values, start)
    if endpoint and num > 1:
        values = ops.where(xp.equal(positions, num - 1), stop, values, work)
    values = ops.cast(xp.floor(values) if dtype.is_integer else values, dtype)
    return (values, natural.numpy.type(step) if gaps > 0 else step) if retstep else values


def _by_diagonals(door: Door, comparison: str, rows: Any, columns: Any, k: Any) -> Any:
    """Compares each element's diagonal with the kth."""
    rows, columns = shape_of((rows, rows if columns is None else columns))
    xp = lazy(door)
    k = max(-rows, min(index(k), columns))  # Any further out gives the same, and might overflow.
    return getattr(xp, comparison)(counting(door, columns), spread_along(xp.add(counting(door, rows), k), 0, 2))


@native(always=True)
def eye(door: Door, N: Any, M: Any = None, k: Any = 0, dtype: Any = float, order: Any = "C") -> Any:
    diagonal = _by_diagonals(door, "equal", N, M, k)
    return converted(diagonal, new_form(diagonal.shape, dtype, order).dtype.numpy, order, None)


@native(always=True)
def identity(door: Door, n: Any, dtype: Any = None) -> Any:
    return eye(door, n, dtype=dtype)


@native(always=True)
def tri(door: Door, N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    return ops.cast(_by_diagonals(door, "less_equal", N, M, k), dtype_of(dtype))


def _triangle(door: Door, m: Any, k: Any, comparison: str) -> Any:
    m = door.array(m)
    if not m.ndim:
        raise TypeError("expected an array with at least one axis, got none")
    return ops.where(_by_diagonals(door, comparison, m.shape[-2:][0], m.shape[-1], k), m, 0, m._form.dtype)


@native()
def tril(door: Door, m: Any, k: Any = 0) -> Any:
    return _triangle(door, m, k, "less_equal")


@native()
def triu(door: Door, m: Any, k: Any = 0) -> Any:
    return _triangle(door, m, k, "greater_equal")


@native()
def diag(door: Door, v: Any, k: Any = 0) -> Any:
    v = door.array(v)
    if v.ndim == 2:
        return rearranged(v, numpy.diagonal, k)
    if v.ndim != 1:
        raise ValueError("Input must be 1- or 2-d.")
    side = v.size + abs(k)
    result = zeros(door, (side, side), v.dtype)
    ops.assign(sliced(flat(result), [slice(k if k >= 0 else -k * side, None, side + 1)])[: v.size], v)
    return result


@native()
def diagflat(door: Door, v: Any, k: Any = 0) -> Any:
    return diag(door, flat(door.convert(v)), k)


@native(always=True)
def meshgrid(door: Door, *xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> Any:
    if indexing not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    axes = list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    grids = [spread_along(flat(door.array(line)), axis, len(xi)) for line, axis in zip(xi, axes)]
    if not sparse:
        shape = ops.broadcast_shapes([grid.shape for grid in grids])
        grids = [broadcast_to(grid, shape) for grid in grids]
    return tuple(converted(grid, None, "C", True) if copy else grid for grid in grids)


def dense_grid(lines: Sequence[Any]) -> Any:
    """Stacks the axes of a sparse grid, each spread over the whole."""
    shape = ops.broadcast_shapes([line.shape for line in lines])
    return stack([broadcast_to(line, shape) for line in lines], 0, lines[0]._form.dtype, range(len(shape) + 1))


def _lines(door: Door, dimensions: Any, dtype: Any) -> tuple[Any, ...]:
    shape = shape_of(tuple(dimensions))
    if not shape:
        raise Foreign("Unsupported grid with no axes")
    lines = (ops.cast(counting(door, extent), dtype_of(dtype)) for extent in shape)
    return tuple(spread_along(line, axis, len(shape)) for axis, line in enumerate(lines))


@native(always=True)
def indices(door: Door, dimensions: Any, dtype: Any = int, sparse: bool = False) -> Any:
    lines = _lines(door, dimensions, dtype)
    return lines if sparse else dense_grid(lines)


@native(always=True)
def fromfunction(door: Door, function: Any, shape: Any, *, dtype: Any = float, **kwargs: Any) -> Any:
    return function(*meshgrid(door, *_lines(door, shape, dtype), indexing="ij"), **kwargs)
