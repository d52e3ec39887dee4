"""Random numbers as elementwise functions of (position, key), so that a draw fuses into whatever uses it.

The generator is Philox 2x32-10 (Salmon and others, 2011). An element costs ten multiplications and gets 64 bits; the
wider variants would throw half of theirs away. Its counter is the position, with the key's high word mixed in.
"""

import math
from collections.abc import Callable
from typing import Any

from frit import _dtypes as dtypes
from frit._primitives.elementwise import Elementwise
from frit._primitives.node import Array
from frit._primitives.portable import call, to

_ROUNDS, _MULTIPLIER, _KEY_STEP = 10, 0xD256D193, 0x9E3779B9
_CACHED_ELEMENTS = 1 << 14  # NumPy makes some sixty passes, so it takes this many at a time.
_WORD, _LONG, _FLOAT = dtypes.uint32, dtypes.uint64, dtypes.float32


def _words(position: Any, key: Any) -> tuple[Any, Any]:
    first, second, key = to(position, _WORD), to(position >> 32, _WORD) ^ to(key >> 32, _WORD), to(key, _WORD)
    for _ in range(_ROUNDS):
        product = to(first, _LONG) * _MULTIPLIER
        first, second, key = to(product >> 32, _WORD) ^ key ^ second, to(product, _WORD), key + _KEY_STEP
    return first, second


def _leading(word: Any, bits: int) -> Any:
    """Through a signed integer, which every processor converts in one instruction."""
    return to(to(word >> 32 - bits, dtypes.int32), _FLOAT)


def _bits(position: Any, key: Any) -> Any:
    first, second = _words(position, key)
    return to(first, _LONG) << 32 | to(second, _LONG)


def _uniform(position: Any, key: Any) -> Any:
    return _leading(_words(position, key)[0], 24) * 2.0**-24


def _normal(position: Any, key: Any) -> Any:
    """Box and Muller's transform. Half a turn gives the sine all its values, and needs no range reduction."""
    first, second = _words(position, key)
    radius = call("sqrt", call("log", (_leading(first, 31) + 0.5) * 2.0**-31) * -2.0)
    return radius * call("sin", (_leading(second, 24) - 2.0**23 + 0.5) * (math.pi * 2.0**-24))


def _primitive(name: str, formula: Callable[[Any, Any], Any], cost: int) -> Elementwise:
    def function(positions: Array, key: Any, out: Array, casting: Any) -> None:
        positions, flat = positions.reshape(-1), out.reshape(-1)  # A draw is always a whole, new block.
        for start in range(0, flat.size, _CACHED_ELEMENTS):
            piece = slice(start, start + _CACHED_ELEMENTS)
            flat[piece] = formula(positions[piece], key)

    return Elementwise(name, formula, function, cost)


# Both operands are int64. The results: uint64; float32 in [0, 1), in steps of 2 ** -24; float32.
BITS = _primitive("random_bits", _bits, 24)
UNIFORM = _primitive("random_uniform", _uniform, 24)
NORMAL = _primitive("random_normal", _normal, 64)
