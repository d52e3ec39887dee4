"""Distributions of whole numbers, and those made from them. Parameters and results are float64, but for `below`."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from frit._primitives.distributions.continuous import chisquare, exponential, gamma
from frit._primitives.distributions.draws import Draws
from frit._primitives.distributions.exact import exp, expm1, floor, least, log, log1p, log_factorial_ratio, sqrt
from frit._primitives.portable import where
from frit._primitives.random import logarithm

_SMALL_MEAN = 10


def below(draws: Draws, greatest: Any) -> Any:
    """Any uint64 up to `greatest`, all equally likely."""
    mask = greatest
    for shift in (1, 2, 4, 8, 16, 32):
        mask = mask | mask >> shift

    def attempt(draws: Draws) -> tuple[Any, Any]:
        candidate = draws.bits() & mask
        return candidate, candidate > greatest

    return draws.accepted(attempt, greatest)


def _count(
    draws: Draws,
    moments: tuple[Any, Any],
    greatest: Any,
    log_chance_of_none: Any,
    next_ratio: Callable[[Any], Any],
    log_ratio_to_mode: Callable[[Any], Any],
) -> Any:
    """From 0 to `greatest`: by inversion if the mean is small, else by Stadlober's ratio of uniforms (1990)."""
    mean, variance = moments
    half_width = math.sqrt(2 / math.e) * sqrt(variance + 0.5) + (1.5 - math.sqrt(3 / math.e))

    def walk(turn: Any, pending: Any, count: Any, chance: Any, rest: Any) -> Sequence[Any]:
        pending = pending & (rest > chance) & (count < greatest)
        return pending, where(pending, count + 1, count), chance * next_ratio(count), rest - chance

    def attempt(draws: Draws) -> tuple[Any, Any]:
        height = draws.unit()
        count = floor(mean + 0.5 + half_width * (2 * draws.unit() - 1) / height)
        return count, (count < 0) | (count > greatest) | (2 * logarithm(height) > log_ratio_to_mode(count))

    small, *_ = draws.repeat(mean < _SMALL_MEAN, [mean * 0, exp(log_chance_of_none), draws.unit()], walk)
    return draws.accepted(attempt, small, mean >= _SMALL_MEAN)


def poisson(draws: Draws, lam: Any) -> Any:
    mode, log_lam = floor(lam), logarithm(lam)
    return _count(
        *(draws, (lam, lam), math.inf, -lam),
        lambda k: lam / (k + 1),
        lambda k: (k - mode) * log_lam - log_factorial_ratio(k, mode),
    )


def binomial(draws: Draws, n: Any, p: Any) -> Any:
    """It counts the rarer outcome."""
    n, rare = floor(n), least(p, 1 - p)
    odds, mode = rare / (1 - rare), floor((n + 1) * rare)
    count = _count(
        *(draws, (n * rare, n * rare * (1 - rare)), n, n * log1p(-rare)),
        lambda k: odds * (n - k) / (k + 1),
        lambda k: (k - mode) * logarithm(odds) - log_factorial_ratio(k, mode) - log_factorial_ratio(n - k, n - mode),
    )
    return where(p > 0.5, n - count, count)


def hypergeometric(draws: Draws, good: Any, bad: Any, sample: Any) -> Any:
    """It counts the rarer kind in the smaller of the sample and the rest."""
    good, bad, sample = floor(good), floor(bad), floor(sample)
    total, rare = good + bad, least(good, bad)
    taken, share = least(sample, total - sample), rare / where(total > 0, total, 1)
    spare, mode = total - rare - taken, floor((taken + 1) * (rare + 1) / (total + 2))
    moments = taken * share, taken * share * (1 - share) * (total - taken) / (total - 1)
    log_chance_of_none = log_factorial_ratio(total - rare, spare) - log_factorial_ratio(total, total - taken)

    def log_ratio_to_mode(k: Any) -> Any:
        pairs = (mode, k), (rare - mode, rare - k), (taken - mode, taken - k), (spare + mode, spare + k)
        first, *others = (log_factorial_ratio(*pair) for pair in pairs)
        return sum(others, first)

    count = _count(
        *(draws, moments, least(rare, taken), log_chance_of_none),
        lambda k: (rare - k) * (taken - k) / ((k + 1) * (spare + k + 1)),
        log_ratio_to_mode,
    )
    count = where(taken < sample, rare - count, count)
    return where(rare < good, sample - count, count)


def negative_binomial(draws: Draws, n: Any, p: Any) -> Any:
    return poisson(draws, gamma(draws, n, (1 - p) / p))


def noncentral_chisquare(draws: Draws, df: Any, nonc: Any) -> Any:
    return chisquare(draws, df + 2 * poisson(draws, nonc / 2))


def noncentral_f(draws: Draws, dfnum: Any, dfden: Any, nonc: Any) -> Any:
    return noncentral_chisquare(draws, dfnum, nonc) * dfden / (chisquare(draws, dfden) * dfnum)


def geometric(draws: Draws, p: Any) -> Any:
    return 1 + floor(exponential(draws, -1 / log1p(-p)))


def logseries(draws: Draws, p: Any) -> Any:
    """Kemp (1981): geometric, with a chance of success of (1 - p) to a uniform power."""
    failure = -expm1(draws.unit() * log1p(-p))
    return 1 + floor(logarithm(draws.unit()) / log(failure))


def zipf(draws: Draws, a: Any) -> Any:
    """Devroye (1986), with candidates that int64 can hold."""
    tail = a - 1
    reach, first = expm1(tail * (-63 * math.log(2))), expm1(tail * -math.log(2))

    def attempt(draws: Draws) -> tuple[Any, Any]:
        count = floor(exp(-log1p(draws.unit() * reach) / tail))
        return count, draws.unit() * count * expm1(-tail * log1p(1 / count)) < first

    return draws.accepted(attempt, a)
