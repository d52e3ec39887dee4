"""Moving elements along an axis. The IR has no indexing, so all of it is made of reductions and selections."""

from collections.abc import Callable
from math import prod
from typing import Any

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Tile
from frit._compiler.language import types
from frit._compiler.language.conversions import bits_of, from_bits
from frit._compiler.language.library.shapes import arange, positions, take, xor_along, zeros
from frit._compiler.language.library.validation import axis_of, integer_tensor, mask_of, shape_of
from frit._compiler.language.program import current
from frit._compiler.language.tensor import tensor


def _paired(bits: Tile, shape: ir.Shape, axis: int, distance: int) -> tuple[Tile, Tile]:
    """A view whose middle axis holds the pairs that lie `distance` apart along `axis`, and each element's partner."""
    inner = distance * prod(shape[axis + 1 :])
    pairs = bits.reshape((bits.size // (2 * inner), 2, inner))
    return pairs, pairs ^ xor_along(pairs, 1)


def log2(number: int) -> int:
    return number.bit_length() - 1


def _powers_below(extent: int) -> list[int]:
    return [1 << bit for bit in range(log2(extent))]


def _axis(x: tensor, dim: Any) -> int:
    return axis_of(-1 if dim is None else dim, len(x.shape))


def flip(x: tensor, dim: Any = None) -> tensor:
    axis, bits = _axis(x, dim), bits_of(x.tile)
    for distance in _powers_below(x.shape[axis]):
        _, bits = _paired(bits, x.shape, axis, distance)
    return x.with_tile(from_bits(bits.reshape(x.shape), x.tile))


def _sortable(bits: Tile) -> Tile:
    """Turns a float's signed bits into an integer with the same order, and back."""
    return bits ^ (bits >> 8 * bits.dtype.itemsize - 1 & bits.dtype.limits[1])


def _bitonic(x: tensor, axis: int, runs: list[int], descending: Any) -> tensor:
    """Merges bitonic runs of each length in turn. All but the last leave every second run in the opposite order."""
    is_float = x.dtype.is_floating()
    keys = _sortable(bits_of(x.tile, "i")) if is_float else bits_of(x.tile, "i" if x.dtype.is_int_signed() else "u")
    for run in runs:
        for distance in reversed(_powers_below(run)):
            keys, others = _paired(keys, x.shape, axis, distance)
            wants_greater = positions(keys.shape, 1) == int(not descending)
            if run < x.shape[axis]:
                wants_greater ^= positions(keys.shape, 0) & run // (2 * distance) != 0
            keys = ((keys < others) ^ wants_greater.tile).where(keys, others)
    keys = keys.reshape(x.shape)
    return x.with_tile(from_bits(_sortable(keys) if is_float else keys, x.tile))


def sort(x: tensor, dim: Any = None, descending: Any = False) -> tensor:
    axis = _axis(x, dim)
    return _bitonic(x, axis, [2 * half for half in _powers_below(x.shape[axis])], descending)


def bitonic_merge(x: tensor, dim: Any = None, descending: Any = False) -> tensor:
    axis = _axis(x, dim)
    return _bitonic(x, axis, [x.shape[axis]], descending)


def topk(x: tensor, k: Any, dim: Any = None) -> tensor:
    axis, (k,) = _axis(x, dim), shape_of(k)
    before, extent, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    if k > extent:
        raise ValueError(f"topk expected k of at most {extent}, got {k}")
    pieces = sort(x, axis, descending=True).reshaped((*before, extent // k, k, *after))
    return take(pieces, axis, 0).reshaped((*before, k, *after))


def placed(first: tensor, places: tensor, count: int, piece: Callable[[tensor], tensor]) -> tensor:
    """A loop over `count` places, which puts each one's piece wherever `places` names it."""

    def turn(counter: Tile, carried: list[Tile]) -> list[Tile]:
        place = tensor(counter, types.int32)
        return [(places == place).tile.where(piece(place).tile, carried[0])]

    program = current()
    return first.with_tile(program.loop(program.constant(0, dtypes.int32), count, 1, [first.tile], turn)[0])


def gather(src: tensor, index: tensor, axis: Any) -> tensor:
    """Its time grows with the extent of `src` along the axis."""
    index, axis = integer_tensor("gather", index), axis_of(axis, len(src.shape))
    if len(index.shape) != len(src.shape) or any(
        a != b for i, (a, b) in enumerate(zip(src.shape, index.shape)) if i != axis
    ):
        raise ValueError(f"gather expected shapes that differ only along axis {axis}, got {src} and {index}")
    first = src.with_tile(zeros(index.shape, src.dtype).tile)
    return placed(first, index, src.shape[axis], lambda place: take(src, axis, place))


def histogram(input: tensor, num_bins: Any, mask: Any = None) -> tensor:
    """Bin `i` counts the elements that equal `i`. Its time grows with the number of bins."""
    input, mask, (bins,) = integer_tensor("histogram", input), mask_of(mask), shape_of(num_bins)
    if len(input.shape) != 1:
        raise ValueError(f"histogram expected a tensor with one axis, got {input}")

    def count(place: tensor) -> tensor:
        hits = input == place if mask is None else (input == place) & mask
        return tensor(current().reduce([hits.tile.to(dtypes.int32)], 0, lambda a, b: [a[0] + b[0]])[0], types.int32)

    return placed(zeros(bins, types.int32), arange(0, bins), bins, count)
