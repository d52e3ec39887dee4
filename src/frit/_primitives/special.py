"""Elementwise primitives that NumPy has no ufunc for. They take real floats; one formula serves kernels and NumPy."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._compiler.builder import Tile
from frit._primitives import formulas
from frit._primitives.elementwise import Elementwise
from frit._primitives.node import Array
from frit._primitives.portable import call, equals, polynomial, to, where

_ROOT_PI = math.sqrt(math.pi)
_CENTRE = 3.75  # (x - it) / (x + it) maps the positive numbers to (-1, 1), where (1 + 2x) erfcx(x) is nearly flat.
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)  # B2, B4, ...
STIRLING_FROM = 9
_STEPS = 10  # of a gamma function's recurrence, after which those terms of its asymptotic series are enough


def is_double(x: Any) -> bool:
    return bool(x.dtype.itemsize == 8)


def _sigmoid(x: Any) -> Any:
    return 1 / (1 + call("exp", -x))


def _rsqrt(x: Any) -> Any:
    return x.call("rsqrt") if isinstance(x, Tile) else 1 / numpy.sqrt(x)


@cache
def _fitted(name: str, double: bool) -> list[float]:
    from frit._compiler.c_math.fitted import POLYNOMIALS

    return list(map(float.fromhex, POLYNOMIALS[f"frit_{name}_poly_T"][double].split()))


def _erf(x: Any) -> Any:
    """NumPy uses the polynomials of the CPU's kernels."""
    if isinstance(x, Tile):
        return x.call("erf")
    size = numpy.minimum(abs(x), 6 if is_double(x) else 4)
    near = size + size * polynomial(_fitted("erf", is_double(x)), size * size)
    far = 1 - numpy.exp(polynomial(_fitted("log_erfc", is_double(x)), size - 1))
    return numpy.copysign(numpy.where(size > 1, far, near), x)


def _flattened_erfcx(mapped: float) -> float:
    x = _CENTRE * (1 + mapped) / (1 - mapped)
    if x < 2:
        return (1 + 2 * x) * math.erfc(x) * math.exp(x * x)
    fraction = x  # Laplace's continued fraction
    for term in range(200, 0, -1):
        fraction = x + term / 2 / fraction
    return (1 + 2 * x) / (_ROOT_PI * fraction)


def fitted_polynomial(function: Callable[[float], float], degree: int) -> list[float]:
    """Coefficients for `polynomial` that approximate the function from -1 to 1."""
    from numpy.polynomial import chebyshev

    target = numpy.vectorize(function)
    rough = chebyshev.cheb2poly(chebyshev.chebinterpolate(target, degree))
    # A fit to what is left, at more points, averages out the roundings of the first.
    points = chebyshev.chebpts1(8 * degree)
    correction = chebyshev.cheb2poly(
        chebyshev.chebfit(points, target(points) - polynomial(list(rough), points), degree)
    )
    return list(map(float, rough + correction))


@cache
def _erfcx_coefficients(double: bool) -> list[float]:
    return fitted_polynomial(_flattened_erfcx, 24 if double else 11)


def _positive_erfcx(size: Any) -> Any:
    return polynomial(_erfcx_coefficients(is_double(size)), 1 - 2 * _CENTRE / (size + _CENTRE)) / (1 + 2 * size)


def _exp_of_square(size: Any, sign: int) -> Any:
    """The leading bits are squared exactly, since the exponential would magnify that rounding."""
    size = where(size > 30, 30, size)
    leading = call("floor", size * 64) / 64
    return call("exp", leading * leading * sign) * call("exp", (size - leading) * (size + leading) * sign)


def _erfc(x: Any) -> Any:
    size = call("fabs", x)
    tail = where(size < 0.5, 1 - _erf(size), _positive_erfcx(size) * _exp_of_square(size, -1))
    return where(x < 0, 2 - tail, tail)


def _erfcx(x: Any) -> Any:
    size = call("fabs", x)
    return where(x < 0, 2 * _exp_of_square(size, 1) - _positive_erfcx(size), _positive_erfcx(size))


def _erfinv(y: Any) -> Any:
    """Winitzki's approximation, then Halley's steps."""
    size = call("fabs", y)
    logarithm = call("log1p", -size * size)
    middle, rest = 2 / (math.pi * 0.147) + logarithm / 2, logarithm / -0.147
    x = call("sqrt", rest / (call("sqrt", middle * middle + rest) + middle))
    for _ in range(3 if is_double(y) else 2):
        height = call("exp", -x * x)
        step = where(size < 0.5, (_erf(x) - size) / height, (1 - size) / height - _positive_erfcx(x)) * (_ROOT_PI / 2)
        x = x - step / (1 + x * step)
    return call("copysign", where(equals(size, 1), math.inf, x), y)


def _in_double(formula: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """For formulas whose terms cancel."""
    return lambda x: formula(to(x, dtypes.float64))


def _angle(x: Any) -> Any:
    """pi * x, less whole half turns."""
    return (x - call("rint", x)) * math.pi


def _lgamma(x: Any) -> Any:
    """Below _STEPS, its error is about 1e-14 however small the result."""
    size = call("fabs", x)
    is_small, rising = size < _STEPS, size
    for step in range(1, _STEPS):
        rising = rising * (size + step)
    z = where(is_small, size + _STEPS, size)
    terms = [number / (2 * k * (2 * k - 1)) for k, number in enumerate(_BERNOULLI, 1)]
    found = (z - 0.5) * (call("log", z) - 1) + (math.log(math.tau) - 1) / 2 + polynomial(terms, 1 / (z * z)) / z
    found = where(equals(size, 1) | equals(size, 2), 0, found - call("log", where(is_small, rising, 1)))
    reflected = math.log(math.pi) - call("log", size) - call("log", call("fabs", call("sin", _angle(x)))) - found
    return where(equals(size, math.inf), math.inf, where(x < 0, reflected, found))


def log_rising(z: Any, m: Any, call: Callable[[str, Any], Any] = call) -> Any:
    """lgamma(z + m) - lgamma(z), both from STIRLING_FROM up, without the terms that would cancel."""
    terms = [number / (2 * k * (2 * k - 1)) for k, number in enumerate(_BERNOULLI[:6], 1)]
    later, earlier = (polynomial(terms, 1 / (each * each)) / each for each in (z + m, z))
    return (z - 0.5) * call("log1p", m / z) + m * (call("log", z + m) - 1) + (later - earlier)


def _digamma(x: Any) -> Any:
    start = where(x < 0, 1 - x, x)
    z, terms = start + _STEPS, [0, *(number / (2 * k) for k, number in enumerate(_BERNOULLI, 1))]
    found = call("log", z) - 0.5 / z - polynomial(terms, 1 / (z * z)) - 1 / start
    for step in range(1, _STEPS):
        found = found - 1 / (start + step)
    reflected = where(equals(_angle(x), 0), math.nan, found - math.pi / call("tan", _angle(x)))
    return where(x < 0, reflected, found)


def _trigamma(x: Any) -> Any:
    start = where(x < 0, 1 - x, x)
    z = start + _STEPS
    found = (polynomial([1, *_BERNOULLI], 1 / (z * z)) + 0.5 / z) / z
    for step in range(_STEPS):
        found = found + 1 / ((start + step) * (start + step))
    cosecant = math.pi / call("sin", _angle(x))
    return where(x < 0, cosecant * cosecant - found, found)


def special_primitive(name: str, formula: Callable[..., Any], cost: int) -> Elementwise:
    def function(*operands: Any, out: Array, casting: Any) -> None:
        numpy.copyto(out, formula(*operands), casting)

    return Elementwise(name, formula, function, cost)


SIGMOID = special_primitive("sigmoid", _sigmoid, 28)
RSQRT = special_primitive("rsqrt", _rsqrt, 8)
ERF = special_primitive("erf", _erf, 24)
ERFC = special_primitive("erfc", _erfc, 100)
ERFCX = special_primitive("erfcx", _erfcx, 80)
ERFINV = special_primitive("erfinv", _erfinv, 240)
LGAMMA = special_primitive("lgamma", _in_double(_lgamma), 200)
DIGAMMA = special_primitive("digamma", _in_double(_digamma), 200)
TRIGAMMA = special_primitive("trigamma", _in_double(_trigamma), 200)
# (x, bound), of any real type: a maximum and a minimum whose gradient goes wholly to x at a tie.
AT_LEAST = Elementwise("clamp_min", formulas.maximum, numpy.maximum, 1)
AT_MOST = Elementwise("clamp_max", formulas.minimum, numpy.minimum, 1)
