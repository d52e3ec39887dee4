"""Promises about a tile's elements, which allow wider accesses."""

from typing import Any

from frit._compiler import ir
from frit._compiler.builder import Tile
from frit._compiler.language import types
from frit._compiler.language.library.validation import integers
from frit._compiler.language.tensor import is_number, tensor


def _promise(input: Any, field: str, values: Any) -> Any:
    numbers = integers(values)
    if is_number(input) or input.is_constant:
        return input
    if len(numbers) != max(len(input.shape), 1) or min(numbers) < 1:
        raise ValueError(f"expected a positive number for each axis of {input}, got {list(numbers)}")
    if input.dtype.is_floating():
        return input
    powers = [number & -number for number in numbers]
    if field != "divisor":
        powers = list(map(min, powers, input.shape or (1,)))
    elif isinstance(input.dtype, types.pointer_type):  # Triton counts bytes.
        powers = [max(power // input.dtype.element_ty._held.itemsize, 1) for power in powers]
    tile, promise = input.tile, ir.Promise(*[(1,) * len(numbers)] * 3)
    # In `max_contiguous(multiple_of(x, n), n)` the inner promise is true only together with the outer.
    if tile.op is not None and tile.op.name == "assume":
        tile, promise = tile.op.operands[0], tile.op.attribute
    assert isinstance(tile, Tile)
    return input.with_tile(tile.assume(promise._replace(**{field: tuple(powers)})))


def multiple_of(input: Any, values: Any) -> tensor:
    return _promise(input, "divisor", values)


def max_contiguous(input: Any, values: Any) -> tensor:
    return _promise(input, "contiguity", values)


def max_constancy(input: Any, values: Any) -> tensor:
    return _promise(input, "constancy", values)


def assume(cond: Any) -> None:
    """A hint for speed, which frit does not need."""
