"""Sorts rows of distinct 64-bit integers on a GPU, keeping only the least of each if so asked.

One kernel sorts runs that fit in a tile. Each later pass merges several runs into one: an element's place there is the
number of smaller ones, which a binary search of each other run finds. A run is cut off at the length to be kept.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from frit._compiler.language import core as tl
from frit._compiler.language.library import folds
from frit._compiler.language.library.ordering import sort
from frit._launch.jit import jit
from frit._launch.options import Options
from frit._launch.routine import SCRATCH, Address, Invocation, routine
from frit._runtime.device import Device

TILE = 1024
WIDTHS = (16, 128, TILE)
FAN = 8  # how many runs become one
MERGED_AT_ONCE = 64


class Runs(NamedTuple):
    """The sorted runs of a row. Each stands for `span` of its first elements, and the last for what is left."""

    number: int
    span: int
    size: int  # of all but the last
    pitch: int  # of them all


def _runs(length: int, span: int, keep: int) -> Runs:
    number, size = -(-length // span), min(span, keep)
    return Runs(number, min(span, length), size, (number - 1) * size + min(length - (number - 1) * span, keep))


@jit(do_not_specialize=["rows", "length", "number", "size", "pitch"])
def sort_runs(
    source: Any, target: Any, rows: Any, length: Any, number: Any, size: Any, pitch: Any,
    HEIGHT: tl.constexpr, WIDTH: tl.constexpr,
) -> None:  # fmt: skip
    which = (tl.cast(tl.program_id(0), tl.int64) * HEIGHT + tl.arange(0, HEIGHT))[:, None]
    row, run, places = which // number, which % number, tl.arange(0, WIDTH)[None, :]
    inside = (row < rows) & (run * WIDTH + places < length)
    keys = tl.load(source + row * length + run * WIDTH + places, mask=inside, other=0x7FFFFFFFFFFFFFFF)
    tl.store(target + row * pitch + run * size + places, sort(keys, 1), mask=inside & (places < size))


@jit(do_not_specialize=["blocks", "size", "pitch", "steps", "merged_size", "merged_pitch"])
def merge_runs(
    source: Any, target: Any, blocks: Any, size: Any, pitch: Any, steps: Any, merged_size: Any, merged_pitch: Any,
    BLOCK: tl.constexpr, FAN: tl.constexpr,
) -> None:  # fmt: skip
    row = tl.cast(tl.program_id(0) // blocks, tl.int64)
    places = tl.program_id(0) % blocks * BLOCK + tl.arange(0, BLOCK)
    source += row * pitch
    keys = tl.load(source + places, mask=places < pitch, other=0)
    run = places // size
    others = (run // FAN * FAN)[:, None] + tl.arange(0, FAN)[None, :]
    starts = tl.cast(tl.minimum(tl.cast(others, tl.int64) * size, pitch), tl.int32)
    lengths = tl.where(others == run[:, None], 0, tl.minimum(pitch - starts, size))
    smaller = tl.zeros((BLOCK, FAN), tl.int32)
    for done in range(steps):
        probes = smaller + (1 << (steps - 1 - done))
        found = tl.load(source + starts + probes - 1, mask=probes <= lengths, other=0x7FFFFFFFFFFFFFFF)
        smaller = tl.where(found < keys[:, None], probes, smaller)
    ranks = places % size + folds.sum(smaller, 1)
    target += row * merged_pitch
    tl.store(target + run // FAN * merged_size + ranks, keys, mask=(places < pitch) & (ranks < merged_size))


def sort_routine(device: Device, rows: int, length: int, keep: int) -> Callable[..., None]:
    width = next((width for width in WIDTHS if width >= length), TILE)
    stages = [_runs(length, width, keep)]
    while stages[-1].number > 1:
        stages.append(_runs(length, stages[-1].span * FAN, keep))
    first, half = stages[0], -(-rows * stages[0].pitch // 32) * 256
    homes = [*(Address("int64", SCRATCH, turn % 2 * half) for turn in range(len(stages) - 1)), Address("int64", 1)]
    height = TILE // width
    arguments = (Address("int64", 0), homes[0], rows, length, first.number, first.size, first.pitch, height, width)
    invocations = [Invocation(sort_runs, -(-rows * first.number // height), Options(8, 1), arguments)]
    for runs, merged, source, target in zip(stages, stages[1:], homes, homes[1:]):
        blocks = -(-runs.pitch // MERGED_AT_ONCE)
        sizes = (blocks, runs.size, runs.pitch, runs.size.bit_length(), merged.size, merged.pitch, MERGED_AT_ONCE, FAN)
        invocations.append(Invocation(merge_runs, rows * blocks, Options(4, 1), (source, target, *sizes)))
    return routine(device, *invocations, scratch_bytes=min(len(stages) - 1, 2) * half)
