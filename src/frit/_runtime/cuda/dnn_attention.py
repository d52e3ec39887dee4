"""Attention as cuDNN's graphs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from frit._runtime.attention import Attention, Place
from frit._runtime.cuda.dnn import ALIGNMENT, Dnn, Graph
from frit._runtime.device import Routine


def _tensor(place: Place) -> tuple[Any, ...]:
    """The arguments that describe it to a graph. The library checks the strides of axes of one element too."""
    span = max(extent * stride for extent, stride in zip(place.shape, place.strides))
    strides = [stride or span for stride in place.strides]
    return place.position, place.dtype, place.shape, strides, place.shift


def _describe(problem: Attention, graph: Graph) -> None:
    places = problem.places
    q, k, v = (graph.input(*_tensor(place)) for place in (places.query, places.key, places.value))
    options = {"q": q, "k": k, "v": v, "attn_scale": problem.scale, "use_causal_mask": problem.causal}
    position, shift, dtype, shape, _ = places.statistics
    statistics = position, dtype, shape, (shape[1] * shape[2], shape[2], 1, 1), shift
    if places.d_out is None:
        out, totals = graph.builder.sdpa(generate_stats=True, **options)
        graph.output(out, *_tensor(places.out))
        graph.output(totals, *statistics)
        return
    out, d_out = graph.input(*_tensor(places.out)), graph.input(*_tensor(places.d_out))
    gradients = graph.builder.sdpa_backward(o=out, dO=d_out, stats=graph.input(*statistics), **options)
    for gradient, place in zip(gradients, (places.d_query, places.d_key, places.d_value)):
        assert place is not None
        graph.output(gradient, *_tensor(place))


def _is_plain(place: Place) -> bool:
    unit = ALIGNMENT // place.dtype.itemsize
    outer = [stride for extent, stride in zip(place.shape[:3], place.strides) if extent > 1]
    return place.strides[3] == 1 and all(number > 0 and not number % unit for number in (*outer, place.shape[3]))


def is_suited(problem: Attention) -> bool:
    """The library's masks and dropout do not agree with frit's kernels, which must be able to take its place."""
    places = problem.places
    if places.mask or problem.dropout or places.statistics.shape[3] != 1:
        return False
    return all(_is_plain(place) for place in places if place and place is not places.statistics)


def attention_routine(dnn: Dnn, problem: Attention, otherwise: Callable[[], Routine]) -> Routine:
    return dnn.plan(problem.places.query.dtype, partial(_describe, problem), otherwise)
