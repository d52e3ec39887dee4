"""Pooling and its gradients. A tile has positions down and channels across, and each result is written once."""

# The tile language gives tiles and constants their attributes at run time.
# mypy: disable-error-code="attr-defined"

from collections.abc import Sequence
from math import gcd, prod
from typing import Any, NamedTuple

from frit._compiler.language import core as tl
from frit._dtypes import DType
from frit._kernels.positions import NARROW, Radix, ceil_div, digits, divided, is_below, radix
from frit._kernels.sliding import Axes, Shares, Slide, extents_of, windows_of
from frit._launch.jit import jit
from frit._launch.options import Options
from frit._launch.routine import Address, Invocation, routine
from frit._runtime.device import Device, Routine


class Axis(NamedTuple):
    extent: int
    windows: int
    stride: Radix
    padding: int
    dilation: int
    span: int


class Sweep(NamedTuple):
    """Rows are the results' positions. Each takes the same turns, some of them for nothing."""

    row_count: int
    turn_count: int
    channels: int
    rows: tuple[Radix, ...]
    turns: tuple[Radix, ...]
    axes: tuple[Axis, ...]


class Style(NamedTuple):
    rows: int
    columns: int
    vector: int  # divides the channels
    index: Any
    working: Any
    adaptive: bool
    transposed: bool


@jit
def _scaled(position: Any, numerator: Any, denominator: Any, extra: Any) -> Any:
    return ((position.to(tl.int64) * numerator + extra) // denominator).to(tl.int32)


@jit
def _along(axis: Any, row: Any, turn: Any, STYLE: tl.constexpr) -> Any:
    """A position in the row's window, or transposed a window that holds the row's position; and whether it is one."""
    if STYLE.adaptive:
        if STYLE.transposed:
            own, other = axis.extent, axis.windows
        else:
            own, other = axis.windows, axis.extent
        found = _scaled(row, other, own, 0) + turn
        return found, found < _scaled(row + 1, other, own, own - 1)
    elif STYLE.transposed:
        last, within = divided(row + axis.padding, axis.stride)
        return last - turn, is_below(last - turn, axis.windows) & (within + turn * axis.stride.value < axis.span)
    else:
        found = row * axis.stride.value - axis.padding + turn * axis.dilation
        return found, is_below(found, axis.extent)


@jit
def _source(sweep: Any, rows: Any, turn: Any, STYLE: tl.constexpr) -> Any:
    """What each row reads in this turn: its number in its own image and among all, and whether it exists."""
    image, coordinates = digits(rows, sweep.rows)
    _, turns = digits(turn, sweep.turns)
    position, inside = 0, rows < sweep.row_count
    for axis in tl.static_range(len(sweep.axes)):
        found, exists = _along(sweep.axes[axis], coordinates[axis], turns[axis], STYLE)
        extent = sweep.axes[axis].windows if STYLE.transposed else sweep.axes[axis].extent
        image, position, inside = image * extent, position * extent + found, inside & exists
    return position, image + position, inside


@jit
def _tile(sweep: Any, STYLE: tl.constexpr) -> Any:
    channels = tl.multiple_of(sweep.channels, STYLE.vector)
    across = (channels + STYLE.columns - 1) // STYLE.columns
    rows = tl.program_id(0) // across * STYLE.rows + tl.arange(0, STYLE.rows)
    return rows, tl.program_id(0) % across * STYLE.columns + tl.arange(0, STYLE.columns), channels


@jit
def _access(rows: Any, inside: Any, columns: Any, channels: Any, STYLE: tl.constexpr) -> Any:
    offsets = (rows.to(STYLE.index) * channels)[:, None] + columns[None, :]
    return offsets, inside[:, None] & (columns < channels)[None, :]


@jit(do_not_specialize=["sweep"])
def window_maximum(images: Any, choices: Any, result: Any, sweep: Any, STYLE: tl.constexpr) -> None:
    rows, columns, channels = _tile(sweep, STYLE)
    best = tl.full((STYLE.rows, STYLE.columns), float("-inf"), STYLE.working)
    chosen = tl.full((STYLE.rows, STYLE.columns), -1, tl.int32)
    for turn in range(sweep.turn_count):
        position, number, inside = _source(sweep, rows, turn, STYLE)
        offsets, mask = _access(number, inside, columns, channels, STYLE)
        found = tl.load(images + offsets, mask, float("-inf")).to(STYLE.working)
        wins = (found > best) | (found != found) | (chosen < 0)
        best = tl.where(wins, found, best)
        # Later turns have greater positions. gcc would not vectorise a choice of a row's one number.
        chosen = tl.maximum(chosen, tl.where(inside, position, -1)[:, None] | tl.where(wins, 0, -1))
    offsets, mask = _access(rows, rows < sweep.row_count, columns, channels, STYLE)
    tl.store(result + offsets, best, mask)
    if choices is not None:
        tl.store(choices + offsets, chosen, mask)


@jit(do_not_specialize=["sweep", "size"])
def window_sum(source: Any, choices: Any, result: Any, sweep: Any, size: Any, STYLE: tl.constexpr) -> None:
    """`size` counts the positions in one image."""
    rows, columns, channels = _tile(sweep, STYLE)
    own_offsets, own_mask = _access(rows, rows < sweep.row_count, columns, channels, STYLE)
    total = tl.zeros((STYLE.rows, STYLE.columns), STYLE.working)
    for turn in range(sweep.turn_count):
        position, number, inside = _source(sweep, rows, turn, STYLE)
        offsets, mask = _access(number, inside, columns, channels, STYLE)
        found = tl.load(source + offsets, mask, 0).to(STYLE.working)
        if choices is None:
            total += found
        elif STYLE.transposed:
            total += tl.where(tl.load(choices + offsets, mask, 0) == divided(rows, size)[1][:, None], found, 0)
        else:
            total += tl.where(tl.load(choices + own_offsets, own_mask, 0) == position[:, None], found, 0)
    tl.store(result + own_offsets, total, own_mask)


def _turns(axis: Slide | Shares, transposed: bool) -> int:
    if not transposed:
        return axis.taps
    return ceil_div(axis.span, axis.stride) if isinstance(axis, Slide) else Shares(axis.windows, axis.extent).taps


def _axis(axis: Slide | Shares) -> Axis:
    if isinstance(axis, Shares):
        return Axis(*axis, radix(1), 0, 1, 0)
    return Axis(axis.extent, axis.windows, radix(axis.stride), axis.padding, axis.dilation, axis.span)


def _plan(device: Device, shape: Sequence[int], axes: Axes, dtype: DType, transposed: bool) -> tuple[int, Sweep, Style]:
    """With the number of programs. `shape` starts with the batch and the channels."""
    batch, channels, *_ = shape
    rows, turns = extents_of(axes) if transposed else windows_of(axes), [_turns(axis, transposed) for axis in axes]
    radices = tuple(map(radix, rows)), tuple(map(radix, turns))
    sweep = Sweep(batch * prod(rows), prod(turns), channels, *radices, tuple(map(_axis, axes)))
    columns = next((width for width in (1, 4, 16, 32) if channels <= width), 64)
    largest = batch * channels * max(prod(extents_of(axes)), prod(windows_of(axes)))
    style = Style(
        (1024 if device.is_host or dtype.itemsize > 2 else 2048) // max(columns, 4),
        columns,
        1 if device.is_host else gcd(channels, 8),
        tl.int64 if device.is_host or largest >= NARROW else tl.int32,
        tl.float64 if dtype.itemsize == 8 else tl.float32,
        isinstance(axes[0], Shares),
        transposed,
    )
    return ceil_div(sweep.row_count, style.rows) * ceil_div(channels, columns), sweep, style


def maximum_routine(
    device: Device, shape: Sequence[int], axes: Axes, dtype: DType, choices: DType | None, shift: int
) -> Routine:
    """Of the images and the result, in which the choices are `shift` bytes on."""
    programs, sweep, style = _plan(device, shape, axes, dtype, False)
    pointers = Address(dtype.name, 0), choices and Address(choices.name, 1, shift), Address(dtype.name, 1)
    return routine(device, Invocation(window_maximum, programs, Options(), (*pointers, sweep, style)))


def sum_routine(device: Device, shape: Sequence[int], axes: Axes, dtypes: Sequence[DType], transposed: bool) -> Routine:
    """Of the source, the choices if there are any, and the result, which have those dtypes."""
    programs, sweep, style = _plan(device, shape, axes, dtypes[0], transposed)
    source, *choices, result = (Address(dtype.name, position) for position, dtype in enumerate(dtypes))
    arguments = (source, choices[0] if choices else None, result, sweep, radix(prod(extents_of(axes))), style)
    return routine(device, Invocation(window_sum, programs, Options(), arguments))
