"""Functions of float64 made of exactly rounded operations, so that they have the same bits on every device."""

import math
from typing import Any

from frit import _dtypes as dtypes
from frit._primitives.portable import bitcast, call, equals, polynomial, where
from frit._primitives.random import logarithm
from frit._primitives.special import STIRLING_FROM, log_rising

_LOG_2 = 0.6931471803691238, 1.9082149292705877e-10  # The first has bits to spare for an exact product.
_EXPONENTIAL_SERIES = [1 / math.factorial(k) for k in range(14)]


def log(x: Any) -> Any:
    return where(x > 0, where(x < math.inf, logarithm(x), x), where(equals(x, 0), -math.inf, x * math.nan))


def log1p(x: Any) -> Any:
    rounded = 1 + x
    return where(equals(rounded, 1), x, log(rounded) * (x / (rounded - 1)))


def exp(x: Any) -> Any:
    x = where(x < -750, -750, where(x > 750, 750, x))
    doublings = call("rint", x * (1 / math.log(2)))
    found = polynomial(_EXPONENTIAL_SERIES, x - doublings * _LOG_2[0] - doublings * _LOG_2[1])
    half = call("floor", doublings * 0.5)
    for part in (half, doublings - half):  # Adding 2 ** 52 leaves the biased exponent in the low bits.
        found = found * bitcast(bitcast(part + (2.0**52 + 1023), dtypes.uint64) << 52, dtypes.float64)
    return found


def expm1(x: Any) -> Any:
    return where(call("fabs", x) < 0.3, x * polynomial(_EXPONENTIAL_SERIES[1:], x), exp(x) - 1)


def sqrt(x: Any) -> Any:
    return call("sqrt", x)


def floor(x: Any) -> Any:
    return call("floor", x)


def least(a: Any, b: Any) -> Any:
    return where(a < b, a, b)


def log_factorial_ratio(a: Any, b: Any) -> Any:
    """log(a! / b!), which stays accurate when they are huge and close."""
    rising_a, rising_b = a + 1, b + 1
    for step in range(2, STIRLING_FROM):  # The recurrence brings both to where the series holds.
        rising_a, rising_b = rising_a * (a + step), rising_b * (b + step)
    series = log_rising(b + STIRLING_FROM, a - b, lambda function, x: {"log": logarithm, "log1p": log1p}[function](x))
    return series - logarithm(rising_a / rising_b)
