"""Triton's operators on tiles of one type, with guards for what C leaves undefined, and folding of integers."""

import operator
from collections.abc import Callable

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Tile
from frit._compiler.language.conversions import known, wrapped


def _truncated(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_FOLDS: dict[str, Callable[[int, int], int]] = {
    **{name: getattr(operator, f"__{name}__") for name in ("add", "sub", "mul", "and", "or", "xor", *ir.COMPARISONS)},
    "div": _truncated,
    "rem": lambda a, b: a - b * _truncated(a, b),
}
_NEUTRAL = {"add": 0, "sub": 0, "mul": 1, "div": 1, "or": 0, "xor": 0}
_COMMUTATIVE = ("add", "mul", "or", "xor")
_ON_ONE_BIT = {"add": "xor", "sub": "xor", "mul": "and"}


def _folded(name: str, a: Tile, b: Tile) -> Tile | None:
    """Strides of 1 must leave no product behind, or nothing would know that addresses are contiguous."""
    x, y = (None if tile.shape else known(tile) for tile in (a, b))
    if x is not None and y is not None and name in _FOLDS and (y or name not in ("div", "rem")):
        number = _FOLDS[name](x, y)
        if name in ir.COMPARISONS:
            return a.builder.constant(number, dtypes.bool_)
        return a.like(wrapped(number, a.dtype))
    if name not in _NEUTRAL:
        return None
    return a if y == _NEUTRAL[name] else b if x == _NEUTRAL[name] and name in _COMMUTATIVE else None


def _divide(name: str, a: Tile, b: Tile) -> Tile:
    """A lane that is masked off may divide by zero, or the least integer by -1, and a CPU traps on both."""
    if known(b) not in (None, 0, -1):
        return a.call(name, b)
    # The stand-in is a large power of two, so that what is known to divide `b` still does.
    nonzero = b.eq(0).where(1 << 8 * b.dtype.itemsize - 2, b)
    if b.dtype.kind == "u":
        return a.call(name, nonzero)
    if name == "rem":
        return a.call(name, (nonzero < 0).where(0 - nonzero, nonzero))
    negates = b.eq(-1)
    return negates.where(-a, a / negates.where(1, nonzero))


def _shift(name: str, a: Tile, count: Tile) -> Tile:
    """A count that is too large shifts every bit out, as on a GPU."""
    last, number = 8 * a.dtype.itemsize - 1, known(count)
    if number is not None and 0 <= number <= last:
        return a.call(name, count)
    in_range = (count & last).eq(count)
    shifted = a.call(name, in_range.where(count, last))
    return shifted if name == "shr" and a.dtype.kind == "i" else in_range.where(shifted, 0)


def apply(name: str, a: Tile, b: Tile) -> Tile:
    """`name` is the IR's. `div` of integers truncates."""
    if a.dtype.kind == "f":
        fast = name == "div" and a.dtype is dtypes.float32
        return a.call("fast_div" if fast else "fmod" if name == "rem" else name, b)
    if a.dtype.kind == "b":
        name = _ON_ONE_BIT.get(name, name)
        if name in ("div", "rem", "shl", "shr"):
            return (apply(name, a.to(dtypes.uint8), b.to(dtypes.uint8)) & 1).to(dtypes.bool_)
    if (folded := _folded(name, a, b)) is not None:
        return folded
    if name in ("div", "rem"):
        return _divide(name, a, b)
    return _shift(name, a, b) if name in ("shl", "shr") else a.call(name, b)


def extreme(name: str, a: Tile, b: Tile) -> Tile:
    """The "max" or "min" of two tiles. A NaN loses to a number."""
    if a.dtype.kind == "f":
        return a.call(f"f{name}", b)
    less = apply("lt", a, b)
    low, high = (a, b) if name == "min" else (b, a)
    if less.shape or known(less) is None:
        return less.where(low, high)
    return low if known(less) else high
