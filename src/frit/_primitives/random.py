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
# Least-squares fits, at Chebyshev's points, that are good to about 1e-6 of their functions.
_LOGARITHM = (-2.000002, 1.0000229, -0.6662935, 0.4981658, -0.4098352, 0.37361503, -0.23862109)  # -2 log(1 + t) / t
_SINE = (3.1415904, -5.1674066, 2.5440104, -0.5594624)  # sin(pi s) / s, in s * s
_COSINE = (0.99999994, -4.934793, 4.058411, -1.3318765, 0.21968961)  # cos(pi s), in s * s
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


def _unit(word: Any) -> Any:
    bits = _fraction_bits(word) + 1
    return leading(word, bits) * 2.0**-bits


def _split(x: Any) -> tuple[Any, Any]:
    """A positive, normal number as an int32 power of two, and a factor between 0.707 and 1.414."""
    shift, integer, real = _fraction_bits(x), dtypes.integer("i", x.dtype.itemsize), dtypes.BY_NAME[x.dtype.name]
    root_half = int(real.numpy.type(math.sqrt(0.5)).view(integer.numpy))
    exponent = bitcast(x, integer) - root_half >> shift
    return to(exponent, dtypes.int32), bitcast(bitcast(x, integer) - exponent * (1 << shift), real)


def logarithm(x: Any) -> Any:
    """Of a positive, normal float64."""
    exponent, factor = _split(x)
    ratio = (factor - 1) / (factor + 1)
    series = [2 / (2 * k + 1) for k in range(11)]
    return to(exponent, dtypes.float64) * math.log(2) + ratio * polynomial(series, ratio * ratio)


# Box and Muller's method, with series in place of each library's own log and sin. Neighbours are the two coordinates of
# one point, so a GPU's thread does most of the work once for both. The angle covers half a turn, and a sign the rest.


def _normal(position: Any, key: Any) -> Any:
    first, second = _words(position >> 1, key)
    exponent, factor = _split(leading(first, 31) + 0.5)
    excess = factor - 1
    radius = call("sqrt", to(31 - exponent, dtypes.float32) * math.log(4) + excess * polynomial(_LOGARITHM, excess))
    half_turns = bitcast(second & 0x7FFFFF | 0x3F800001, dtypes.float32) - 1.5  # Its last bit keeps it symmetric.
    square = half_turns * half_turns
    coordinate = where(position & 1 > 0, polynomial(_COSINE, square), half_turns * polynomial(_SINE, square))
    return call("copysign", radius, bitcast(second, dtypes.float32)) * coordinate


def _normal64(position: Any, key: Any) -> Any:
    """The cosine is the sine of the rest of a right angle."""
    even = position >> 1 << 1  # Other formulas put their own numbers in the high bits, which stay in place.
    first, second = _bits(even, key), _bits(~even, key)
    radius = call("sqrt", logarithm((leading(first, 63) + 0.5) * 2.0**-63) * -2.0)
    steps = leading(second, 52) + (0.5 - 2.0**51)
    rest = call("copysign", 2.0**51 - call("fabs", steps), bitcast(second << 63, dtypes.float64))
    angle = where(position & 1 > 0, rest, steps) * (math.pi * 2.0**-52)
    series = [(-1) ** k / math.factorial(2 * k + 1) for k in range(11)]
    return radius * angle * polynomial(series, angle * angle)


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
