"""The positions that a convolution's kernels go over, and the tiles that they read there.

A kernel sees a matrix that is never stored: a row for each window, and a column for each channel of each tap.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from math import gcd, prod
from typing import Any, NamedTuple

from frit._compiler.language import core as tl
from frit._kernels.convolution_problem import Problem
from frit._kernels.positions import NARROW, Radix, ceil_div, digits, divided, is_below, radix
from frit._kernels.sliding import Slide
from frit._launch.jit import jit


class Course(NamedTuple):
    """Along one axis. Tap t of row r reads the source at `origin + r * row_step + t * tap_step`."""

    rows: int
    taps: range  # the filter's own numbers for them
    origin: int
    row_step: int
    tap_step: int
    extent: int  # of the source
    results: range  # where the rows go, among all the positions of the result


class Steps(NamedTuple):
    """A Course as a kernel takes it. Strides count positions or taps."""

    origin: int
    row_step: int
    tap_step: int
    extent: int
    source_stride: int
    filter_stride: int
    result_stride: int


class Walk(NamedTuple):
    row_count: int
    tap_count: int
    rows: tuple[Radix, ...]
    taps: tuple[Radix, ...]  # but for the first axis, which takes what is left over
    axes: tuple[Steps, ...]
    source_size: int  # positions in one image
    result_size: int
    first_tap: int
    first_result: int


def _forward(axis: Slide) -> Course:
    return Course(
        axis.windows, range(axis.taps), -axis.padding, axis.stride, axis.dilation, axis.extent, range(axis.windows)
    )


def _backward(axis: Slide, phase: int) -> Course:
    taps, results = axis.taps_reaching(phase), range(phase, axis.extent, axis.stride)
    origin = (phase + axis.padding - taps.start * axis.dilation) // axis.stride
    return Course(len(results), taps, origin, 1, -taps.step * axis.dilation // axis.stride, axis.windows, results)


def _strides(extents: Sequence[int]) -> list[int]:
    return [prod(extents[axis + 1 :]) for axis in range(len(extents))]


def _walk(problem: Problem, courses: Sequence[Course]) -> Walk:
    sources, results = [each.extent for each in courses], [each.results.stop for each in courses]
    strides = list(zip(courses, *map(_strides, (sources, problem.filters[2:], results))))
    return Walk(
        problem.batch * prod(course.rows for course in courses),
        prod(len(course.taps) for course in courses),
        tuple(radix(course.rows) for course in courses),
        tuple(radix(len(course.taps)) for course in courses[1:]),
        tuple(
            Steps._make((*course[2:6], source, course.taps.step * tap, course.results.step * result))
            for course, source, tap, result in strides
        ),
        prod(sources),
        prod(results),
        sum(course.taps.start * tap for course, _, tap, _ in strides),
        sum(course.results.start * result for course, _, _, result in strides),
    )


def walks(problem: Problem, transposed: bool) -> Iterator[Walk]:
    """Transposed, the positions that lie a stride apart meet the same taps, so each such phase is a walk of its own."""
    if not transposed:
        yield _walk(problem, [_forward(axis) for axis in problem.axes])
        return
    phases = ([_backward(axis, phase) for phase in range(min(axis.stride, axis.extent))] for axis in problem.axes)
    for courses in product(*phases):
        yield _walk(problem, courses)


class Types(NamedTuple):
    """What a kernel is compiled for, besides its tile."""

    index: Any
    total: Any
    precision: str
    read_vector: int  # divides the channels of a group of the source
    written_vector: int  # the same, for the rows' own channels


def types_of(problem: Problem, read: int, written: int, is_gpu: bool) -> Types:
    largest = max(prod(shape) for shape in (problem.images, problem.features, problem.filters))
    widest = 16 // problem.dtype.itemsize if is_gpu else 1
    return Types(
        tl.int32 if largest < NARROW and is_gpu else tl.int64,
        tl.float64 if problem.dtype.itemsize == 8 else tl.float32,
        "tf32" if problem.permits.tf32 and is_gpu else "ieee",
        gcd(read, widest),
        gcd(written, widest),
    )


def column_tiles(walk: Walk, channels: int, width: int, packed: bool) -> tuple[int, Radix]:
    """How many tiles cover the unstored matrix's columns, and what `taps_and_channels` divides by.

    Packed tiles run on from one tap into the next. Otherwise each has one tap, so its rows are contiguous in memory.
    """
    if packed:
        return ceil_div(walk.tap_count * channels, width), radix(channels)
    return walk.tap_count * ceil_div(channels, width), radix(ceil_div(channels, width))


def cpu_width(channels: int, taps: int) -> tuple[int, bool]:
    """The width of a tile that wastes few lanes, and whether it is packed."""
    packed = channels < 12
    length = channels * taps if packed else channels
    return next((width for width in (64, 32) if -length % width <= length // 8), 16), packed


@jit
def taps_and_channels(tile: Any, by: Any, WIDTH: tl.constexpr, VECTOR: tl.constexpr, PACKED: tl.constexpr) -> Any:
    """Of the columns in a tile."""
    if PACKED:
        taps, channels = divided(tile * WIDTH + tl.arange(0, WIDTH), by)
        return tl.max_constancy(taps, VECTOR), tl.max_contiguous(tl.multiple_of(channels, VECTOR), VECTOR)
    else:
        tap, block = divided(tile, by)
        return tap + tl.zeros((1,), tl.int32), block * WIDTH + tl.arange(0, WIDTH)


@jit
def tap_digits(taps: Any, walk: Any) -> Any:
    """Their coordinates, and their numbers in the filter."""
    first, rest = digits(taps, walk.taps)
    coordinates = (first,) + rest  # noqa: RUF005
    number = walk.first_tap
    for axis in tl.static_range(len(walk.axes)):
        number = number + coordinates[axis] * walk.axes[axis].filter_stride
    return coordinates, number


@jit
def result_positions(rows: Any, walk: Any) -> Any:
    image, coordinates = digits(rows, walk.rows)
    position = walk.first_result + image * walk.result_size
    for axis in tl.static_range(len(walk.axes)):
        position += coordinates[axis] * walk.axes[axis].result_stride
    return position


@jit
def source_offsets(rows: Any, taps: Any, walk: Any, channels: Any, INDEX: tl.constexpr) -> Any:
    """For `rows` down and the coordinates `taps` across: the two parts of each offset, and whether it is inside."""
    image, coordinates = digits(rows, walk.rows)
    by_row, by_tap, inside = image * walk.source_size, 0, (rows < walk.row_count)[:, None]
    for axis in tl.static_range(len(walk.axes)):
        steps = walk.axes[axis]
        start, shift = steps.origin + coordinates[axis] * steps.row_step, taps[axis] * steps.tap_step
        by_row, by_tap = by_row + start * steps.source_stride, by_tap + shift * steps.source_stride
        inside = inside & is_below(start[:, None] + shift[None, :], steps.extent)
    return tl.cast(by_row, INDEX) * channels, tl.cast(by_tap, INDEX) * channels, inside
