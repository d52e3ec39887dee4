"""A stable sort of long rows on a GPU, by one byte of the keys at a time, from the lowest.

A pass has three kernels. The first counts each digit in each tile, and the second sums those counts along the row. The
third ranks a tile's keys, sorts them in shared memory so that equal digits leave together, and sends them on.
Keys travel as their own bits, from which each pass works out the digit, so signs of zero and NaNs survive.
"""

# The tile language gives tiles, constants and annotations their meaning at run time.
# mypy: disable-error-code="attr-defined, arg-type, operator"

from collections.abc import Callable
from typing import Any, NamedTuple

from frit._compiler.language import core as tl
from frit._compiler.language.library import folds
from frit._compiler.language.library.cooperation import leave_registers_for, shared, tickets
from frit._dtypes import DType
from frit._kernels.positions import ceil_div
from frit._launch.jit import jit
from frit._launch.options import Options
from frit._launch.routine import SCRATCH, Address, Invocation, routine
from frit._runtime.device import Device, Target

LONG_ROW = 1 << 22
_INFINITIES = {"float16": 0x7C00, "bfloat16": 0x7F80, "float32": 0x7F800000, "float64": 0x7FF << 52}


class Tiling(NamedTuple):
    warps: int
    keys_per_thread: int
    resident: int  # programs on a multiprocessor

    @property
    def tile(self) -> int:
        return 32 * self.warps * self.keys_per_thread


def tiling_for(target: Target, itemsize: int, length: int) -> Tiling:
    """In a larger tile more keys share a digit, so fewer writes cover only part of a sector of memory."""
    if itemsize == 8:
        return Tiling(8, 16, 2)
    return Tiling(8, 32, 2) if length >= LONG_ROW and target.shared_bytes >= 96 << 10 else Tiling(8, 16, 3)


@jit
def _digits(keys: Any, shift: Any, flip: Any, INFINITY: tl.constexpr) -> Any:
    """A float counts up or down from the middle of the range, so the zeros are equal. All NaNs come last."""
    bits: tl.constexpr = keys.dtype.primitive_bitwidth
    if bits < 32:
        keys = keys.to(tl.uint32)
    if INFINITY:
        magnitudes = keys & ((1 << bits - 1) - 1)
        keys = tl.where(keys == magnitudes, keys, -magnitudes) ^ (1 << bits - 1)
        keys = tl.where(magnitudes > INFINITY, tl.full((), (1 << bits) - 1, keys.dtype), keys)
    return ((keys >> (shift.to(keys.dtype) & (max(bits, 32) - 1))).to(tl.int32) ^ flip) & 255


@jit
def _tile_of_program(length: Any, tiles: Any, TILE: tl.constexpr) -> Any:
    """Its row, its number in that row, and how many keys it has."""
    row, tile = tl.program_id(0) // tiles, tl.program_id(0) % tiles
    return row.to(tl.int64), tile, tl.minimum(length - tile * TILE, TILE)


@jit(do_not_specialize=["length", "tiles", "shift", "flip"])
def count_digits(
    source: Any, counts: Any, length: Any, tiles: Any, shift: Any, flip: Any, INFINITY: tl.constexpr, TILE: tl.constexpr
) -> None:
    row, tile, present = _tile_of_program(length, tiles, TILE)
    places, digits, counters = tl.arange(0, TILE), tl.arange(0, 256), shared(257, tl.int32)
    keys = tl.load(source + (row * length + tile * TILE) + places, mask=places < present)
    tl.store(counters + digits, 0)
    tl.debug_barrier()
    labels = tl.where(places < present, _digits(keys, shift, flip, INFINITY), 256)  # A mask would cost a branch.
    tl.atomic_add(counters + labels, 1, sem="relaxed")
    tl.debug_barrier()
    tl.store(counts + (row * 256 + digits) * tiles + tile, tl.load(counters + digits))


@jit(do_not_specialize=["tiles"])
def sum_counts(counts: Any, totals: Any, tiles: Any, HEIGHT: tl.constexpr, WIDTH: tl.constexpr) -> None:
    """Each count becomes the sum of those in earlier tiles."""
    lines = tl.program_id(0).to(tl.int64) * HEIGHT + tl.arange(0, HEIGHT)
    before = tl.zeros((HEIGHT,), tl.int32)
    for start in range(0, tiles, WIDTH):
        columns = start + tl.arange(0, WIDTH)[None, :]
        cells = counts + lines[:, None] * tiles + columns
        found = tl.load(cells, mask=columns < tiles, other=0)
        tl.store(cells, before[:, None] + folds.cumsum(found, 1) - found, mask=columns < tiles)
        before += folds.sum(found, 1)
    tl.store(totals + lines, before)


@jit
def _add_pairs(a: Any, b: Any, c: Any, d: Any) -> Any:
    return a + c, b + d


@jit(do_not_specialize=["length", "tiles", "shift", "flip", "is_first", "is_last", "keeps_keys"])
def send_keys(
    source: Any, target: Any, origins: Any, moved_origins: Any, order: Any, counts: Any, totals: Any,
    length: Any, tiles: Any, shift: Any, flip: Any, is_first: Any, is_last: Any, keeps_keys: Any,
    INFINITY: tl.constexpr, TILE: tl.constexpr, WARPS: tl.constexpr, RESIDENT: tl.constexpr,
) -> None:  # fmt: skip
    """`origins` are the keys' first positions, as int32. The last pass puts them into `order`, if there is one."""
    leave_registers_for(RESIDENT)
    row, tile, present = _tile_of_program(length, tiles, TILE)
    places, digits, start = tl.arange(0, TILE), tl.arange(0, 256), row * length + tile * TILE
    counters, distances = shared(WARPS * 256, tl.int32), shared(256, tl.int32)
    sorted_keys = shared(TILE, source.dtype.element_ty)
    if present == TILE:  # Masks that lasted through the kernel would cost it registers.
        keys = tl.load(source + start + places)
        labels = _digits(keys, shift, flip, INFINITY)
    else:
        keys = tl.load(source + start + places, mask=places < present)
        labels = tl.where(places < present, _digits(keys, shift, flip, INFINITY), 255)
    in_earlier_tiles = tl.load(counts + (row * 256 + digits) * tiles + tile)
    in_row = tl.load(totals + row * 256 + digits)
    tl.store(counters + tl.arange(0, WARPS * 256), 0)
    tl.debug_barrier()

    own_counters = counters + places // (TILE // WARPS) * 256
    ranks_and_labels = tickets(own_counters + labels, labels, 8) + (labels << 16)  # one register for both
    tl.debug_barrier()

    in_earlier_warps = (tl.zeros((256,), tl.int32),)
    for warp in tl.static_range(WARPS):
        in_earlier_warps += (in_earlier_warps[-1] + tl.load(counters + warp * 256 + digits),)  # type: ignore[assignment]
    in_tile = in_earlier_warps[-1]
    end_in_tile, end_in_row = tl.associative_scan((in_tile, in_row), 0, _add_pairs)  # Its barriers serve below, too.
    for warp in tl.static_range(WARPS):
        tl.store(counters + warp * 256 + digits, end_in_tile - in_tile + in_earlier_warps[warp])
    tl.store(distances + digits, end_in_row - in_row + in_earlier_tiles - (end_in_tile - in_tile))
    tl.debug_barrier()

    ranks = (ranks_and_labels & 0xFFFF) + tl.load(own_counters + (ranks_and_labels >> 16))
    tl.store(sorted_keys + ranks, keys)
    if order is not None:
        sorted_positions = shared(TILE, tl.int32)
        if is_first:
            tl.store(sorted_positions + ranks, tile * TILE + places)
        else:
            tl.store(sorted_positions + ranks, tl.load(origins + start + places, mask=places < present))
    tl.debug_barrier()

    for first in range(0, present, WARPS * 256):
        some = first + tl.arange(0, WARPS * 256)
        leaving = tl.load(sorted_keys + some)
        homes = (tl.load(distances + _digits(leaving, shift, flip, INFINITY)) + some).to(tl.uint32)
        tl.store(target + row * length + homes, leaving, mask=(some < present) & keeps_keys)
        if order is not None:
            positions = tl.load(sorted_positions + some)
            tl.store(order + row * length + homes, positions, mask=(some < present) & is_last)
            tl.store(moved_origins + row * length + homes, positions, mask=(some < present) & ~is_last)


def radix_routine(
    device: Device, dtype: DType, rows: int, length: int, descending: bool, keys_at: int | None, order_at: int | None
) -> Callable[..., None]:
    """Of the source and the result. The sorted keys and their int64 positions start at those bytes of it, if any."""
    passes, element, infinity = dtype.itemsize, f"uint{8 * dtype.itemsize}", _INFINITIES.get(dtype.name, 0)
    tiling = tiling_for(device.target, dtype.itemsize, length)
    tiles, options, used = ceil_div(length, tiling.tile), Options(tiling.warps, 1), 0

    def scratch(element: str, nbytes: int) -> Address:
        nonlocal used
        start, used = used, used + ceil_div(nbytes, 256) * 256
        return Address(element, SCRATCH, start)

    counts, totals = scratch("int32", 1024 * rows * tiles), scratch("int32", 1024 * rows)
    key_bytes = rows * length * dtype.itemsize if passes > 1 else 0
    # The passes alternate between two homes, and end in the first. Until then, the result has room for the origins.
    homes = [
        scratch(element, key_bytes) if keys_at is None else Address(element, 1, keys_at),
        scratch(element, key_bytes),
    ]
    order, origins = None, [counts, counts]
    if order_at is not None:
        order = Address("int64", 1, order_at)
        origins = [Address("int32", 1, order_at), scratch("int32", 4 * rows * length if passes > 1 else 0)]
    height, width = (64, 16) if tiles <= 64 else (1, 2048)
    shape = tiling.tile, tiling.warps, tiling.resident
    source, invocations = Address(element, 0), []
    for done in range(passes):
        side, is_last = (passes - 1 - done) % 2, done == passes - 1
        flip = (128 if is_last and dtype.kind == "i" else 0) ^ (255 if descending else 0)
        sizes, stage = (length, tiles, 8 * done, flip), (done == 0, is_last, keys_at is not None or not is_last)
        arrays = (source, homes[side], origins[1 - side], origins[side], order, counts, totals)
        invocations += [
            Invocation(count_digits, rows * tiles, options, (source, counts, *sizes, infinity, tiling.tile)),
            Invocation(sum_counts, rows * 256 // height, Options(8, 1), (counts, totals, tiles, height, width)),
            Invocation(send_keys, rows * tiles, options, (*arrays, *sizes, *stage, infinity, *shape)),
        ]
        source = homes[side]
    return routine(device, *invocations, scratch_bytes=used)
