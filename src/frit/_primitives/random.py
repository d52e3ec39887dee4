"""Random numbers as elementwise functions of (position, key), so that a draw fuses into whatever uses it.

The generator is Philox 2x32-10 (Salmon and others, 2011). An element costs ten multiplications and gets 64 bits; the
wider variants would throw half of theirs away. Its counter is the position, with the key's high word mixed in.
Only exactly rounded operations follow, so a draw has the same bits on every device and in NumPy.
"""

import math
from collections.abc import Callable
from typing import Any

from frit import _dtypes as dtypes
from frit._primitives.elementwise import Elementwise
from frit._primitives.node import Array
from frit._primitives.portable import bitcast, call, polynomial, to, where

_ROUNDS, _MULTIPLIER, _KEY_STEP = 10, 0xD256D193, 0x9E3779B9
CACHED_ELEMENTS = 1 << 14  # NumPy makes some sixty passes, so it takes this many at a time.
_WORD, _LONG = dtypes.uint32, dtypes.uint64


def _words(position: Any, key: Any) -> tuple[Any, Any]:
    first, second, key = to(position, _WORD), to(position >> 32, _WORD) ^ to(key >> 32, _WORD), to(key, _WORD)
    for _ in range(_ROUNDS):
        product = to(first, _LONG) * _MULTIPLIER
        first, second, key = to(product >> 32, _WORD) ^ key ^ second, to(product, _WORD), key + _KEY_STEP
    return first, second


def _bits(position: Any, key: Any) -> Any:
    first, second = _words(position, key)
    return to(first, _LONG) << 32 | to(second, _LONG)


def _small(long: Any) -> Any:
    """A uint64 below 2 ** 52 as float64. Few processors have a vector instruction for the cast."""
    return bitcast(long | 1075 << 52, dtypes.float64) - 2.0**52


def leading(word: Any, bits: int) -> Any:
    """As a float of the word's width."""
    top = word >> 8 * word.dtype.itemsize - bits
    if word.dtype.itemsize == 4:
        return to(to(top, dtypes.int32), dtypes.float32)
    return _small(top) if bits <= 52 else _small(top >> 32) * 2.0**32 + _small(top & 0xFFFFFFFF)


def _fraction_bits(x: Any) -> int:
    return 52 if x.dtype.itemsize == 8 else 23


def _real_like(word: Any) -> Any:
    return dtypes.float64 if word.dtype.itemsize == 8 else dtypes.float32


def _unit(word: Any) -> Any:
    bits = _fraction_bits(word) + 1
    return leading(word, bits) * 2.0**-bits


def logarithm(x: Any) -> Any:
    """Of a positive, normal number, as a power of two times a factor between 0.707 and 1.414."""
    shift, integer, real = _fraction_bits(x), dtypes.integer("i", x.dtype.itemsize), dtypes.BY_NAME[x.dtype.name]
    root_half = int(real.numpy.type(math.sqrt(0.5)).view(integer.numpy))
    exponent = bitcast(x, integer) - root_half >> shift
    factor = bitcast(bitcast(x, integer) - exponent * (1 << shift), real)
    ratio = (factor - 1) / (factor + 1)
    series = [2 / (2 * k + 1) for k in range(11 if real is dtypes.float64 else 5)]
    return to(to(exponent, dtypes.int32), real) * math.log(2) + ratio * polynomial(series, ratio * ratio)


def _box_muller(first: Any, second: Any, is_odd: Any) -> Any:
    """One coordinate of a point. Each library has its own log and sin, so series stand in for them.

    Half a turn gives the sine all its values. The cosine is the sine of the rest of a right angle, with a random sign.
    """
    bits, angle_bits = 8 * first.dtype.itemsize - 1, _fraction_bits(first)
    radius = call("sqrt", logarithm((leading(first, bits) + 0.5) * 2.0**-bits) * -2.0)
    steps = leading(second, angle_bits) + (0.5 - 2.0 ** (angle_bits - 1))
    rest = call("copysign", 2.0 ** (angle_bits - 1) - call("fabs", steps), bitcast(second << bits, _real_like(second)))
    angle = where(is_odd, rest, steps) * (math.pi * 2.0**-angle_bits)
    series = [(-1) ** k / math.factorial(2 * k + 1) for k in range(11 if bits > 32 else 6)]
    return radius * angle * polynomial(series, angle * angle)


def _normal(position: Any, key: Any) -> Any:
    """Neighbours are the two coordinates of one point, so a GPU's thread does most of the work once for both."""
    return _box_muller(*_words(position >> 1, key), position & 1 > 0)


def _normal64(position: Any, key: Any) -> Any:
    even = position >> 1 << 1  # Other formulas put their own numbers in the high bits, which stay in place.
    return _box_muller(_bits(even, key), _bits(~even, key), position & 1 > 0)


def _primitive(name: str, formula: Callable[[Any, Any], Any], cost: int) -> Elementwise:
    def function(positions: Array, key: Any, out: Array, casting: Any) -> None:
        positions, flat = positions.reshape(-1), out.reshape(-1)  # A draw is always a whole, new block.
        for start in range(0, flat.size, CACHED_ELEMENTS):
            piece = slice(start, start + CACHED_ELEMENTS)
            flat[piece] = formula(positions[piece], key)

    return Elementwise(name, formula, function, cost)


# Both operands are int64. The result is a uint64, or a float of the type that is its key here.
BITS = _primitive("random_bits", _bits, 24)
UNIFORM = {
    dtypes.float32: _primitive("random_uniform", lambda at, key: _unit(_words(at, key)[0]), 24),
    dtypes.float64: _primitive("random_uniform64", lambda at, key: _unit(_bits(at, key)), 24),
}
NORMAL = {
    dtypes.float32: _primitive("random_normal", _normal, 64),
    dtypes.float64: _primitive("random_normal64", _normal64, 128),
}
