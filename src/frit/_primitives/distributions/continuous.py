"""Distributions of real numbers. Parameters and results are float64, with NumPy's meanings."""

import math
from typing import Any

from frit._primitives.distributions.draws import Draws
from frit._primitives.distributions.exact import exp, expm1, floor, log, sqrt
from frit._primitives.portable import call, equals, where
from frit._primitives.random import logarithm


def exponential(draws: Draws, scale: Any) -> Any:
    return -logarithm(draws.unit()) * scale


def laplace(draws: Draws, loc: Any, scale: Any) -> Any:
    centred = 2 * draws.unit() - 1
    return loc + scale * call("copysign", logarithm(call("fabs", centred)), centred)


def logistic(draws: Draws, loc: Any, scale: Any) -> Any:
    unit = draws.unit()
    return loc + scale * logarithm(unit / (1 - unit))


def gumbel(draws: Draws, loc: Any, scale: Any) -> Any:
    return loc - scale * logarithm(exponential(draws, 1.0))


def lognormal(draws: Draws, mean: Any, sigma: Any) -> Any:
    return exp(mean + sigma * draws.normal())


def pareto(draws: Draws, a: Any) -> Any:
    return expm1(exponential(draws, 1 / a))


def power(draws: Draws, a: Any) -> Any:
    return exp(exponential(draws, -1 / a))


def rayleigh(draws: Draws, scale: Any) -> Any:
    return scale * sqrt(exponential(draws, 2.0))


def weibull(draws: Draws, a: Any) -> Any:
    return where(equals(a, 0), 0, exp(logarithm(exponential(draws, 1.0)) / a))


def cauchy(draws: Draws) -> Any:
    return draws.normal() / draws.normal()


def triangular(draws: Draws, left: Any, mode: Any, right: Any) -> Any:
    unit, width = draws.unit(), right - left
    below, above = left + sqrt(unit * width * (mode - left)), right - sqrt((1 - unit) * width * (right - mode))
    return where(unit * width < mode - left, below, above)


def wald(draws: Draws, mean: Any, scale: Any) -> Any:
    """Michael, Schucany and Haas (1976): one of two roots, whose product is the square of the mean."""
    normal = draws.normal()
    half = mean * normal * normal / (2 * scale)
    ratio = 1 + half + sqrt(half * (half + 2))
    return where(draws.unit() * (1 + ratio) < ratio, mean / ratio, mean * ratio)


def _gamma_factors(draws: Draws, shape: Any) -> tuple[Any, Any]:
    """Marsaglia and Tsang (2000): a number, and the logarithm of a factor that brings it to a shape below 1."""
    centre = where(shape < 1, shape + 1, shape) - 1 / 3
    spread = 1 / sqrt(9 * centre)

    def attempt(draws: Draws) -> tuple[Any, Any]:
        normal = draws.normal()
        root = 1 + spread * normal
        cube = root * root * root
        bound = normal * normal / 2 + centre * (1 - cube + logarithm(cube))
        return centre * cube, (root <= 0) | (logarithm(draws.unit()) >= bound)

    return draws.accepted(attempt, centre), where(shape < 1, logarithm(draws.unit()) / call("fabs", shape), 0)


def gamma(draws: Draws, shape: Any, scale: Any) -> Any:
    number, exponent = _gamma_factors(draws, shape)
    return number * exp(exponent) * scale


def log_gamma(draws: Draws, shape: Any) -> Any:
    """The logarithm of a draw, which for a small shape would itself underflow."""
    number, exponent = _gamma_factors(draws, shape)
    return log(number) + exponent


def beta(draws: Draws, a: Any, b: Any) -> Any:
    return 1 / (1 + exp(log_gamma(draws, b) - log_gamma(draws, a)))


def chisquare(draws: Draws, df: Any) -> Any:
    return gamma(draws, df / 2, 2.0)


def f(draws: Draws, dfnum: Any, dfden: Any) -> Any:
    return exp(log_gamma(draws, dfnum / 2) - log_gamma(draws, dfden / 2)) * dfden / dfnum


def student(draws: Draws, df: Any) -> Any:
    return draws.normal() / sqrt(chisquare(draws, df) / df)


def vonmises(draws: Draws, mu: Any, kappa: Any) -> Any:
    """Best and Fisher (1979), in the tangent of half the angle, which keeps its digits for any `kappa`.

    The last step is the device's own arctangent.
    """
    excess = (1 + 1 / (2 * kappa + sqrt(1 + 4 * kappa * kappa))) / 2  # kappa * (r - 1), in the paper's terms
    width = sqrt(excess / (excess + 2 * kappa))

    def attempt(draws: Draws) -> tuple[Any, Any]:
        tangent = width * cauchy(draws)
        height = excess + 2 * kappa * tangent * tangent / (1 + tangent * tangent)
        return tangent, logarithm(height / draws.unit()) + 1 < height

    angle = mu + 2 * call("atan", draws.accepted(attempt, width))
    return angle - math.tau * floor(angle / math.tau + 0.5)
