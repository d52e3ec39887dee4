"""The regularised incomplete gamma and beta functions of float64, by series and continued fractions."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from frit import _dtypes as dtypes
from frit._primitives.portable import call, equals, repeat, to, where
from frit._primitives.special import LGAMMA, STIRLING_FROM, log_rising, special_primitive

_MOST_TERMS, _EPSILON, _TINY = 100_000, 2e-16, 1e-300  # The terms needed grow as the root of a parameter.


def _fraction(pending: Any, first: Any, term: Callable[[Any], tuple[Any, Any]]) -> Any:
    """first + a1 / (b1 + a2 / (b2 + ...)) by Lentz's method, where `term(n)` gives an and bn."""

    def step(turn: Any, pending: Any, found: Any, upper: Any, lower: Any) -> Sequence[Any]:
        above, below = term(to(turn + 1, dtypes.float64))
        upper, lower = (where(equals(each, 0), _TINY, each) for each in (below + above / upper, below + above * lower))
        factor = upper / lower
        moves = call("fabs", factor - 1) > 2 * _EPSILON
        return pending & moves, where(pending, found * factor, found), upper, 1 / lower

    return repeat(pending, [first, first, first * 0], step, _MOST_TERMS)[0]


def _gamma_parts(a: Any, x: Any) -> tuple[Any, Any]:
    """Whether the lower function is the one that was found, and its value or else the upper one's."""
    is_lower, is_usual = x < a + 1, (a > 0) & (x > 0) & (a + x < math.inf)

    def step(turn: Any, pending: Any, total: Any, term: Any) -> Sequence[Any]:
        term = term * x / (a + to(turn + 1, dtypes.float64))
        return pending & (term > total * _EPSILON), where(pending, total + term, total), term

    series = repeat(is_usual & is_lower, [1 / a, 1 / a], step, _MOST_TERMS)[0]
    fraction = _fraction(is_usual & ~is_lower, x + 1 - a, lambda n: (n * (a - n), x + 1 - a + 2 * n))
    found = call("exp", a * call("log", x) - x - LGAMMA.formula(a)) * where(is_lower, series, 1 / fraction)
    is_edge = (a >= 0) & (x >= 0) & ~equals(a, x)
    return is_lower & (is_usual | (x < a)), where(is_usual | is_edge, where(is_usual, found, 0), math.nan)


def _gammainc(a: Any, x: Any) -> Any:
    is_lower, found = _gamma_parts(a, x)
    return where(is_lower, found, 1 - found)


def _gammaincc(a: Any, x: Any) -> Any:
    is_lower, found = _gamma_parts(a, x)
    return where(is_lower, 1 - found, found)


def _betainc(a: Any, b: Any, x: Any, rest: Any) -> Any:
    """`rest` is 1 - x, which the caller may know better."""
    is_valid = (a > 0) & (b > 0) & (x >= 0) & (rest >= 0)
    small, large = where(a < b, a, b), where(a < b, b, a)
    rising = where(large > STIRLING_FROM, log_rising(large, small), LGAMMA.formula(a + b) - LGAMMA.formula(large))
    logarithm = rising - LGAMMA.formula(small)
    front = call("exp", logarithm + a * call("log", x) + b * call("log", rest))
    is_near = x * (a + b + 2) < a + 1
    a, b, x = where(is_near, a, b), where(is_near, b, a), where(is_near, x, rest)

    def term(n: Any) -> tuple[Any, Any]:
        half = call("floor", n / 2)
        above = where(equals(2 * half, n), half * (b - half), -(a + half) * (a + b + half))
        return above * x / ((a + n - 1) * (a + n)), 1

    found = front / (a * _fraction(is_valid, x * 0 + 1, term))
    return where(is_valid, where(is_near, found, 1 - found), math.nan)


GAMMAINC = special_primitive("gammainc", _gammainc, 600)
GAMMAINCC = special_primitive("gammaincc", _gammaincc, 600)
BETAINC = special_primitive("betainc", _betainc, 900)
