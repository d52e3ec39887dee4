"""Which probabilities dropout keeps. It is written with operators alone, so kernels and NumPy run the same lines.

The backward kernels visit the scores in another order and transposed, so each element must be drawn by itself, and
Philox would then cost several times the rest of the kernel. Instead each query and each key has a word, hashed from the
seed and its position, and an element is two more multiplications away from that pair. Words are uint32.
"""

from typing import Any

_WORDS = 1 << 32
_LONG = (1 << 64) - 1


def seed_of(stream_seed: int, counter: int) -> int:
    """Stirs a place in a random stream into 63 bits, with SplitMix64's finaliser."""
    state = 0
    for part in stream_seed, counter:
        state = state + part + 0x9E3779B97F4A7C15 & _LONG
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & _LONG
        state = (state ^ state >> 27) * 0x94D049BB133111EB & _LONG
        state ^= state >> 31
    return state >> 1


def threshold_of(probability: float) -> int:
    return min(round(probability * _WORDS), _WORDS - 1)


def boost_of(probability: float) -> float:
    """What the kept probabilities are multiplied by."""
    return 1 / (1 - probability) if probability < 1 else 0.0


def _multiplied(word: Any) -> Any:
    word = word * 0x21F0AAAD
    return (word ^ word >> 15) * 0x735A2D97


def _hashed(word: Any) -> Any:
    word = _multiplied(word ^ word >> 16)
    return word ^ word >> 15


def is_kept(seed_low: Any, seed_high: Any, threshold: Any, head: Any, query: Any, key: Any) -> Any:
    """`head` counts through the whole batch. The last three broadcast."""
    query_word, key_word = _hashed(_hashed(head ^ seed_low) + query), _hashed(_hashed(~head ^ seed_high) + key)
    return _multiplied(query_word ^ key_word) >= threshold
