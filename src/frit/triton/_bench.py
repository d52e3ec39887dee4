"""Times a function, as `triton.testing` does."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy

from frit._graph.value import Value
from frit._launch.tuning.timing import calls_within, current_placement, measure, torch_on_card

_SUMMARIES: dict[str, Callable[[list[float]], Any]] = {
    "min": min,
    "max": max,
    "mean": lambda times: float(numpy.mean(times)),
    "median": lambda times: float(numpy.median(times)),
    "all": list,
}
_GRAPH_REPLAYS = 10


def _summary(quantiles: Sequence[float] | None, return_mode: str) -> Callable[[list[float]], Any]:
    if return_mode not in _SUMMARIES:
        raise ValueError(f"expected return_mode to be one of {', '.join(_SUMMARIES)}; got {return_mode!r}")
    if quantiles is None:
        return _SUMMARIES[return_mode]
    return lambda times: numpy.quantile(times, quantiles[0] if len(quantiles) == 1 else quantiles).tolist()


def _call(fn: Callable[[], Any], grad_to_none: Iterable[Any] | None) -> None:
    for tensor in grad_to_none or ():
        tensor.grad = None
    result = fn()
    # frit would never compute a result that is dropped.
    if lazy := [item for item in (result if isinstance(result, tuple | list) else [result]) if isinstance(item, Value)]:
        from frit._graph.evaluate import evaluate

        evaluate(lazy)


def do_bench(
    fn: Callable[[], Any],
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    """The milliseconds that a call of `fn` takes. On a card, each call starts with an empty cache."""
    summarise, call = _summary(quantiles, return_mode), partial(_call, fn, grad_to_none)
    call()
    return summarise(measure(call, current_placement(), warmup, rep))


def do_bench_cudagraph(
    fn: Callable[[], Any],
    rep: float = 20,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    """The same for calls back to back. Those on PyTorch's tensors are replayed as a graph, at no cost to the host."""
    summarise, call = _summary(quantiles, return_mode), partial(_call, fn, grad_to_none)
    call()
    placement = current_placement()
    torch = None if placement.others else torch_on_card()  # A graph would miss the work on frit's own stream.
    count = calls_within(rep, min(measure(call, placement, 0, 1, flush=False)) / 1000)

    def batch() -> None:
        for _ in range(count):
            call()

    if torch is not None:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            batch()
    times = measure(batch if torch is None else graph.replay, placement, 0, rep * _GRAPH_REPLAYS, flush=False)
    return summarise([time / count for time in times])
