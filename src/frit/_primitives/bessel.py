"""The modified Bessel functions of orders 0 and 1, plain and divided by exp(|x|)."""

import math
from functools import cache, partial
from typing import Any

import numpy

from frit._primitives.portable import call, polynomial, where
from frit._primitives.special import fitted_polynomial, is_double, special_primitive

_FAR = 8  # Up to here the power series serves, and beyond it a polynomial in 1 / x.


def _flattened(order: int, mapped: float) -> float:
    """sqrt(x) exp(-x) I(x), from its integral over a circle, on which the trapezoidal rule converges at once."""
    x = 2 * _FAR / (1 + mapped)
    count = 40 + int(6 * math.sqrt(x))
    angles = (numpy.arange(count) + 0.5) * (math.pi / count)
    return math.sqrt(x) * math.fsum(numpy.exp(-2 * x * numpy.sin(angles / 2) ** 2) * numpy.cos(order * angles)) / count


@cache
def _far_coefficients(order: int, double: bool) -> list[float]:
    return fitted_polynomial(partial(_flattened, order), 22 if double else 7)


def _bessel(order: int, is_scaled: bool, x: Any) -> Any:
    size = call("fabs", x)
    terms = [1 / (math.factorial(k) * math.factorial(k + order)) for k in range(23 if is_double(x) else 15)]
    near = polynomial(terms, size * size / 4)
    near = near * size / 2 if order else near
    far = polynomial(_far_coefficients(order, is_double(x)), 2 * _FAR / size - 1) / call("sqrt", size)
    growth = call("exp", size)
    found = where(size < _FAR, near / growth, far) if is_scaled else where(size < _FAR, near, far * growth)
    return call("copysign", found, x) if order else found


I0 = special_primitive("i0", partial(_bessel, 0, False), 100)
I1 = special_primitive("i1", partial(_bessel, 1, False), 100)
I0E = special_primitive("i0e", partial(_bessel, 0, True), 100)
I1E = special_primitive("i1e", partial(_bessel, 1, True), 100)
