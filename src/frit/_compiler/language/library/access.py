"""Loads, stores and atomics through tensors of pointers. Under FRIT_CHECK, each is kept inside its argument."""

import operator
from functools import reduce
from typing import Any

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Tile
from frit._compiler.language import promotion, types
from frit._compiler.language.arguments import Parameter
from frit._compiler.language.conversions import bits_of, from_bits
from frit._compiler.language.library import reporting
from frit._compiler.language.library.validation import element_of, mask_of
from frit._compiler.language.program import current
from frit._compiler.language.tensor import aligned, tensor, typed


def _checked(pointers: tensor, mask: tensor | None, action: str) -> tensor | None:
    program = current()
    if not program.is_checked or pointers.origins is None:
        return mask
    origins, first = sorted(pointers.origins), bits_of(pointers.tile)
    size = element_of(pointers)._held.itemsize
    ranges = (
        [program.passed(Parameter(kind, origin.path), dtypes.uint64) for kind in ("low", "high")] for origin in origins
    )
    inside = tensor(
        reduce(operator.or_, ((low <= first) & (first < high) & (first + size <= high) for low, high in ranges)),
        types.int1,
    )
    names = " or ".join(f"`{origin.name}`" for origin in origins)
    failed = ~inside if mask is None else ~inside & mask
    reporting.fail_where(failed.tile, IndexError, f"{action} is outside the memory of the argument {names}")
    return inside if mask is None else inside & mask


def _operands(action: str, pointers: tensor, mask: Any, *values: tensor) -> tuple[Tile, Tile | None, list[Tile]]:
    """The tiles, at one rank. A scalar pointer takes only scalars, and only a load may stretch its pointers."""
    mask = mask_of(mask)
    shapes = [value.shape for value in (pointers, *values, *([] if mask is None else [mask]))]
    shape = promotion.common_shape(shapes)
    if shape != pointers.shape and not (action == "a load" and pointers.shape):
        raise ValueError(
            f"{action} through pointers of shape {list(pointers.shape)} got a mask or values of shape {list(shape)}"
        )
    mask = _checked(pointers, mask, action)
    if mask is None:
        address, *tiles = aligned(pointers, *values)
        return address, None, tiles
    address, on, *tiles = aligned(pointers, mask, *values)
    return address, on, tiles


def read(pointers: tensor, mask: Any = None, other: Any = None) -> tensor:
    element = element_of(pointers)
    address, on, (fill,) = _operands("a load", pointers, mask, typed(0 if other is None else other, element))
    return tensor(current().load(address, on, None if on is None else fill), element)


def write(pointers: tensor, value: Any, mask: Any = None) -> None:
    address, on, (tile,) = _operands("a store", pointers, mask, typed(value, _writable(pointers)))
    current().store(address, tile, on)


def _writable(pointers: tensor) -> types.dtype:
    element = element_of(pointers)
    if getattr(pointers.dtype, "const", False):
        raise TypeError("cannot write through a constant pointer")
    return element


def _on_bits(atomic: ir.Atomic, kind: str, address: Tile, on: Tile | None, *tiles: Tile) -> Tile:
    value, *expected = (bits_of(tile, kind) for tile in tiles)
    old = current().atomic(atomic, address.bitcast(ir.Pointer(value.dtype)), value, on, *expected)
    return from_bits(old, tiles[0])


def _float_extreme(atomic: ir.Atomic, address: Tile, on: Tile | None, value: Tile) -> Tile:
    """Positive floats are ordered as signed integers are, and negative ones in the opposite order to unsigned ones."""
    negative = bits_of(value, "i") < 0
    opposite = atomic._replace(kind="min" if atomic.kind == "max" else "max")
    masks = (~negative, negative) if on is None else (~negative & on, negative & on)
    from_positive = _on_bits(atomic, "i", address, masks[0], value)
    return negative.where(_on_bits(opposite, "u", address, masks[1], value), from_positive)


def update(atomic: ir.Atomic, pointers: tensor, mask: Any, *values: Any) -> tensor:
    """`values` are the operand, and for `cas` then what is expected. Gives what was there before."""
    element = _writable(pointers)
    is_wide = element.primitive_bitwidth >= 32
    if atomic.kind == "add":
        is_offered = is_wide or element.is_standard_floating()
    else:
        is_offered = is_wide and (element.is_int() or atomic.kind not in ("and", "or", "xor"))
    if not is_offered:
        raise TypeError(f"atomic_{atomic.kind} is not offered for {element}")
    address, on, tiles = _operands("an atomic operation", pointers, mask, *(typed(x, element) for x in values))
    if element.is_int() or atomic.kind == "add":
        return tensor(current().atomic(atomic, address, tiles[0], on, *tiles[1:]), element)
    if atomic.kind in ("max", "min"):
        return tensor(_float_extreme(atomic, address, on, tiles[0]), element)
    return tensor(_on_bits(atomic, "u", address, on, *tiles), element)
