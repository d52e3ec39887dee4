"""What the attention kernels share: their arguments, access to a head's rows, and the scores of a tile."""

# mypy: disable-error-code="attr-defined, arg-type, valid-type"

from typing import Any, NamedTuple

from frit._compiler.language import core as tl
from frit._kernels.attention_dropout import is_kept
from frit._launch.jit import jit

LOG2_E = 1.4426950408889634  # The hardware's exponential is in base 2.
INFINITY = float("inf")

kernel = jit(do_not_specialize=["strides", "sizes", "seed", "threshold"])


class Strides(NamedTuple):
    """The first three count runs of `unit` elements. That constant tells the compiler how wide an access may be."""

    batch: Any
    head: Any
    row: Any
    column: Any
    unit: Any


class Sizes(NamedTuple):
    heads: int
    group: int  # the heads of queries that share one of keys
    queries: int
    keys: int
    blocks: int  # programs for each head
    notes: int  # the queries, rounded up to whole blocks of them


class Style(NamedTuple):
    """What is compiled in. A program owns `block` queries or keys, and visits the others `step` at a time.

    Unless it is `careful`, scores stay unscaled until the multiply-add that feeds the exponential. That needs a
    positive scale and no bias, and loses digits that only half types can spare.
    """

    block: int
    step: int
    size: int
    value_size: int
    causal: bool
    dropout: bool
    careful: bool
    factor: Any  # the type that products are taken of
    working: Any
    index: Any


def padded(size: int) -> int:
    return max(16, 1 << (size - 1).bit_length())


@jit
def head_of(pointer: Any, strides: Any, batch: Any, head: Any) -> Any:
    return pointer + (batch.to(tl.int64) * strides.batch + head.to(tl.int64) * strides.head) * strides.unit


@jit
def offsets(strides: Any, rows: Any, columns: Any, STYLE: tl.constexpr) -> Any:
    return (
        rows.to(STYLE.index) * (tl.cast(strides.row, STYLE.index) * strides.unit)
        + columns.to(STYLE.index) * strides.column
    )


@jit
def _rows(
    start: Any, strides: Any, first: Any, length: Any, COUNT: tl.constexpr, SIZE: tl.constexpr, STYLE: tl.constexpr
) -> Any:
    """The pointers and their mask. Only one number of each depends on `first`."""
    rows, columns = tl.arange(0, COUNT)[:, None], tl.arange(0, padded(SIZE))[None, :]
    inside = rows < length - first
    if padded(SIZE) > SIZE:
        inside = inside & (columns < SIZE)
    return start + first.to(tl.int64) * strides.row * strides.unit + offsets(strides, rows, columns, STYLE), inside


@jit
def load_rows(
    start: Any, strides: Any, first: Any, length: Any, COUNT: tl.constexpr, SIZE: tl.constexpr, STYLE: tl.constexpr
) -> Any:
    pointers, inside = _rows(start, strides, first, length, COUNT, SIZE, STYLE)
    return tl.load(pointers, mask=inside, other=0).to(STYLE.factor)


@jit
def store_rows(
    start: Any, strides: Any, first: Any, length: Any, rows: Any, SIZE: tl.constexpr, STYLE: tl.constexpr
) -> None:
    pointers, inside = _rows(start, strides, first, length, STYLE.block, SIZE, STYLE)
    tl.store(pointers, rows, mask=inside)


@jit
def product(left: Any, right: Any, total: Any, STYLE: tl.constexpr) -> Any:
    return tl.dot(left.to(STYLE.factor), right, total, input_precision="ieee", out_dtype=STYLE.working)


@jit
def masked(
    scores: Any, at: Any, strides: Any, sizes: Any, scale: Any, batch: Any, head: Any, queries: Any, keys: Any,
    STYLE: tl.constexpr,
) -> Any:  # fmt: skip
    """Applies the caller's mask. Of `queries` and `keys` one is a row and one a column."""
    if STYLE.careful:
        scores *= scale
    if at.mask is not None:
        start = head_of(at.mask, strides.mask, batch, head)
        if strides.mask.row is None:
            mask = tl.load(start + keys.to(STYLE.index) * strides.mask.column, mask=keys < sizes.keys, other=0)
        else:
            inside = (queries < sizes.queries) & (keys < sizes.keys)
            mask = tl.load(start + offsets(strides.mask, queries, keys, STYLE), mask=inside, other=0)
        if mask.dtype.is_floating():
            scores += mask.to(STYLE.working)
        else:
            scores = tl.where(mask != 0, scores, -INFINITY)
    return scores


@jit
def visible_keys(sizes: Any, first_query: Any, STYLE: tl.constexpr) -> Any:
    """For a block of queries: how many keys they all see, and how many any of them sees."""
    if STYLE.causal:
        return tl.minimum(first_query + 1, sizes.keys), tl.minimum(first_query + STYLE.block, sizes.keys)
    return sizes.keys, sizes.keys


@jit
def bounded(scores: Any, sizes: Any, queries: Any, keys: Any, STYLE: tl.constexpr) -> Any:
    """Hides the keys beyond the end and beyond the diagonal."""
    if STYLE.causal:
        return tl.where(keys < tl.minimum(queries + 1, sizes.keys), scores, -INFINITY)
    return tl.where(keys < sizes.keys, scores, -INFINITY)


@jit
def kept(seed: Any, threshold: Any, head: Any, queries: Any, keys: Any) -> Any:
    low, high = seed.to(tl.uint32), (seed >> 32).to(tl.uint32)
    return is_kept(low, high, threshold, head.to(tl.uint32), queries.to(tl.uint32), keys.to(tl.uint32))
