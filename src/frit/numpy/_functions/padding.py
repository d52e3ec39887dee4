"""`pad`. As in NumPy, the axes are padded in turn, so a later one's margins cover the corners."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy

from frit._config import settings
from frit._graph.record import allocate
from frit._ops import elementwise as ops
from frit._ops import joining
from frit._ops.access.positions import gather, iota
from frit._ops.access.slicing import along, sliced
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._ops.views import broadcast_to
from frit.numpy._arguments import axis_of, integers, memory_order, suits_numpy
from frit.numpy._door import Door
from frit.numpy._elementwise import lazy
from frit.numpy._functions.creation import converted
from frit.numpy._functions.ranges import linspace
from frit.numpy._host import arrays_among, by_numpy, on_host
from frit.numpy._indexing import assignable
from frit.numpy._left_to_numpy import when_small
from frit.numpy._registry import NATIVE, native

Pairs = Sequence[tuple[int, ...]]
_BACKWARDS = slice(None, None, -1)
_STATISTICS = {"maximum": "max", "minimum": "min", "mean": "mean", "median": "median"}
_OPTIONS = {
    **dict.fromkeys(("empty", "edge", "wrap")),
    **dict.fromkeys(("reflect", "symmetric"), "reflect_type"),
    **dict.fromkeys(_STATISTICS, "stat_length"),
    "constant": "constant_values",
    "linear_ramp": "end_values",
}


def _for_each_side(door: Door, given: Any, rank: int) -> Any:
    if type(given) is door.cls:
        given = broadcast_to(given, (rank, 2))
        return [[sliced(given, [axis, side]) for side in range(2)] for axis in range(rank)]
    return numpy.broadcast_to(numpy.asarray(given), (rank, 2))


def _lengths(given: Any, rank: int) -> Pairs:
    lengths = numpy.round(numpy.asarray(given)).astype(int)
    if lengths.size and lengths.min() < 0:
        raise ValueError("index can't contain negative values")
    return list(map(integers, numpy.broadcast_to(lengths, (rank, 2))))


def _widths(pad_width: Any, a: Any) -> Pairs:
    if isinstance(pad_width, dict):
        by_axis = {axis_of(axis, a): numpy.broadcast_to(width, 2) for axis, width in pad_width.items()}
        pad_width = [by_axis.get(axis, (0, 0)) for axis in range(a.ndim)]
    if numpy.asarray(pad_width).dtype.kind != "i":
        raise TypeError("`pad_width` must be of integral type.")
    return _lengths(pad_width, a.ndim)


def _with_constants(door: Door, a: Any, pairs: Pairs, constants: Any) -> Any:
    shape = tuple(extent + sum(pair) for extent, pair in zip(a.shape, pairs))
    result = allocate(door.cls, ops.laid_out(a._form.device, a._form.dtype, shape, memory_order("A", a._form)))
    middle = result
    for axis in reversed(range(a.ndim)):
        start, end = pairs[axis][0], pairs[axis][0] + a.shape[axis]
        for margin, constant in zip((slice(start), slice(end, None)), constants[axis]):
            ops.assign(along(middle, axis, margin), assignable(door, constant, a))
        middle = along(middle, axis, slice(start, end))
    ops.assign(middle, a)
    return result


def _sources(a: Any, axis: int, pair: Sequence[int], mode: str) -> Operand:
    """Where along the axis each element of the result comes from."""
    extent = a.shape[axis]
    positions = iota(Operand, extent + sum(pair), a._form.device) - pair[0]
    if mode == "edge" or extent == 1:
        return positions.call("maximum", 0).call("minimum", extent - 1)
    period = {"wrap": extent, "reflect": 2 * extent - 2, "symmetric": 2 * extent}[mode]
    if max(pair) < extent:  # Then no division is needed.
        positions = (positions < 0).where(
            positions + period, (positions >= period).where(positions - period, positions)
        )
    else:
        positions = positions % period
    return (positions < extent).where(positions, period - (mode == "symmetric") - positions)


@fused
def _repeated(a: Operand, pairs: Pairs, mode: str) -> Operand:
    """For the modes that only repeat elements: one gather, which fuses into what uses it."""
    changed = [axis for axis, pair in enumerate(pairs) if any(pair)]
    if not changed:
        return a
    first, last = changed[0], changed[-1]
    sources = {axis: _sources(a, axis, pairs[axis], mode) for axis in range(first, last + 1)}
    picks = [(axis, line.reshape((*line.shape, *[1] * (last - axis)))) for axis, line in sources.items()]
    return gather(a, picks, first, trusted=True)


# Each of the next three gives the margin before the start of an axis.


def _odd_margin(door: Door, skipped: int, a: Any, axis: int, width: int, option: Any) -> Any:
    """Turns all that there is about its first element, until there is enough."""
    xp, dtype, whole = lazy(door), a._form.dtype, a
    while (lacking := width + a.shape[axis] - whole.shape[axis]) > 0:
        turned = along(along(whole, axis, slice(skipped, skipped + lacking)), axis, _BACKWARDS)
        chunk = xp.subtract(xp.multiply(along(whole, axis, slice(1)), 2), turned)
        whole = joining.concatenate([ops.cast(chunk, dtype), whole], axis, dtype)
    return along(whole, axis, slice(width))


def _ramp(door: Door, a: Any, axis: int, width: int, end: Any) -> Any:
    return linspace(door, end, along(a, axis, 0), width, False, dtype=a.dtype, axis=axis)


def _statistic(door: Door, name: str, a: Any, axis: int, width: int, length: Any) -> Any:
    found = NATIVE[name].function(door, along(a, axis, slice(length)), axis, keepdims=True)
    found = lazy(door).rint(found) if a._form.dtype.is_integer and found._form.dtype.kind == "f" else found
    return broadcast_to(ops.cast(found, a._form.dtype), (*a.shape[:axis], width, *a.shape[axis + 1 :]))


def _with_margins(a: Any, axis: int, pair: Sequence[int], margin: Callable[..., Any], options: Any) -> Any:
    before = margin(a, axis, pair[0], options[0])
    after = along(margin(along(a, axis, _BACKWARDS), axis, pair[1], options[1]), axis, _BACKWARDS)
    return joining.concatenate([before, a, after], axis, a._form.dtype, memory_order("A", a._form))


def _by_function(door: Door, a: Any, pairs: Pairs, function: Callable[..., Any], options: dict[str, Any]) -> Any:
    result = _with_constants(door, a, pairs, [(0, 0)] * a.ndim)
    for axis in range(a.ndim):
        for position in numpy.ndindex(*result.shape[:axis], *result.shape[axis + 1 :]):
            function(sliced(result, [*position[:axis], slice(None), *position[axis:]]), pairs[axis], axis, options)
    return result


@native(left_to_numpy=when_small)
def pad(door: Door, array: Any, pad_width: Any, mode: Any = "constant", **kwargs: Any) -> Any:
    a = door.convert(array)
    pairs = _widths(pad_width, a)
    if callable(mode):
        if door.is_numpy and suits_numpy(a):
            return on_host(door, numpy.pad, (a, pad_width, mode), kwargs)
        return _by_function(door, a, pairs, mode, kwargs)
    if mode not in _OPTIONS:
        raise ValueError(f"mode '{mode}' is not supported")
    if unknown := kwargs.keys() - {_OPTIONS[mode]}:
        raise ValueError(f"unsupported keyword arguments for mode '{mode}': {unknown}")
    if mode in ("constant", "empty"):
        return _with_constants(door, a, pairs, _for_each_side(door, kwargs.get("constant_values", 0), a.ndim))
    if (
        settings.jit == "auto"
        and suits_numpy(a)
        and not (a._form.dtype.is_half or arrays_among(door.cls, kwargs.values()))
    ):
        return by_numpy(
            door, numpy.pad, a, pairs or 0, mode, **kwargs
        )  # One copy, where kernels take one for each axis.
    for axis, pair in enumerate(pairs):
        if any(pair) and not a.shape[axis]:
            raise ValueError(f"can't extend empty axis {axis} using modes other than 'constant' or 'empty'")
    if not a.size:
        return _with_constants(door, a, pairs, [(0, 0)] * a.ndim)
    margin: Any = None
    options: Any = [(None, None)] * a.ndim
    if mode == "linear_ramp":
        margin, options = partial(_ramp, door), _for_each_side(door, kwargs.get("end_values", 0), a.ndim)
    elif mode in _STATISTICS:
        margin = partial(_statistic, door, _STATISTICS[mode])
        options = options if kwargs.get("stat_length") is None else _lengths(kwargs["stat_length"], a.ndim)
    elif kwargs.get("reflect_type") == "odd":
        margin = partial(_odd_margin, door, int(mode == "reflect"))
    order = "F" if a.flags.fnc else "C"
    if margin is None:
        return converted(_repeated(a, tuple(pairs), mode), None, order, None)
    for axis, pair in enumerate(pairs):
        if a.shape[axis] == 1 and "reflect_type" in kwargs:
            a = gather(a, [(axis, _sources(a, axis, pair, mode))], axis, trusted=True)
        elif any(pair):
            a = _with_margins(a, axis, pair, margin, options[axis])
    return converted(a, None, order, True)
