"""Times calls on the device and the stream where their work runs."""

import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any

from frit._launch.arrays import torch_stream_getter
from frit._launch.placement import Placement
from frit._runtime.choosing import default_device
from frit._runtime.device import lock
from frit._runtime.devices import get_device

# Clearing this much empties any card's cache, and takes long enough for the host to get ahead of the card.
_FLUSH_BYTES = 256 << 20
_TRIAL_CALLS = 5
_MOST_CALLS = 10_000


def torch_on_card() -> Any:
    """PyTorch, if the program has used it on a card and has not named another kind of device; else None."""
    torch = sys.modules.get("torch")
    is_used = torch is not None and torch_stream_getter() and torch.cuda.is_initialized()
    return torch if is_used and default_device().name.startswith("cuda") else None


def current_placement() -> Placement:
    """Where the work of an unknown function most likely runs."""
    cupy = sys.modules.get("cupy")
    if torch := torch_on_card():
        card, stream = torch.cuda.current_device(), torch.cuda.current_stream().cuda_stream
    elif cupy is not None and cupy.__name__ == "cupy" and default_device().name.startswith("cuda"):
        card, stream = cupy.cuda.runtime.getDevice(), cupy.cuda.get_current_stream().ptr
    else:
        return Placement(default_device())
    device = get_device(f"cuda:{card}")
    return Placement(device, stream, (None,) if device.pool.used_bytes else ())


def _timer(call: Callable[[], object], placement: Placement, flush: bool) -> Callable[[int], list[float]]:
    """A function from a count of calls to the seconds that each took."""
    card, stream = placement.card, placement.stream
    if card is None:
        return lambda count: [placement.device.timed(call) for _ in range(count)]
    streams = card.streams
    with lock:
        try:
            ballast = card.allocate(_FLUSH_BYTES) if flush else None
        except MemoryError:  # Another library holds the card's memory. Times with a warm cache still rank kernels.
            ballast = None
        streams.order(None, stream)  # Work on frit's stream may still be using that memory.

    def prepare() -> None:
        if ballast is not None:
            streams.clear(ballast, stream)

    def call_in_step() -> None:
        with lock:
            for other in placement.others:
                streams.order(stream, other)
        call()
        with lock:
            for other in placement.others:
                streams.order(other, stream)

    return lambda count: streams.time_each(stream, prepare, call_in_step if placement.others else call, count)


def calls_within(milliseconds: float, seconds_each: float) -> int:
    return max(1, min(int(milliseconds / 1000 / max(seconds_each, 1e-9)), _MOST_CALLS))


def measure(
    call: Callable[[], object], placement: Placement, warmup: float, rep: float, flush: bool = True
) -> list[float]:
    """Milliseconds for each call, over about `rep` of them after `warmup`. A slow call is timed only once."""
    timer = _timer(call, placement, flush)

    def trial(count: int) -> tuple[float, list[float]]:
        """With the host's seconds for each call, which include emptying the cache."""
        start, times = perf_counter(), timer(count)
        return (perf_counter() - start) / count, times

    timer(1)
    each, times = trial(1)
    if 1000 * each > warmup + rep:
        return [1000 * times[0]]
    each = trial(_TRIAL_CALLS)[0]
    timer(calls_within(warmup, each))
    return [1000 * seconds for seconds in timer(calls_within(rep, each))]
