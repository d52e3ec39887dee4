"""Packs together the elements that a mask chooses, on a GPU.

One kernel counts them in each span. Given the running sums of those counts, a warp of the other packs one span.
"""

# The tile language gives tiles, constants and annotations their meaning at run time.
# mypy: disable-error-code="attr-defined, valid-type"

from collections.abc import Callable
from typing import Any

from frit._compiler.language import core as tl
from frit._compiler.language.library import folds
from frit._compiler.language.library.cooperation import shared, tickets
from frit._kernels.positions import ceil_div
from frit._launch.jit import jit
from frit._launch.options import Options
from frit._launch.routine import Address, Invocation, routine
from frit._runtime.device import Device

WARPS = 4


@jit(do_not_specialize=["spans"])
def count_chosen(mask: Any, counts: Any, length: tl.int64, spans: Any, SPAN: tl.constexpr, WARPS: tl.constexpr) -> None:
    own = tl.program_id(0) * WARPS + tl.arange(0, WARPS)
    places = own[:, None].to(tl.int64) * SPAN + tl.arange(0, SPAN)[None, :]
    chosen = tl.load(mask + places, mask=places < length, other=0) != 0
    tl.store(counts + own, folds.sum(chosen.to(tl.int32), 1), mask=own < spans)


@jit(do_not_specialize=["length", "spans"])
def pack_chosen(
    mask: Any, ends: Any, source: Any, target: Any, length: tl.int64, spans: Any,
    SPAN: tl.constexpr, WARPS: tl.constexpr,
) -> None:  # fmt: skip
    """With no `source`, their positions are packed."""
    first, warps, places = tl.program_id(0) * WARPS, tl.arange(0, WARPS), tl.arange(0, WARPS * SPAN)
    start, counters = first.to(tl.int64) * SPAN, shared(2 * WARPS, tl.int32)
    inside = places < tl.minimum(length - start, WARPS * SPAN).to(tl.int32)
    chosen = tl.load(mask + start + places, mask=inside, other=0) != 0
    values = start + places if source is None else tl.load(source + start + places, mask=inside)
    before = tl.load(ends + first - 1, mask=first > 0, other=0)
    begins = tl.load(ends + first + warps - 1, mask=(warps > 0) & (first + warps < spans), other=before)
    tl.store(counters + 2 * warps + 1, begins - before)
    tl.debug_barrier()
    labels = chosen.to(tl.int32)
    tl.store(target + before + tickets(counters + places // SPAN * 2 + labels, labels, 1), values, mask=chosen)


def counting_routine(device: Device, length: int, span: int) -> Callable[..., None]:
    spans = ceil_div(length, span)
    arguments = (Address("uint8", 0), Address("int32", 1), length, spans, span, WARPS)
    return routine(device, Invocation(count_chosen, ceil_div(spans, WARPS), Options(WARPS, 1), arguments))


def packing_routine(device: Device, length: int, span: int, itemsize: int | None) -> Callable[..., None]:
    """Of the mask, the running counts, the source unless `itemsize` is None, and the result."""
    spans, element = ceil_div(length, span), f"uint{8 * (itemsize or 8)}"
    arrays = (Address(element, 2), Address(element, 3)) if itemsize else (None, Address(element, 2))
    arguments = (Address("uint8", 0), Address("int64", 1), *arrays, length, spans, span, WARPS)
    return routine(device, Invocation(pack_chosen, ceil_div(spans, WARPS), Options(WARPS, 1), arguments))
