"""Runs a program, which is a list of statements, under NumPy and then under a door, and compares what the two see."""

from contextlib import suppress
from functools import lru_cache
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from engine.support import assert_same, assert_within_ulps, host, whole_numbers

import frit


class Statement(NamedTuple):
    """`condition` holds, just before NumPy runs the text, if there is only one right result."""

    text: str
    condition: str = "True"


class Ambiguous(Exception):
    pass


def data(seed, shape, dtype, flavour):
    return _data(seed, shape, dtype, flavour).copy()


@lru_cache(64)
def _data(seed, shape, dtype, flavour):
    kind, rng = np.dtype(dtype).kind, np.random.default_rng(seed)
    if kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if kind == "c":
        return np.asarray(data(seed, shape, "f8", "whole") + 1j * data(seed + 1, shape, "f8", "whole"), dtype)
    if flavour == "whole":
        return np.asarray(whole_numbers(shape, dtype, seed))
    if kind in "iu":
        return np.asarray(rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True))
    special = rng.choice([np.nan, np.inf, -np.inf, -0.0, 0.0], shape)
    return np.asarray(
        np.where(rng.random(shape) < 0.1 * (flavour == "special"), special, rng.normal(0, 3, shape)), dtype
    )


def indices(seed, shape, extent):
    return np.random.default_rng(seed).integers(-extent, extent, shape)


def _magnitudes(x):
    x = np.asarray(x)
    return np.abs(x.real.astype(float)) + np.abs(x.imag.astype(float))


def _is_whole(x):
    x = np.asarray(x)
    return x.dtype.kind in "biu" or np.all(np.isfinite(x) & (x == np.rint(x)))


def _holds(total, dtype):
    return np.all(total <= 2.0 ** np.finfo(dtype).nmant)


def sums_exactly(x, axis=None):
    if x.dtype.kind in "biu":
        return True
    x = x if x.dtype.kind == "c" else np.where(np.isfinite(x), x, 0)
    return _is_whole(x) and _holds(_magnitudes(x).sum(axis), x.dtype)


def multiplies_exactly(x, axis=None):
    return x.dtype.kind in "biu" or (
        x.dtype.kind == "f" and _is_whole(x) and _holds(np.maximum(_magnitudes(x), 1).prod(axis), x.dtype)
    )


def contracts_exactly(a, b, product=np.matmul):
    dtype = np.result_type(a, b)
    return dtype.kind in "biu" or (
        _is_whole(a) and _is_whole(b) and _holds(product(_magnitudes(a), _magnitudes(b)), dtype)
    )


def has_one_zero(*operands):
    """Which of two zeros is the greater depends on the processor, even in NumPy."""
    parts = (part for x in map(np.asarray, operands) if x.dtype.kind in "fc" for part in (x.real, x.imag))
    return not any(np.any((part == 0) & np.signbit(part)) for part in parts)


def fits(x, dtype):
    """Whether the cast is defined."""
    x, kind = np.asarray(x), np.dtype(dtype).kind
    if x.dtype.kind == "c":
        return kind in "bc"
    if x.dtype.kind != "f" or kind not in "iu":
        return True
    return np.all((x.astype(float) >= np.iinfo(dtype).min) & (x.astype(float) < np.iinfo(dtype).max))


def has_nan(x):
    return np.any(np.isnan(x))


def _shows_bits_of_nan(arrays):
    """A NaN's sign and payload are unspecified, so no view of another dtype may show them."""
    owners = [x.base for x in arrays if isinstance(x.base, np.ndarray)]  # One may be a temporary, with no name.
    arrays = {id(x): x for x in [*arrays, *owners]}.values()
    inexact = (a for a in arrays if a.dtype.kind in "fc")
    return any(a.dtype != b.dtype and np.may_share_memory(a, b) and has_nan(a) for a in inexact for b in arrays)


_CONDITIONS = (sums_exactly, multiplies_exactly, contracts_exactly, has_one_zero, fits, has_nan)
_COMMON = {"numpy": np, **{function.__name__: function for function in (data, indices, *_CONDITIONS)}}


@lru_cache(4096)
def _compiled(expression):
    return compile(expression, "<program>", "eval")


class Oracle:
    """The run under NumPy. It notes what `see` and `approximately` are given, for the door's run to match."""

    def __init__(self, statements=()):
        self.statements, self.seen = [], []
        self.begun = 0  # statements, with any that failed halfway
        self.names = {
            **_COMMON,
            "xp": np,
            "frit": SimpleNamespace(eval=lambda *arrays: None, synchronize=lambda: None),
            "see": lambda x: self.seen.append(np.array(x)),
            "approximately": self._approximately,
            "apart": np.array,  # Some of NumPy's assignments do not look for overlap.
        }
        for statement in statements:
            self.run(statement)

    def arrays(self, prefix=""):
        found = self.names.items()
        return {name: x for name, x in found if isinstance(x, np.ndarray) and name.startswith(prefix)}

    def _approximately(self, function, x):
        self.seen.append(np.asarray(function(x.astype(np.longdouble))))
        return np.array(self.seen[-1], x.dtype, order="C")

    def evaluate(self, expression):
        with np.errstate(all="ignore"):
            return eval(_compiled(expression), self.names)

    def run(self, statement):
        if not self.evaluate(statement.condition):
            raise Ambiguous
        before = list(self.arrays().values())
        self.begun += 1
        with np.errstate(all="ignore"):
            exec(statement.text, self.names)
            if _shows_bits_of_nan([*before, *self.arrays().values()]):
                raise Ambiguous
        self.statements.append(statement)


def scope_of(oracle, xp):
    """The names for the door's run."""
    seen = iter(oracle.seen)

    def approximately(function, x):
        """Both runs go on from the same bits."""
        exact = next(seen)
        assert_within_ulps(function(x), exact, 4)
        return xp.array(np.array(exact, x.dtype, order="C"))

    return {
        **_COMMON,
        "xp": xp,
        "frit": frit,
        "see": lambda x: assert_same(host(x), next(seen)),
        "approximately": approximately,
        "apart": lambda x: x,
    }


def _compare(oracle, xp):
    names = scope_of(oracle, xp)
    with np.errstate(all="ignore"):
        for statement in oracle.statements:
            exec(statement.text, names)


def _failure(oracle, xp):
    try:
        _compare(oracle, xp)
    except Exception as error:
        with suppress(IndexError):  # A fault left on the device would be blamed on the next program.
            frit.synchronize()
        return f"{type(error).__name__}: {error}"
    return None


def _shortened(oracle, xp, failure):
    """Drops each statement that the failure does not need."""
    for position in reversed(range(len(oracle.statements))):
        shorter = None
        with suppress(Exception):
            shorter = Oracle(oracle.statements[:position] + oracle.statements[position + 1 :])
        still = shorter and _failure(shorter, xp)
        if still and still.split(":")[0] == failure.split(":")[0]:
            oracle, failure = shorter, still
    return oracle, failure


def check(statements, xp):
    check_against(Oracle(statements), xp)


def check_against(oracle, xp):
    if failure := _failure(oracle, xp):
        oracle, failure = _shortened(oracle, xp, failure)
        listing = "\n".join(statement.text for statement in oracle.statements)
        raise AssertionError(f"with xp = {xp.__name__}:\n{listing}\n{failure}")
