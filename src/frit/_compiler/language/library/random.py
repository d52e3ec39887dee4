"""Counter-based random numbers: Philox 4x32 and 4x64 (Salmon and others, 2011), in Triton's stream."""

from math import tau
from typing import Any

from frit._compiler.language import types
from frit._compiler.language.library import math
from frit._compiler.language.library.elementwise import cast, maximum, where
from frit._compiler.language.library.validation import integer_tensor
from frit._compiler.language.tensor import tensor, to_tensor, typed

Four = tuple[tensor, ...]
ROUNDS = 10
# By width: the two multipliers, and what each round adds to the two keys.
_MULTIPLIERS = {32: (0xD2511F53, 0xCD9E8D57), 64: (0xD2E7470EE14C6C93, 0xCA5A826395121157)}
_KEY_STEPS = {32: (0x9E3779B9, 0xBB67AE85), 64: (0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B)}
# Just under 2^-31 and 2^-63, so that the greatest integer stays below 1 once it is rounded.
_TO_UNIT = {32: 4.6566127342e-10, 64: 1.0842020432385337e-19}


def _width(name: str, x: tensor) -> int:
    if integer_tensor(name, x).dtype.int_bitwidth < 32:
        raise TypeError(f"{name} expected integers of 32 or 64 bits, got {x.dtype}")
    return x.dtype.int_bitwidth


def philox_impl(c0: tensor, c1: tensor, c2: tensor, c3: tensor, k0: Any, k1: Any, n_rounds: int = ROUNDS) -> Four:
    if c0.dtype not in (types.uint32, types.uint64):
        raise TypeError(f"philox_impl expected counters of uint32 or uint64, got {c0.dtype}")
    (m0, m1), (step0, step1) = _MULTIPLIERS[c0.dtype.int_bitwidth], _KEY_STEPS[c0.dtype.int_bitwidth]
    k0, k1 = typed(k0, c0.dtype), typed(k1, c0.dtype)
    for _ in range(n_rounds):
        c0, c1, c2, c3 = math.umulhi(c2, m1) ^ c1 ^ k0, c2 * m1, math.umulhi(c0, m0) ^ c3 ^ k1, c0 * m0
        k0, k1 = k0 + step0, k1 + step1
    return c0, c1, c2, c3


def philox(seed: Any, c0: Any, c1: Any, c2: Any, c3: Any, n_rounds: int = ROUNDS) -> Four:
    seed = integer_tensor("philox", seed).converted(types.uint64)
    word = types.get_int_dtype(_width("philox", to_tensor(c0)), signed=False)
    c0, c1, c2, c3 = (cast(counter, word, bitcast=True) for counter in (c0, c1, c2, c3))
    return philox_impl(c0, c1, c2, c3, seed, seed >> 32 if word == types.uint32 else 0, n_rounds)


def randint4x(seed: Any, offset: Any, n_rounds: int = ROUNDS) -> Four:
    offset = integer_tensor("randint4x", offset)
    high = (offset >> 32).converted(types.uint32) if offset.dtype.int_bitwidth > 32 else 0
    return philox(seed, offset.converted(types.uint32), high, 0, 0, n_rounds)


def randint(seed: Any, offset: Any, n_rounds: int = ROUNDS) -> tensor:
    return randint4x(seed, offset, n_rounds)[0]


def uint_to_uniform_float(x: tensor) -> tensor:
    width = _width("uint_to_uniform_float", x)
    signed = cast(x, types.get_int_dtype(width, signed=True), bitcast=True)
    return where(signed < 0, ~signed, signed) * _TO_UNIT[width]


def rand4x(seed: Any, offsets: Any, n_rounds: int = ROUNDS) -> Four:
    return tuple(map(uint_to_uniform_float, randint4x(seed, offsets, n_rounds)))


def rand(seed: Any, offset: Any, n_rounds: int = ROUNDS) -> tensor:
    return uint_to_uniform_float(randint(seed, offset, n_rounds))


def pair_uniform_to_normal(u1: tensor, u2: tensor) -> tuple[tensor, tensor]:
    """The Box-Muller transform."""
    radius, angle = math.sqrt(-2.0 * math.log(maximum(u1, 1e-7))), tau * u2
    return radius * math.cos(angle), radius * math.sin(angle)


def randn4x(seed: Any, offset: Any, n_rounds: int = ROUNDS) -> Four:
    uniform = rand4x(seed, offset, n_rounds)
    return *pair_uniform_to_normal(*uniform[:2]), *pair_uniform_to_normal(*uniform[2:])


def randn(seed: Any, offset: Any, n_rounds: int = ROUNDS) -> tensor:
    return pair_uniform_to_normal(*rand4x(seed, offset, n_rounds)[:2])[0]
