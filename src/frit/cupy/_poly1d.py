"""`cupy.poly1d`, whose coefficients are on the device."""

from collections.abc import Iterator
from typing import Any

import numpy

from frit._ops.nn.padding import padded
from frit.cupy._ndarray import DOOR
from frit.numpy._functions import polynomials
from frit.numpy._functions.polynomials import Polynomial, coefficients, without_leading_zeros


def _is_number(other: Any) -> bool:
    return numpy.isscalar(other) or getattr(other, "ndim", None) == 0


class poly1d(Polynomial):
    """Leading zeros are dropped when the coefficients are first asked for, since finding them waits for the device."""

    __module__ = "frit.cupy"
    __array_ufunc__ = None  # Arrays leave their operators to it.
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, c_or_r: Any, r: bool = False, variable: str | None = None) -> None:
        if isinstance(c_or_r, numpy.poly1d | poly1d):
            c_or_r, r, variable = c_or_r.coeffs, False, variable or c_or_r.variable
        self._coefficients = coefficients(DOOR, polynomials.poly(DOOR, c_or_r) if r else c_or_r)
        if self._coefficients.ndim > 1:
            raise ValueError("Polynomial must be 1d only.")
        self._is_trimmed, self._variable = False, variable or "x"

    @property
    def coeffs(self) -> Any:
        if not self._is_trimmed:
            self._coefficients, self._is_trimmed = without_leading_zeros(self._coefficients), True
        return self._coefficients

    @coeffs.setter
    def coeffs(self, value: Any) -> None:
        if value is not self._coefficients:  # `p.coeffs += 1` ends by setting the same array.
            raise AttributeError("Cannot set attribute")

    c = coef = coefficients = coeffs

    @property
    def variable(self) -> str:
        return self._variable

    @property
    def order(self) -> int:
        return self.coeffs.size - 1

    @property
    def roots(self) -> Any:
        return polynomials.roots(DOOR, self)

    o, r = order, roots

    def get(self, stream: Any = None) -> numpy.poly1d:
        return numpy.poly1d(self.coeffs.get(), variable=self._variable)

    def set(self, polyin: numpy.poly1d, stream: Any = None) -> None:
        if not isinstance(polyin, numpy.poly1d):
            raise TypeError(f"expected a numpy.poly1d, got {type(polyin)}")
        poly1d.__init__(self, polyin)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Please use `.get()`.")

    def __repr__(self) -> str:
        return repr(self.get())

    def __str__(self) -> str:
        return str(self.get())

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[Any]:
        return iter(self.coeffs)

    def __call__(self, val: Any) -> Any:
        return polynomials.polyval(DOOR, self, val)

    def __getitem__(self, power: int) -> Any:
        return self.coeffs[-1 - power] if 0 <= power <= self.order else DOOR.convert(self.coeffs.dtype.type(0))

    def __setitem__(self, power: int, value: Any) -> None:
        if power < 0:
            raise ValueError("Does not support negative powers.")
        if power > self.order:
            self._coefficients = padded(self.coeffs, ((power - self.order, 0),), 0, False)
        self._coefficients[-1 - power], self._is_trimmed = value, False

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, poly1d):
            return NotImplemented
        return self.order == other.order and bool((self.coeffs == other.coeffs).all())

    def __pos__(self) -> "poly1d":
        return self

    def __neg__(self) -> "poly1d":
        return poly1d(-self.coeffs)

    def __add__(self, other: Any) -> "poly1d":
        return polynomials.polyadd(DOOR, self, other)

    def __sub__(self, other: Any) -> "poly1d":
        return polynomials.polysub(DOOR, self, other)

    def __rsub__(self, other: Any) -> "poly1d":
        return polynomials.polysub(DOOR, other, self)

    def __mul__(self, other: Any) -> "poly1d":
        return poly1d(self.coeffs * other) if _is_number(other) else polynomials.polymul(DOOR, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> "poly1d":
        if not _is_number(other):
            raise NotImplementedError("cupy.poly1d can only be divided by a number")
        return poly1d(self.coeffs / other)

    def __pow__(self, exponent: Any) -> "poly1d":
        if not numpy.isscalar(exponent) or int(exponent) != exponent or int(exponent) < 0:  # type: ignore[arg-type]
            raise ValueError("Power to non-negative integers only.")
        result = poly1d([1])
        for _ in range(int(exponent)):  # type: ignore[arg-type]
            result *= self
        return result

    def deriv(self, m: int = 1) -> "poly1d":
        if m < 0:
            raise ValueError("Order of derivative must be positive (see polyint)")
        terms = self.coeffs
        for _ in range(m):
            terms = terms[:-1] * DOOR.adopt(numpy.arange(terms.size - 1, 0, -1))
        return poly1d(terms)

    def integ(self, m: int = 1, k: Any = 0) -> "poly1d":
        """`k` has the constants of integration, the first for the first integral."""
        constants = coefficients(DOOR, k)
        if m < 0 or 1 != constants.size < m:
            raise ValueError(f"expected an order of at least 0 and one constant or as many as that, got {m} and {k}")
        terms = self.coeffs
        for turn in range(m):
            raised = padded(terms / DOOR.adopt(numpy.arange(terms.size, 0, -1)), ((0, 1),), 0, False)
            terms = polynomials.polyadd(DOOR, raised, constants[turn % constants.size])
        return poly1d(terms)
