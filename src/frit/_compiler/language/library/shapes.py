"""Making tiles, and rearranging their elements. `can_reorder` only permits an order that frit does not use."""

from math import prod
from typing import Any

from frit import _dtypes as dtypes
from frit._compiler.builder import Tile
from frit._compiler.language import promotion, types
from frit._compiler.language.conversions import bits_of, from_bits
from frit._compiler.language.library.elementwise import where
from frit._compiler.language.library.validation import axis_of, integers, shape_of
from frit._compiler.language.program import current
from frit._compiler.language.tensor import described, tensor, to_tensor, typed


def arange(start: Any, end: Any) -> tensor:
    start, end = integers((start, end))
    if end <= start or (end - start) & (end - start - 1):
        raise ValueError(f"arange's range must be a power of 2, got {start} to {end}")
    (extent,) = shape_of(end - start)
    if not promotion.fits(end - 1, types.int32):
        raise ValueError(f"arange's numbers must fit in int32, got {start} to {end}")
    return tensor(current().arange(extent, dtypes.int32), types.int32) + start


def positions(shape: tuple[int, ...], axis: int) -> tensor:
    """Counts along one axis of that shape, and has extent 1 along the others."""
    return arange(0, shape[axis]).reshaped(tuple(extent if i == axis else 1 for i, extent in enumerate(shape)))


def full(shape: Any, value: Any, dtype: Any) -> tensor:
    value = typed(value, types.checked_type(dtype).scalar)
    if value.numel != 1:
        raise ValueError(f"full expected a scalar to fill with, got {described(value)}")
    return value.with_tile(value.tile.reshape(()).broadcast(shape_of(shape)))


def zeros(shape: Any, dtype: Any) -> tensor:
    return full(shape, 0, dtype)


def zeros_like(input: tensor) -> tensor:
    return zeros(input.shape, input.dtype)


def broadcast_to(input: Any, *shape: Any) -> tensor:
    input, target = to_tensor(input), shape_of(shape)
    if promotion.common_shape([input.shape, target]) != target:
        raise ValueError(f"cannot broadcast the shape {list(input.shape)} to {list(target)}")
    ranked = input.tile.reshape((1,) * (len(target) - len(input.shape)) + input.shape) if input.shape else input.tile
    return input.with_tile(ranked.broadcast(target))


def broadcast(input: Any, other: Any) -> tuple[tensor, tensor]:
    shape = promotion.common_shape([to_tensor(input).shape, to_tensor(other).shape])
    return broadcast_to(input, shape), broadcast_to(other, shape)


def reshape(input: Any, *shape: Any, can_reorder: bool = False) -> tensor:
    input, target = to_tensor(input), shape_of(shape)
    if prod(target) != input.numel:
        raise ValueError(f"cannot reshape {list(input.shape)} to {list(target)}: the numbers of elements differ")
    return input.reshaped(target)


def view(input: Any, *shape: Any) -> tensor:
    return reshape(input, *shape)


def ravel(x: tensor, can_reorder: bool = False) -> tensor:
    return reshape(x, x.numel)


def item(input: tensor) -> tensor:
    return reshape(input, ())


def expand_dims(input: Any, axis: Any) -> tensor:
    input, axes = to_tensor(input), integers(axis)
    rank = len(input.shape) + len(axes)
    new = {axis_of(axis, rank) for axis in axes}
    if len(new) != len(axes):
        raise ValueError(f"expand_dims expected distinct axes, got {list(axes)}")
    old = iter(input.shape)
    return input.reshaped(tuple(1 if axis in new else next(old) for axis in range(rank)))


def permute(input: tensor, *dims: Any) -> tensor:
    axes = integers(dims)
    if sorted(axes) != list(range(len(input.shape))):
        raise ValueError(f"expected an order of the {len(input.shape)} axes, got {list(axes)}")
    return input if list(axes) == sorted(axes) else input.with_tile(input.tile.permute(axes))


def trans(input: tensor, *dims: Any) -> tensor:
    """Without `dims`, swaps the last two axes."""
    rank = len(input.shape)
    if not dims and rank < 2:
        raise ValueError(f"trans expected a tensor with at least 2 axes, got {described(input)}")
    return permute(input, *(dims or (*range(rank - 2), rank - 1, rank - 2)))


def _stacked(a: tensor, b: tensor, axis: int) -> tensor:
    if a.dtype != b.dtype:
        raise TypeError(f"expected two tensors of one type, got {a} and {b}")
    a, b = (expand_dims(x, axis) for x in broadcast(a, b))
    return where(positions((2,) * len(a.shape), axis % len(a.shape)) == 0, a, b)


def join(a: Any, b: Any) -> tensor:
    return _stacked(to_tensor(a), to_tensor(b), -1)


def interleave(a: Any, b: Any) -> tensor:
    pairs = join(a, b)
    return pairs.reshaped((*pairs.shape[:-2], prod(pairs.shape[-2:])))


def cat(input: tensor, other: tensor, can_reorder: bool = False) -> tensor:
    if input.shape != other.shape or not input.shape:
        raise ValueError(f"cat expected two tensors of one shape, got {input} and {other}")
    return _stacked(input, other, 0).reshaped((2 * input.shape[0], *input.shape[1:]))


def xor_along(bits: Tile, axis: int) -> Tile:
    return current().reduce([bits], axis, lambda a, b: [a[0] ^ b[0]])[0]


def take(input: tensor, axis: int, position: Any) -> tensor:
    """The slice at a scalar position, with extent 1 along `axis`. The IR has no indexing, so this is a reduction."""
    bits = bits_of(input.tile)
    wanted = (positions(input.shape, axis) == position).tile
    return input.with_tile(from_bits(xor_along(wanted.where(bits, 0), axis), input.tile))


def split(a: tensor) -> tuple[tensor, tensor]:
    if a.shape[-1:] != (2,):
        raise ValueError(f"split expected a last axis of extent 2, got {described(a)}")
    first, second = (take(a, len(a.shape) - 1, position).reshaped(a.shape[:-1]) for position in (0, 1))
    return first, second
