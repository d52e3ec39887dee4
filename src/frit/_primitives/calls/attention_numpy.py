"""Attention in NumPy, a few queries at a time. It defines what the kernels compute."""

from collections.abc import Iterator
from typing import Any

import numpy

from frit._kernels.attention_dropout import boost_of, is_kept, threshold_of
from frit._primitives.node import Array
from frit._runtime.attention import Attention, Place

SCORES_AT_ONCE = 1 << 20
FEWEST_QUERIES = 8


def dropout_factors(problem: Attention, seed: int, queries: range, keys: int) -> Array:
    """What those queries' probabilities are multiplied by, for every head."""
    batch, heads = problem.places.query.shape[:2]
    head = numpy.arange(batch * heads, dtype=numpy.uint32).reshape(batch, heads, 1, 1)
    rows, columns = numpy.array(queries, numpy.uint32)[:, None], numpy.arange(keys, dtype=numpy.uint32)
    kept = is_kept(seed & 0xFFFFFFFF, seed >> 32, threshold_of(problem.dropout), head, rows, columns)
    return kept * problem.places.query.dtype.working.numpy.type(boost_of(problem.dropout))


class _Pass:
    """Arrays have five axes: batch, head of keys, member of that head's group, row and column."""

    def __init__(self, problem: Attention, given: list[Any]) -> None:
        self.problem, self.given, places = problem, given, problem.places
        self.working = places.query.dtype.working.numpy
        self.query, self.key, self.value = (self.wide(place) for place in (places.query, places.key, places.value))
        self.mask = places.mask and self.array(places.mask)

    def _grouped(self, array: Array) -> Array:
        return array.reshape(array.shape[0], self.problem.places.key.shape[1], -1, *array.shape[2:])

    def array(self, place: Place | None) -> Array:
        assert place is not None
        source = self.given[place.position]
        if source.ndim == 1:  # a block of bytes
            strides = [stride * place.dtype.itemsize for stride in place.strides]
            return self._grouped(numpy.ndarray(place.shape, place.dtype.numpy, source, place.shift, strides))
        return self._grouped(numpy.broadcast_to(source, place.shape))

    def wide(self, place: Place | None) -> Array:
        return self.array(place).astype(self.working, copy=False)

    def blocks(self) -> Iterator[tuple[Any, Any, Array, Any]]:
        """For each block of queries: its index, that of the keys that it sees, the scores, and dropout's factors."""
        problem = self.problem
        (batch, heads, queries, _), keys = problem.places.query.shape, self.key.shape[3]
        count = max(SCORES_AT_ONCE // (batch * heads * keys), FEWEST_QUERIES)
        for first in range(0, queries, count):
            last = min(first + count, queries)
            seen = min(last, keys) if problem.causal else keys
            rows, columns = numpy.s_[..., first:last, :], numpy.s_[..., :seen, :]
            scores = self.query[rows] @ self.key[columns].mT
            scores *= problem.scale
            if self.mask is not None and self.mask.dtype == bool:
                numpy.copyto(scores, -numpy.inf, where=~self.mask[rows][..., :seen])
            elif self.mask is not None:
                scores += self.mask[rows][..., :seen].astype(self.working, copy=False)
            if problem.causal:
                numpy.copyto(scores, -numpy.inf, where=numpy.arange(seen) > numpy.arange(first, last)[:, None])
            factors = None
            if problem.dropout:
                seed = int(self.given[problem.seed_position])
                factors = self._grouped(dropout_factors(problem, seed, range(first, last), seen))
            yield rows, columns, scores, factors


def evaluate_forward(problem: Attention, given: list[Any]) -> None:
    run = _Pass(problem, given)
    out, statistics = run.array(problem.places.out), run.array(problem.places.statistics)
    for rows, columns, scores, factors in run.blocks():
        largest = scores.max(-1, keepdims=True)
        largest[largest == -numpy.inf] = 0
        scores -= largest
        weights = numpy.exp(scores, out=scores)
        total = weights.sum(-1, keepdims=True)
        total[total == 0] = 1
        if factors is not None:
            weights *= factors
        out[rows] = weights @ run.value[columns] / total
        statistics[rows] = numpy.concatenate([largest, numpy.log(total)], -1)


def evaluate_backward(problem: Attention, given: list[Any]) -> None:
    run, places = _Pass(problem, given), problem.places
    d_out, statistics, d_query = run.wide(places.d_out), run.array(places.statistics), run.array(places.d_query)
    delta = (d_out * run.wide(places.out)).sum(-1, keepdims=True)
    d_key, d_value = numpy.zeros(run.key.shape, run.working), numpy.zeros(run.value.shape, run.working)
    for rows, columns, scores, factors in run.blocks():
        scores -= statistics[rows][..., :1]
        scores -= statistics[rows][..., 1:]
        p, d_p = numpy.exp(scores, out=scores), d_out[rows] @ run.value[columns].mT
        weights = p
        if factors is not None:
            weights, d_p = p * factors, d_p * factors
        d_scores = p * (d_p - delta[rows])
        d_query[rows] = d_scores @ run.key[columns] * problem.scale
        d_key[columns] += (d_scores.mT @ run.query[rows]).sum(2, keepdims=True)
        d_value[columns] += (weights.mT @ d_out[rows]).sum(2, keepdims=True)
        if places.d_mask:
            d_mask, seen = run.array(places.d_mask)[rows], scores.shape[-1]
            d_mask[..., :seen], d_mask[..., seen:] = d_scores, 0
    run.array(places.d_key)[...] = d_key * problem.scale
    run.array(places.d_value)[...] = d_value
