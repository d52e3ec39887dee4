"""The gradients of attention. The probabilities P are rebuilt, tile by tile, from each query's statistics. With

    delta = sum(dO * O) for each query    and    dS = P * (dO V^T - delta),

they are  dQ = scale dS K,  dK = scale dS^T Q  and  dV = P^T dO. One kernel owns blocks of queries and the other blocks
of keys, so no two programs add to the same element, and a run repeats to the bit. The first leaves notes for the
second: each query's statistics and delta, aligned and padded so that they load widely and with no mask.
"""

# mypy: disable-error-code="attr-defined, arg-type, valid-type"

from typing import Any

from frit._compiler.language import core as tl
from frit._compiler.language.library import folds, math
from frit._kernels.attention_tiles import (
    LOG2_E,
    bounded,
    head_of,
    kept,
    kernel,
    load_rows,
    masked,
    offsets,
    padded,
    product,
    store_rows,
    visible_keys,
)
from frit._launch.jit import jit

NOTES = 3  # for each query


@jit
def _notes_of(notes: Any, sizes: Any, number: Any) -> Any:
    """Where a head's largest scores, binary logarithms of totals, and deltas start."""
    length = tl.multiple_of(sizes.notes, 16)
    start = notes + number.to(tl.int64) * length * NOTES
    return start, start + length, start + 2 * length


@jit
def _probabilities(scores: Any, largest: Any, log_total: Any, binary_scale: Any, STYLE: tl.constexpr) -> Any:
    if STYLE.careful:
        return math.exp2((scores - largest) * LOG2_E - log_total)
    return math.exp2(scores * binary_scale - log_total)


@kernel
def attention_query_gradient(
    at: Any, strides: Any, sizes: Any, scale: tl.float64, boost: tl.float64, seed: tl.int64, threshold: tl.uint32,
    STYLE: tl.constexpr, notes: Any,
) -> None:  # fmt: skip
    number = tl.program_id(0) // sizes.blocks
    first_query = (sizes.blocks - 1 - tl.program_id(0) % sizes.blocks) * STYLE.block
    batch, head = number // sizes.heads, number % sizes.heads
    queries = first_query + tl.arange(0, STYLE.block)
    key_start = head_of(at.key, strides.key, batch, head // sizes.group)
    value_start = head_of(at.value, strides.value, batch, head // sizes.group)
    scale, binary_scale = scale.to(STYLE.working), (scale * LOG2_E).to(STYLE.working)

    start = head_of(at.query, strides.query, batch, head)
    q = load_rows(start, strides.query, first_query, sizes.queries, STYLE.block, STYLE.size, STYLE)
    d_start = head_of(at.d_out, strides.d_out, batch, head)
    d_out = load_rows(d_start, strides.d_out, first_query, sizes.queries, STYLE.block, STYLE.value_size, STYLE)
    out_start = head_of(at.out, strides.out, batch, head)
    out = load_rows(out_start, strides.out, first_query, sizes.queries, STYLE.block, STYLE.value_size, STYLE)
    delta = folds.sum(d_out.to(STYLE.working) * out.to(STYLE.working), 1)
    row, inside = number.to(tl.int64) * sizes.queries + queries, queries < sizes.queries
    largests, log_totals, deltas = _notes_of(notes, sizes, number)
    if STYLE.careful:
        largest = tl.load(at.statistics + 2 * row, mask=inside, other=0)
        log_total = tl.load(at.statistics + 2 * row + 1, mask=inside, other=0) * LOG2_E
        tl.store(largests + queries, largest)
    else:
        log_total = tl.load(at.statistics + row, mask=inside, other=0) * LOG2_E
        largest = log_total
    tl.store(log_totals + queries, log_total)
    tl.store(deltas + queries, delta)

    d_query = tl.zeros((STYLE.block, padded(STYLE.size)), STYLE.working)
    seen_by_all, seen = visible_keys(sizes, first_query, STYLE)
    if at.d_mask is not None:
        seen = sizes.keys  # Its zeros must be written too.
    for first in range(0, seen, STYLE.step):
        keys = (first + tl.arange(0, STYLE.step))[None, :]
        k = load_rows(key_start, strides.key, first, sizes.keys, STYLE.step, STYLE.size, STYLE)
        v = load_rows(value_start, strides.value, first, sizes.keys, STYLE.step, STYLE.value_size, STYLE)
        scores = product(q, tl.trans(k), None, STYLE)
        scores = masked(scores, at, strides, sizes, scale, batch, head, queries[:, None], keys, STYLE)
        if first + STYLE.step > seen_by_all:
            scores = bounded(scores, sizes, queries[:, None], keys, STYLE)
        p = _probabilities(scores, largest[:, None], log_total[:, None], binary_scale, STYLE)
        d_p = product(d_out, tl.trans(v), None, STYLE)
        if STYLE.dropout:
            d_p = tl.where(kept(seed, threshold, number, queries[:, None], keys), d_p * boost.to(STYLE.working), 0)
        d_scores = p * (d_p - delta[:, None])
        if at.d_mask is not None:
            pointers = head_of(at.d_mask, strides.d_mask, batch, head)
            pointers += offsets(strides.d_mask, queries[:, None], keys, STYLE)
            tl.store(pointers, d_scores, mask=inside[:, None] & (keys < sizes.keys))
        d_query = product(d_scores, k, d_query, STYLE)
    result_start = head_of(at.d_query, strides.d_query, batch, head)
    store_rows(result_start, strides.d_query, first_query, sizes.queries, d_query * scale, STYLE.size, STYLE)


@kernel
def attention_key_gradient(
    at: Any, strides: Any, sizes: Any, scale: tl.float64, boost: tl.float64, seed: tl.int64, threshold: tl.uint32,
    STYLE: tl.constexpr, notes: Any,
) -> None:  # fmt: skip
    """Its tiles have a row for each key, which saves transposing P and dS.

    Nothing needs hiding at the ends: a key beyond them is never stored, and such a query loads as zeros.
    """
    key_number, first_key = tl.program_id(0) // sizes.blocks, tl.program_id(0) % sizes.blocks * STYLE.block
    batch, key_head = key_number // (sizes.heads // sizes.group), key_number % (sizes.heads // sizes.group)
    keys = (first_key + tl.arange(0, STYLE.block))[:, None]
    scale, binary_scale = scale.to(STYLE.working), (scale * LOG2_E).to(STYLE.working)
    boost = boost.to(STYLE.working)
    key_start = head_of(at.key, strides.key, batch, key_head)
    k = load_rows(key_start, strides.key, first_key, sizes.keys, STYLE.block, STYLE.size, STYLE)
    value_start = head_of(at.value, strides.value, batch, key_head)
    v = load_rows(value_start, strides.value, first_key, sizes.keys, STYLE.block, STYLE.value_size, STYLE)

    d_key = tl.zeros((STYLE.block, padded(STYLE.size)), STYLE.working)
    d_value = tl.zeros((STYLE.block, padded(STYLE.value_size)), STYLE.working)
    earliest = first_key // STYLE.step * STYLE.step if STYLE.causal else 0
    for head in range(key_head * sizes.group, (key_head + 1) * sizes.group):
        number = batch * sizes.heads + head
        query_start = head_of(at.query, strides.query, batch, head)
        d_start = head_of(at.d_out, strides.d_out, batch, head)
        largests, log_totals, deltas = _notes_of(notes, sizes, number)
        for first in range(earliest, sizes.queries, STYLE.step):
            queries = (first + tl.arange(0, STYLE.step))[None, :]
            q = load_rows(query_start, strides.query, first, sizes.queries, STYLE.step, STYLE.size, STYLE)
            d_out = load_rows(d_start, strides.d_out, first, sizes.queries, STYLE.step, STYLE.value_size, STYLE)
            log_total, delta = tl.load(log_totals + queries), tl.load(deltas + queries)
            largest = tl.load(largests + queries) if STYLE.careful else None
            scores = product(k, tl.trans(q), None, STYLE)
            scores = masked(scores, at, strides, sizes, scale, batch, head, queries, keys, STYLE)
            p = _probabilities(scores, largest, log_total, binary_scale, STYLE)
            d_p = product(v, tl.trans(d_out), None, STYLE)
            weights = p
            if STYLE.dropout:
                keep = kept(seed, threshold, number, queries, keys)
                weights, d_p = tl.where(keep, p, 0), tl.where(keep, d_p * boost, 0)
            d_scores = p * (d_p - delta)
            # Were this branch earlier, the compiler would put off loading the notes until after it.
            if STYLE.causal and first < first_key + STYLE.block:
                weights, d_scores = tl.where(keys <= queries, weights, 0), tl.where(keys <= queries, d_scores, 0)
            d_value = product(weights, d_out, d_value, STYLE)
            d_key = product(d_scores, q, d_key, STYLE)
    d_key_start = head_of(at.d_key, strides.d_key, batch, key_head)
    store_rows(d_key_start, strides.d_key, first_key, sizes.keys, d_key * scale, STYLE.size, STYLE)
    d_value_start = head_of(at.d_value, strides.d_value, batch, key_head)
    store_rows(d_value_start, strides.d_value, first_key, sizes.keys, d_value * boost, STYLE.value_size, STYLE)
