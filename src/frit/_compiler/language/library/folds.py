"""Reductions and scans. Sums and products of half types are worked in float32 and rounded once."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from frit._compiler.builder import Combine, Tile
from frit._compiler.language import promotion, types
from frit._compiler.language.library import math
from frit._compiler.language.library.elementwise import maximum, minimum, where, without_bfloat16
from frit._compiler.language.library.ordering import flip
from frit._compiler.language.library.shapes import broadcast_to, positions
from frit._compiler.language.library.validation import axis_of, integer_tensor
from frit._compiler.language.program import current
from frit._compiler.language.tensor import tensor, to_tensor


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _together(input: Any) -> list[tensor]:
    inputs = [to_tensor(x) for x in _as_tuple(input)]
    shape = promotion.common_shape([x.shape for x in inputs])
    return [broadcast_to(x, shape) for x in inputs]


def _on_tiles(combine_fn: Callable[..., Any], inputs: Sequence[tensor]) -> Combine:
    def combine(left: Sequence[Tile], right: Sequence[Tile]) -> list[Tile]:
        operands = [x.with_tile(tile) for tiles in (left, right) for x, tile in zip(inputs, tiles)]
        results = [to_tensor(x) for x in _as_tuple(current().each_element(lambda: combine_fn(*operands)))]
        if [x.type for x in results] != [x.dtype for x in inputs]:
            expected = ", ".join(str(x.dtype) for x in inputs)
            raise TypeError(f"the combining function must return {expected}, got {', '.join(map(str, results))}")
        return [x.tile for x in results]

    return combine


def reduce(input: Any, axis: Any, combine_fn: Callable[..., Any], keep_dims: bool = False) -> Any:
    inputs = _together(input)
    shape, tiles = inputs[0].shape, [x.tile for x in inputs]
    axes = range(len(shape)) if axis is None else [axis_of(axis, len(shape))]
    for each in axes:
        tiles = current().reduce(tiles, each, _on_tiles(combine_fn, inputs))
    if not keep_dims:
        tiles = [tile.reshape(tuple(extent for i, extent in enumerate(shape) if i not in axes)) for tile in tiles]
    results = tuple(x.with_tile(tile) for x, tile in zip(inputs, tiles))
    return results if isinstance(input, tuple) else results[0]


def associative_scan(input: Any, axis: Any, combine_fn: Callable[..., Any], reverse: bool = False) -> Any:
    inputs = _together(input)
    axis = axis_of(axis, len(inputs[0].shape))

    def directed(x: tensor) -> tensor:
        return flip(x, axis) if reverse else x

    tiles = current().scan([directed(x).tile for x in inputs], axis, _on_tiles(combine_fn, inputs))
    results = tuple(directed(x.with_tile(tile)) for x, tile in zip(inputs, tiles))
    return results if isinstance(input, tuple) else results[0]


def map_elementwise(scalar_fn: Callable[..., Any], *args: Any, pack: int = 1) -> Any:
    if pack != 1:
        raise ValueError(f"frit's map_elementwise takes only pack=1, got {pack}")
    inputs = _together(args)
    result = current().each_element(lambda: scalar_fn(*inputs))
    results = tuple(broadcast_to(x, inputs[0].shape) for x in _as_tuple(result))
    return results if len(results) > 1 else results[0]


def _summable(input: Any, dtype: Any) -> tensor:
    input = to_tensor(input)
    if dtype is not None:
        return input.converted(types.checked_type(dtype))
    is_narrow = input.dtype.is_int() and input.dtype.int_bitwidth < 32
    return input.converted(types.get_int_dtype(32, input.dtype.is_int_signed())) if is_narrow else input


def sum(input: Any, axis: Any = None, keep_dims: bool = False, dtype: Any = None) -> tensor:
    input = _summable(input, dtype)
    return reduce(input.widened(), axis, operator.add, keep_dims).converted(input.dtype)


def xor_sum(input: Any, axis: Any = None, keep_dims: bool = False) -> tensor:
    return reduce(integer_tensor("xor_sum", input), axis, operator.xor, keep_dims)


def reduce_or(input: Any, axis: Any, keep_dims: bool = False) -> tensor:
    return reduce(integer_tensor("reduce_or", input), axis, operator.or_, keep_dims)


def cumsum(input: Any, axis: Any = 0, reverse: bool = False, dtype: Any = None) -> tensor:
    input = _summable(without_bfloat16(input), dtype)
    return associative_scan(input.widened(), axis, operator.add, reverse).converted(input.dtype)


def cumprod(input: Any, axis: Any = 0, reverse: bool = False) -> tensor:
    input = without_bfloat16(input)
    return associative_scan(input.widened(), axis, operator.mul, reverse).converted(input.dtype)


def _better(beats: Callable[[Any, Any], tensor], a: tensor, i: tensor, b: tensor, j: tensor) -> tuple[tensor, tensor]:
    """The first of equal values wins, and a NaN loses, so the order in which pairs meet does not matter."""
    wins = beats(a, b) | (~beats(b, a) & (i < j))
    if a.dtype.is_floating():
        wins = where((a == a) ^ (b == b), a == a, wins)
    return where(wins, a, b), where(wins, i, j)


def _extreme(is_max: bool, input: Any, axis: Any, return_indices: bool, keep_dims: bool) -> Any:
    input = without_bfloat16(input)
    if not return_indices:
        is_narrow = input.dtype.is_int() and input.dtype.int_bitwidth < 32
        wide = input.converted(types.int32) if is_narrow else input.widened()
        return reduce(wide, axis, maximum if is_max else minimum, keep_dims)
    if axis is None:
        indices = positions((input.numel,), 0).reshaped(input.shape)
    else:
        indices = positions(input.shape, axis_of(axis, len(input.shape)))
    combine = partial(_better, operator.gt if is_max else operator.lt)
    value, index = reduce((input.widened(), indices), axis, combine, keep_dims)
    return value.converted(input.dtype), index


def max(
    input: Any,
    axis: Any = None,
    return_indices: bool = False,
    return_indices_tie_break_left: bool = True,
    keep_dims: bool = False,
) -> Any:
    """Ties always break to the left, which is also allowed when that is not asked for."""
    return _extreme(True, input, axis, return_indices, keep_dims)


def min(
    input: Any,
    axis: Any = None,
    return_indices: bool = False,
    return_indices_tie_break_left: bool = True,
    keep_dims: bool = False,
) -> Any:
    return _extreme(False, input, axis, return_indices, keep_dims)


def argmax(input: Any, axis: Any, tie_break_left: bool = True, keep_dims: bool = False) -> tensor:
    return max(input, axis, True, tie_break_left, keep_dims)[1]


def argmin(input: Any, axis: Any, tie_break_left: bool = True, keep_dims: bool = False) -> tensor:
    return min(input, axis, True, tie_break_left, keep_dims)[1]


def softmax(x: Any, dim: Any = None, keep_dims: bool = False, ieee_rounding: bool = False) -> tensor:
    """As in Triton, `keep_dims` is that of the inner reductions, so an axis other than the first needs it."""
    axis = 0 if dim is None else dim
    powers = math.exp(x - max(x, axis, keep_dims=keep_dims))
    return math.fdiv(powers, sum(powers, axis, keep_dims), ieee_rounding)
