"""A routine of many launches, as one graph of the device for each set of addresses that it keeps being given."""

from functools import partial

from frit._memo import Memo
from frit._runtime.device import Captured, Device, Routine

GRAPHS_KEPT = 32  # Layers of one shape share a routine, and buffers that take turns give each a few sets.
CALLS_PER_GRAPH = 8  # After the first few, so that addresses which only come twice cost little.


def captured_when_repeated(device: Device, issue: Routine) -> Routine:
    """`issue` takes addresses alone, and neither allocates nor waits."""
    if not device.can_capture:
        return issue
    seen: Memo[tuple[int, ...], bool] = Memo(4 * GRAPHS_KEPT)
    graphs: Memo[tuple[int, ...], Captured | None] = Memo(GRAPHS_KEPT)
    calls = made = 0

    def repeat(*given: int) -> None:
        nonlocal calls, made
        if device.pool.taken is not None:  # type: ignore[attr-defined]
            return issue(*given)  # A whole plan is being captured, and these launches join its graph.
        calls += 1
        if given not in graphs and given in seen and made < GRAPHS_KEPT + calls // CALLS_PER_GRAPH:
            made += 1
            graphs.keep(given, device.capture(partial(issue, *given)))
        if (graph := graphs.get(given)) is None:
            seen.keep(given, True)
            return issue(*given)
        graph.launch()

    return repeat
