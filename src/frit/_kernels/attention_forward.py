"""softmax(Q K^T) V without the matrix of scores.

A program owns a block of queries and visits the keys. For each query it keeps the largest score so far, the total of
the weights exp(score - largest), and the weighted sum of the values; a larger score shrinks both sums to match.
"""

# mypy: disable-error-code="attr-defined, arg-type, valid-type"

from typing import Any

from frit._compiler.language import core as tl
from frit._compiler.language.library import folds, math
from frit._kernels.attention_tiles import (
    INFINITY,
    LOG2_E,
    bounded,
    head_of,
    kept,
    kernel,
    load_rows,
    masked,
    padded,
    product,
    store_rows,
    visible_keys,
)


@kernel
def attention(
    at: Any, strides: Any, sizes: Any, scale: tl.float64, boost: tl.float64, seed: tl.int64, threshold: tl.uint32,
    STYLE: tl.constexpr,
) -> None:  # fmt: skip
    # The last queries have the most keys to visit, so they go first.
    number = tl.program_id(0) // sizes.blocks
    first_query = (sizes.blocks - 1 - tl.program_id(0) % sizes.blocks) * STYLE.block
    batch, head = number // sizes.heads, number % sizes.heads
    queries = first_query + tl.arange(0, STYLE.block)
    query_start = head_of(at.query, strides.query, batch, head)
    key_start = head_of(at.key, strides.key, batch, head // sizes.group)
    value_start = head_of(at.value, strides.value, batch, head // sizes.group)
    q = load_rows(query_start, strides.query, first_query, sizes.queries, STYLE.block, STYLE.size, STYLE)
    scale, binary_scale = scale.to(STYLE.working), (scale * LOG2_E).to(STYLE.working)

    out = tl.zeros((STYLE.block, padded(STYLE.value_size)), STYLE.working)
    total = tl.zeros((STYLE.block,), STYLE.working)
    largest = tl.full((STYLE.block,), -INFINITY, STYLE.working)
    seen_by_all, seen = visible_keys(sizes, first_query, STYLE)
    for first in range(0, seen, STYLE.step):
        keys = (first + tl.arange(0, STYLE.step))[None, :]
        k = load_rows(key_start, strides.key, first, sizes.keys, STYLE.step, STYLE.size, STYLE)
        v = load_rows(value_start, strides.value, first, sizes.keys, STYLE.step, STYLE.value_size, STYLE)
        # For one query, transposing the keys would cost more than the product.
        scores = folds.sum(k * q, 1)[None, :] if STYLE.block == 1 else product(q, tl.trans(k), None, STYLE)
        scores = masked(scores, at, strides, sizes, scale, batch, head, queries[:, None], keys, STYLE)
        if first + STYLE.step > seen_by_all:
            scores = bounded(scores, sizes, queries[:, None], keys, STYLE)
        if STYLE.careful:
            new_largest = tl.maximum(largest, folds.max(scores, 1))
            base = tl.where(new_largest == -INFINITY, 0, new_largest)
            weights = math.exp2((scores - base[:, None]) * LOG2_E)
            shrink = math.exp2((largest - base) * LOG2_E)
        else:
            new_largest = tl.maximum(largest, folds.max(scores, 1) * binary_scale)
            base = tl.where(new_largest == -INFINITY, 0, new_largest)
            weights = math.exp2(scores * binary_scale - base[:, None])
            shrink = math.exp2(largest - base)
        total = total * shrink + folds.sum(weights, 1)
        if STYLE.dropout:
            weights = tl.where(kept(seed, threshold, number, queries[:, None], keys), weights, 0)
        out = product(weights, v, out * shrink[:, None], STYLE)
        largest = new_largest

    # A query that may see no key gives zeros.
    largest, total = tl.where(total == 0, 0, largest), tl.where(total == 0, 1, total)
    out *= (boost.to(STYLE.working) / total)[:, None]
    out_start = head_of(at.out, strides.out, batch, head)
    store_rows(out_start, strides.out, first_query, sizes.queries, out, STYLE.value_size, STYLE)
    row, inside = number.to(tl.int64) * sizes.queries + queries, queries < sizes.queries
    if STYLE.careful:
        tl.store(at.statistics + 2 * row, largest, mask=inside)
        tl.store(at.statistics + 2 * row + 1, math.log(total), mask=inside)
    else:
        tl.store(at.statistics + row, (largest + math.log2(total)) * (1 / LOG2_E), mask=inside)
