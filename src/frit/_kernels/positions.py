"""How kernels over images turn a position's number into its coordinates, with no division instruction."""

# The tile language gives tiles and constants their attributes at run time.
# mypy: disable-error-code="attr-defined"

from typing import Any, NamedTuple

from frit._compiler.language import core as tl
from frit._launch.jit import jit

NARROW = (1 << 31) - (1 << 20)  # Offsets below this fit int32, with room for a last tile's overhang.


class Radix(NamedTuple):
    """A count, and what divides any number from 0 to 2**31 by it."""

    value: int
    multiplier: int  # the bits of a uint32
    shift: int


def radix(value: int) -> Radix:
    shift = 31 + (max(value, 1) - 1).bit_length()
    multiplier = -(-(1 << shift) // max(value, 1))
    return Radix(value, multiplier - (1 << 32), shift)


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


@jit
def divided(number: Any, by: Any) -> Any:
    """The quotient and the remainder."""
    wide = tl.cast(number, tl.uint32).to(tl.uint64) * by.multiplier.to(tl.uint32).to(tl.uint64)
    quotient = (wide >> (by.shift & 63).to(tl.uint64)).to(tl.int32)
    return quotient, number - quotient * by.value


@jit
def digits(number: Any, radices: Any) -> Any:
    """What is left over, and a coordinate for each radix. The last one counts fastest."""
    found = ()
    for axis in tl.static_range(len(radices) - 1, -1, -1):
        number, digit = divided(number, radices[axis])
        found = (digit,) + found  # type: ignore[assignment]  # noqa: RUF005
    return number, found


@jit
def is_below(position: Any, extent: Any) -> Any:
    """And not negative."""
    return position.to(tl.uint32) < extent.to(tl.uint32)
