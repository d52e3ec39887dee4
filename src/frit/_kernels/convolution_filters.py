"""The gradient of a convolution's filters. Programs share the sum over the windows, and a second kernel adds their
pieces in order, so that it is the same on every run."""

# The tile language gives tiles and constants their attributes at run time.
# mypy: disable-error-code="attr-defined, assignment"

from math import prod
from typing import Any

from frit._compiler.language import core as tl
from frit._kernels.convolution import Tile, cpu_columns, thin_tile
from frit._kernels.convolution_problem import Problem
from frit._kernels.convolution_walk import (
    Types,
    column_tiles,
    cpu_width,
    source_offsets,
    tap_digits,
    taps_and_channels,
    types_of,
    walks,
)
from frit._kernels.positions import ceil_div
from frit._launch.jit import jit
from frit._launch.options import Options
from frit._launch.routine import SCRATCH, Address, Invocation, routine
from frit._runtime.device import Device, Routine, Target

FEWEST_TURNS = 8  # for one program: fewer do not pay for its piece
MOST_CPU_TURNS = 256  # A longer running sum would lose accuracy.


@jit(do_not_specialize=["walk", "groups", "inputs", "outputs", "length", "down", "by"])
def correlate(
    images: Any, features: Any, pieces: Any, walk: Any, groups: Any, inputs: Any, outputs: Any, length: Any,
    down: Any, by: Any, TILE: tl.constexpr, TYPES: tl.constexpr, PACKED: tl.constexpr,
) -> None:  # fmt: skip
    """The tile has taps and input channels down, and output channels across. A piece sums `length` windows."""
    inputs, outputs = tl.multiple_of(inputs, TYPES.read_vector), tl.multiple_of(outputs, TYPES.written_vector)
    across = (outputs + TILE.columns - 1) // TILE.columns
    tile, layer = tl.program_id(0) % (down * across), tl.program_id(0) // (down * across)
    group, start = layer % groups, layer // groups * length
    columns = tile // down * TILE.columns + tl.arange(0, TILE.columns)
    taps, channels = taps_and_channels(tile % down, by, TILE.rows, TYPES.read_vector, PACKED)
    coordinates, _ = tap_digits(taps, walk)
    exists, wanted = (taps < walk.tap_count) & (channels < inputs), columns < outputs
    images += group * inputs
    features += group * outputs

    total = tl.zeros((TILE.rows, TILE.columns), TYPES.total)
    for first in range(start, start + tl.minimum(length, walk.row_count - start), TILE.depth):
        rows = first + tl.arange(0, TILE.depth)
        by_row, by_tap, inside = source_offsets(rows, coordinates, walk, groups * inputs, TYPES.index)
        x = tl.load(images + (by_row[:, None] + (by_tap + channels)[None, :]), inside & exists[None, :], 0)
        offsets = (rows.to(TYPES.index) * (groups * outputs))[:, None] + columns[None, :]
        y = tl.load(features + offsets, (rows < walk.row_count)[:, None] & wanted[None, :], 0)
        total = tl.dot(tl.trans(x), y, total, input_precision=TYPES.precision, out_dtype=TYPES.total)
    size = walk.tap_count.to(TYPES.index) * inputs
    pieces += layer.to(tl.int64) * outputs * size
    offsets = (taps * inputs + channels)[:, None] + (columns * size)[None, :]
    tl.store(pieces + offsets, total, exists[:, None] & wanted[None, :])


@jit(do_not_specialize=["walk", "groups", "inputs", "outputs", "length"])
def correlate_thin(
    images: Any, features: Any, pieces: Any, walk: Any, groups: Any, inputs: Any, outputs: Any, length: Any,
    TILE: tl.constexpr, TYPES: tl.constexpr, DEPTHWISE: tl.constexpr,
) -> None:  # fmt: skip
    """Term by term, with a column for each output channel of all groups.

    A program has a sum for each of `TILE.depth` taps and input channels, which mostly read the same memory.
    """
    width, size = tl.multiple_of(groups * outputs, TYPES.written_vector), walk.tap_count * inputs
    down, across = (size + TILE.depth - 1) // TILE.depth, (width + TILE.columns - 1) // TILE.columns
    first_term, piece = tl.program_id(0) % down * TILE.depth, tl.program_id(0) // down // across
    columns = tl.program_id(0) // down % across * TILE.columns + tl.arange(0, TILE.columns)
    start, wanted = piece * length, columns < width
    channels, lanes = (width, columns) if DEPTHWISE else (groups * inputs, columns // outputs * inputs)

    totals = (tl.zeros((TILE.rows, TILE.columns), TYPES.total),) * TILE.depth
    for first in range(start, start + tl.minimum(length, walk.row_count - start), TILE.rows):
        rows = first + tl.arange(0, TILE.rows)
        offsets = (rows.to(TYPES.index) * width)[:, None] + columns[None, :]
        y = tl.load(features + offsets, (rows < walk.row_count)[:, None] & wanted[None, :], 0).to(TYPES.total)
        later = ()
        for place in tl.static_range(TILE.depth):
            term = tl.minimum(first_term + place, size - 1)
            tap, channel = (term, 0) if DEPTHWISE else (term // inputs, term % inputs)
            coordinates, _ = tap_digits(tap + tl.zeros((1,), tl.int32), walk)
            by_row, by_tap, inside = source_offsets(rows, coordinates, walk, channels, TYPES.index)
            pointers = images + ((by_row + by_tap)[:, None] + (lanes if DEPTHWISE else lanes + channel)[None, :])
            later += (totals[place] + tl.load(pointers, inside & wanted[None, :], 0).to(TYPES.total) * y,)
        totals = later
    pieces += (piece.to(tl.int64) * width + columns) * size + first_term
    for place in tl.static_range(TILE.depth):
        tl.store(pieces + place, tl.reduce(totals[place], 0, _plus), wanted & (first_term + place < size))


@jit
def _plus(a: Any, b: Any) -> Any:
    return a + b


@jit(do_not_specialize=["count", "size"])
def add_pieces(pieces: Any, result: Any, count: Any, size: Any, ROWS: tl.constexpr, COLUMNS: tl.constexpr) -> None:
    columns = tl.program_id(0).to(tl.int64) * COLUMNS + tl.arange(0, COLUMNS)
    total = tl.zeros((ROWS, COLUMNS), pieces.dtype.element_ty)
    for first in range(0, count, ROWS):
        rows = (first + tl.arange(0, ROWS)).to(tl.int64)[:, None]
        total += tl.load(pieces + (rows * size + columns[None, :]), (rows < count) & (columns < size)[None, :], 0)
    tl.store(result + columns, tl.reduce(total, 0, _plus), columns < size)


def gpu_tile(types: Types, itemsize: int, columns: int) -> Tile:
    if itemsize > 2:
        return Tile(64, 32 if columns <= 32 else 64, 16 if types.precision == "ieee" else 32, 4, 3)
    return Tile(128, 128, 64, 8, 3) if columns > 64 else Tile(128, 32 if columns <= 32 else 64, 64, 4, 3)


def _piece_length(windows: int, step: int, tiles: int, is_thin: bool, target: Target) -> int:
    # Two products for each processor are best, unless whole pieces would leave many processors idle.
    each = 8 if is_thin else 2 if 2 * tiles <= target.processors else 4
    pieces = max(each * target.processors // tiles, 1)
    turns = max(ceil_div(windows, step * pieces), FEWEST_TURNS)
    return step * (min(turns, MOST_CPU_TURNS) if target.lanes == 1 else turns)


def correlation_routine(device: Device, problem: Problem) -> Routine:
    dtype, _, groups, inputs, outputs, *_ = problem
    (walk,), target, size = walks(problem, False), device.target, prod(problem.filters)
    types = types_of(problem, inputs, outputs * (groups if problem.is_thin else 1), not device.is_host)
    if problem.is_thin:
        tile, terms = thin_tile(groups * outputs, target), walk.tap_count * inputs
        if not device.is_host:
            tile = tile._replace(rows=tile.rows // 2, depth=4 if terms <= 4 else 9)
        kernel, step = correlate_thin, tile.rows
        tiles = ceil_div(terms, tile.depth) * ceil_div(groups * outputs, tile.columns)
        rest: tuple[Any, ...] = (tile, types, inputs == outputs == 1)
    else:
        if device.is_host:
            rows, packed = cpu_width(inputs, walk.tap_count)
            tile = Tile(rows, cpu_columns(outputs), 64)
        else:
            tile, packed = gpu_tile(types, dtype.itemsize, outputs), True
        kernel, step = correlate, tile.depth
        down, by = column_tiles(walk, inputs, tile.rows, packed)
        tiles = groups * down * ceil_div(outputs, tile.columns)
        rest = (down, by, tile, types, packed)
    length = _piece_length(walk.row_count, step, tiles, problem.is_thin, target)
    count, pieces = ceil_div(walk.row_count, length), Address(dtype.working.name, SCRATCH)
    images, features, result = (Address(dtype.name, position) for position in range(3))
    arguments = (images, features, pieces, walk, groups, inputs, outputs, length, *rest)
    rows, columns = (1, 1024) if device.is_host else (8, 128)
    return routine(
        device,
        Invocation(kernel, count * tiles, Options(*tile[3:]), arguments),
        Invocation(add_pieces, ceil_div(size, columns), Options(), (pieces, result, count, size, rows, columns)),
        scratch_bytes=count * size * dtype.working.itemsize,
    )
