"""Convolution and transposed convolution, as a product with the matrix of windows, which is read where it lies."""

# The tile language gives tiles and constants their attributes at run time.
# mypy: disable-error-code="attr-defined"

from typing import Any, NamedTuple

from frit._compiler.language import core as tl
from frit._kernels.convolution_problem import Problem
from frit._kernels.convolution_walk import (
    Types,
    column_tiles,
    cpu_width,
    result_positions,
    source_offsets,
    tap_digits,
    taps_and_channels,
    types_of,
    walks,
)
from frit._kernels.positions import ceil_div
from frit._launch.jit import jit
from frit._launch.options import Options
from frit._launch.routine import Address, Invocation, routine
from frit._runtime.device import Device, Routine, Target


class Tile(NamedTuple):
    rows: int
    columns: int
    depth: int
    warps: int = 1
    stages: int = 1


class Sizes(NamedTuple):
    """Of one group's channels, and the filters' strides."""

    groups: int
    read: int
    written: int
    group_stride: int
    tap_stride: int
    read_stride: int
    written_stride: int


@jit(do_not_specialize=["walk", "sizes", "turns", "by"])
def convolve(
    source: Any, filters: Any, bias: Any, result: Any, walk: Any, sizes: Any, turns: Any, by: Any,
    TILE: tl.constexpr, TYPES: tl.constexpr, PACKED: tl.constexpr, READ_INNERMOST: tl.constexpr,
) -> None:  # fmt: skip
    read, written = tl.multiple_of(sizes.read, TYPES.read_vector), tl.multiple_of(sizes.written, TYPES.written_vector)
    across = (written + TILE.columns - 1) // TILE.columns
    band, group = tl.program_id(0) // across // sizes.groups, tl.program_id(0) // across % sizes.groups
    rows = band * TILE.rows + tl.arange(0, TILE.rows)
    columns = tl.program_id(0) % across * TILE.columns + tl.arange(0, TILE.columns)

    VECTOR: tl.constexpr = TYPES.read_vector if READ_INNERMOST else TYPES.written_vector
    tap_stride = tl.multiple_of(sizes.tap_stride, VECTOR).to(TYPES.index)
    read_stride = tl.multiple_of(sizes.read_stride, VECTOR).to(TYPES.index)
    written_stride = tl.multiple_of(sizes.written_stride, VECTOR).to(TYPES.index)
    source += group * read
    filters += group.to(TYPES.index) * tl.multiple_of(sizes.group_stride, VECTOR)

    total = tl.zeros((TILE.rows, TILE.columns), TYPES.total)
    for turn in range(turns):
        taps, channels = taps_and_channels(turn, by, TILE.depth, TYPES.read_vector, PACKED)
        coordinates, numbers = tap_digits(taps, walk)
        exists = (taps < walk.tap_count) & (channels < read)
        by_row, by_tap, inside = source_offsets(rows, coordinates, walk, sizes.groups * read, TYPES.index)
        x = tl.load(source + (by_row[:, None] + (by_tap + channels)[None, :]), inside & exists[None, :], 0)
        if READ_INNERMOST:
            offsets = (numbers * tap_stride + channels)[:, None] + (columns * written_stride)[None, :]
        else:
            offsets = (numbers * tap_stride + channels * read_stride)[:, None] + columns[None, :]
        y = tl.load(filters + offsets, exists[:, None] & (columns < written)[None, :], 0)
        total = tl.dot(x, y, total, input_precision=TYPES.precision, out_dtype=TYPES.total)
    _store(total, bias, result, rows, group * written + columns, columns < written, walk, sizes.groups * written, TYPES)


@jit(do_not_specialize=["walk", "sizes"])
def convolve_thin(
    source: Any, filters: Any, bias: Any, result: Any, walk: Any, sizes: Any,
    TILE: tl.constexpr, TYPES: tl.constexpr, DEPTHWISE: tl.constexpr,
) -> None:  # fmt: skip
    """Term by term, with a column for each channel of all groups."""
    width = tl.multiple_of(sizes.groups * sizes.written, TYPES.written_vector)
    across = (width + TILE.columns - 1) // TILE.columns
    rows = tl.program_id(0) // across * TILE.rows + tl.arange(0, TILE.rows)
    columns = tl.program_id(0) % across * TILE.columns + tl.arange(0, TILE.columns)
    if DEPTHWISE:
        channels, tap_stride, lanes, weights, depth = width, width, columns, columns, 1
    else:
        group, depth = columns // sizes.written, sizes.read
        channels, tap_stride, lanes = sizes.groups * depth, sizes.tap_stride, group * depth
        weights = group * sizes.group_stride + columns % sizes.written * sizes.written_stride

    total = tl.zeros((TILE.rows, TILE.columns), TYPES.total)
    for turn in range(walk.tap_count * depth):
        coordinates, number = tap_digits(turn // depth + tl.zeros((1,), tl.int32), walk)
        by_row, by_tap, inside = source_offsets(rows, coordinates, walk, channels, TYPES.index)
        channel, wanted = 0 if DEPTHWISE else turn % depth, columns < width
        x = tl.load(source + ((by_row + by_tap + channel)[:, None] + lanes[None, :]), inside & wanted[None, :], 0)
        y = tl.load(filters + (number * tap_stride + channel * sizes.read_stride + weights), wanted, 0)
        total += x.to(TYPES.total) * y.to(TYPES.total)[None, :]
    _store(total, bias, result, rows, columns, columns < width, walk, width, TYPES)


@jit
def _store(
    total: Any, bias: Any, result: Any, rows: Any, columns: Any, wanted: Any, walk: Any, width: Any, TYPES: tl.constexpr
) -> None:
    if bias is not None:
        total += tl.load(bias + columns, wanted, 0).to(TYPES.total)[None, :]
    offsets = (result_positions(rows, walk).to(TYPES.index) * width)[:, None] + columns[None, :]
    tl.store(result + offsets, total, (rows < walk.row_count)[:, None] & wanted[None, :])


def thin_tile(channels: int, target: Target) -> Tile:
    if target.lanes == 1:
        return Tile(16, cpu_columns(channels), 1)
    return Tile(32, 64, 1, 4) if channels > 32 else Tile(64, 32, 1, 4)


def cpu_columns(channels: int) -> int:
    return 16 if channels <= 16 else 32 if channels <= 32 else 64


def gpu_tile(types: Types, itemsize: int, rows: int, columns: int, target: Target) -> Tile:
    """For a product that has about that many rows in all its groups."""
    if itemsize == 8 or (itemsize == 4 and types.precision == "ieee"):
        return Tile(64, 32 if columns <= 32 else 64, 16, 4, 3)
    depth = 128 // itemsize
    if columns <= 64 or ceil_div(rows, 128) * ceil_div(columns, 128) < target.processors:
        return Tile(128, 32 if columns <= 32 else 64, depth, 4, 3)
    return Tile(128, 128, depth, 8, 3)


def filtering_routine(
    device: Device, problem: Problem, filter_strides: tuple[int, ...], transposed: bool, biased: bool
) -> Routine:
    """The filters' taps lie in C order, with the channels that are read or those that are written innermost."""
    dtype, groups = problem.dtype, problem.groups
    by_output, by_input, *_, by_tap = filter_strides
    read, written, strides = problem.inputs, problem.outputs, (by_input, by_output)
    if transposed:
        read, written, strides = written, read, strides[::-1]
    sizes = Sizes(groups, read, written, problem.outputs * by_output, by_tap, *strides)
    source, weights, bias, result = (Address(dtype.name, position) for position in (0, 1, 2, 2 + biased))
    pointers = source, weights, bias if biased else None, result
    types = types_of(problem, read, written * (groups if problem.is_thin else 1), not device.is_host)

    invocations = []
    for walk in walks(problem, transposed):
        if problem.is_thin:
            tile = thin_tile(groups * written, device.target)
            kernel, across = convolve_thin, ceil_div(groups * written, tile.columns)
            rest: tuple[Any, ...] = (tile, types, read == written == sizes.group_stride == 1)
        else:
            if device.is_host:
                depth, packed = cpu_width(read, walk.tap_count)
                tile = Tile(64, cpu_columns(written), depth)
            else:
                tile = gpu_tile(types, dtype.itemsize, walk.row_count * groups, written, device.target)
                packed = read % tile.depth != 0
            kernel, across = convolve, groups * ceil_div(written, tile.columns)
            read_innermost = written > 1 and sizes.written_stride != 1
            rest = (*column_tiles(walk, read, tile.depth, packed), tile, types, packed, read_innermost)
        programs = ceil_div(walk.row_count, tile.rows) * across
        invocations.append(Invocation(kernel, programs, Options(*tile[3:]), (*pointers, walk, sizes, *rest)))
    return routine(device, *invocations)
