"""Counts the elements in each bin, or sums their weights, on a GPU.

Where the bins fit in shared memory, each program keeps totals of its own, and adds them to the result at its end.
"""

# The tile language gives tiles, constants and annotations their meaning at run time.
# mypy: disable-error-code="attr-defined, arg-type, valid-type"

from collections.abc import Callable
from typing import Any

from frit._compiler.language import core as tl
from frit._compiler.language.library.cooperation import shared
from frit._dtypes import DType
from frit._kernels.positions import ceil_div
from frit._launch.jit import jit
from frit._launch.options import Options
from frit._launch.routine import Address, Invocation, routine
from frit._runtime.device import Device

TILE, WARPS, PROGRAMS_PER_PROCESSOR = 4096, 16, 4
ROOMS = (1 << 13, 48 << 10, 224 << 10)  # bytes of shared memory


@jit(do_not_specialize=["count"])
def clear(totals: Any, count: tl.int64, TILE: tl.constexpr) -> None:
    places = tl.program_id(0).to(tl.int64) * TILE + tl.arange(0, TILE)
    tl.store(totals + places, 0, mask=places < count)


@jit(do_not_specialize=["count"])
def tally(
    bins: Any, weights: Any, totals: Any, length: tl.int64, count: Any, ROOM: tl.constexpr, TILE: tl.constexpr
) -> None:
    """With no `ROOM` for totals of its own, it adds straight to the result."""
    own, some = totals, tl.arange(0, 512)
    if ROOM:
        own = shared(ROOM, tl.int32 if weights is None else totals.dtype.element_ty)
        for start in range(0, count, 512):
            tl.store(own + start + some, 0, mask=start + some < count)
        tl.debug_barrier()
    for first in range(tl.program_id(0).to(tl.int64) * TILE, length, tl.num_programs(0).to(tl.int64) * TILE):
        places = first + tl.arange(0, TILE)
        found = tl.load(bins + places, mask=places < length, other=0)
        addends = 1 if weights is None else tl.load(weights + places, mask=places < length)
        if first + TILE <= length:  # A mask costs a branch for each element.
            tl.atomic_add(own + found, addends, sem="relaxed")
        else:
            tl.atomic_add(own + found, addends, mask=places < length, sem="relaxed")
    if ROOM:
        tl.debug_barrier()
        for start in range(0, count, 512):
            sums = tl.load(own + start + some, mask=start + some < count, other=0)
            tl.atomic_add(totals + start + some, sums, mask=sums != 0, sem="relaxed")


def tally_routine(device: Device, bins: DType, length: int, count: int, weights: DType | None) -> Callable[..., None]:
    """Of the bins, the weights if there are any, and the result, which has their dtype or else int64."""
    itemsize, target = weights.itemsize if weights else 4, device.target
    room = next((room for room in ROOMS if count * itemsize <= room <= target.shared_bytes), 0)
    programs = min(ceil_div(length, TILE), target.processors * (1 if room == ROOMS[-1] else PROGRAMS_PER_PROCESSOR))
    if count > length:
        room = 0
    elif room:  # Joining the totals should be no more work than making them.
        programs = min(programs, length // count)
    totals = Address(weights.name, 2) if weights else Address("int64", 1)
    arrays = (Address(bins.name, 0), weights and Address(weights.name, 1), totals)
    return routine(
        device,
        Invocation(clear, ceil_div(count, 1024), Options(4, 1), (totals, count, 1024)),
        Invocation(tally, programs, Options(WARPS, 1), (*arrays, length, count, room // itemsize, TILE)),
    )
