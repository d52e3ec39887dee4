"""The gradients of the elementwise primitives. `a` and `b` are the operands, either of which may be a number.

For complex values, a gradient is the conjugate of the derivative times the result's gradient, as in PyTorch.
"""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

from frit import _dtypes as dtypes
from frit._ops.autograd.rules import ELEMENTWISE, Gradients
from frit._ops.elementwise import apply
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._primitives import bessel, bits, special
from frit._primitives.elementwise import COPY, POWERS, UFUNCS, WHERE, Elementwise

Rule = Callable[..., Any]


def define(primitive: Elementwise | str, *rules: Rule | None) -> None:
    """A rule for each operand. That of a costly function of one operand has several steps, so it is fused."""
    primitive = UFUNCS[primitive] if isinstance(primitive, str) else primitive
    gradients = ELEMENTWISE[primitive] = Gradients(primitive.name, "abc"[: len(rules)])
    for name, rule in zip("abc", rules):
        if rule is not None:
            gradients.gradient(name)(fused(rule) if len(rules) == 1 and primitive.cost > 1 else rule)


def _analytic(rule: Rule) -> Rule:
    """The conjugate of such a function's derivative is its derivative at the conjugate."""

    @wraps(rule)
    def conjugated(gradient: Operand, *others: Any) -> Any:
        return rule(gradient, *[other.conjugate() for other in others])

    return conjugated


def _call(function: str, x: Any, like: Operand) -> Operand:
    return (x if isinstance(x, Operand) else like.filled(0) + x).call(function)


def _same(gradient: Operand) -> Operand:
    return gradient


def _zero(gradient: Operand) -> Operand:
    return gradient.filled(0)


def _scaled(factor: float) -> Rule:
    return lambda gradient: gradient * factor


def _of_base(gradient: Operand, a: Operand, b: Any) -> Operand:
    if isinstance(b, Operand):
        return b.equals(0).where(0, gradient * b * a ** b.equals(0).where(1, b - 1))
    return gradient * (b * a ** (b - 1)) if b else gradient.filled(0)


def _of_exponent(gradient: Operand, a: Any, b: Operand, result: Operand) -> Operand:
    base = b.filled(0).to(result.dtype) + a
    flat = base.equals(0) & (b.to(b.dtype.real) >= 0)
    return gradient * flat.where(0, result * flat.where(1, base).call("log"))


def _constant_power(exponent: float) -> Rule:
    return lambda gradient, a: gradient * (exponent * (a if exponent == 2 else a ** (exponent - 1)))


def _shared(gradient: Operand, loses: Operand, ties: Operand) -> Operand:
    return loses.where(0, ties.where(gradient / 2, gradient))


def _ties(a: Any, b: Any) -> Operand:
    return a.equals(b) if isinstance(a, Operand) else b.equals(a)


def _is_chosen(b: Any, wins: Operand) -> Operand:
    return wins | _call("isnan", b, wins)


def _direction(gradient: Operand, a: Operand, result: Operand) -> Operand:
    if a.dtype.kind != "c":
        return gradient.filled(0)
    along = (gradient.conjugate() * result).to(a.dtype.real) * result
    return a.equals(0).where(0, (gradient - along) / abs(a))


def _shifted(gradient: Operand, b: Any) -> Operand:
    dtype = gradient.dtype.working
    return apply(bits.LDEXP, (gradient, b), (dtype, dtypes.int64), dtype)


def _of_mantissa(gradient: Operand, a: Operand) -> Operand:
    return _shifted(gradient, -apply(bits.EXPONENT, (a,), (a.dtype,), dtypes.int32))


def _slope_of_i1(a: Operand, order_zero: Elementwise, result: Operand) -> Operand:
    return a.equals(0).where(0.5, a.call(order_zero) - result / a.equals(0).where(1, a))


_LN2, _LN10, _ERF_SLOPE = math.log(2), math.log(10), 2 / math.sqrt(math.pi)
_ANALYTIC: dict[str, tuple[Rule, ...]] = {
    "multiply": (lambda gradient, b: gradient * b, lambda gradient, a: gradient * a),
    "divide": (lambda gradient, b: gradient / b, lambda gradient, a, b: -gradient * (a / b / b)),
    "power": (_of_base, _of_exponent),
    "square": (lambda gradient, a: gradient * (2 * a),),
    "sqrt": (lambda gradient, result: gradient / (2 * result),),
    "cbrt": (lambda gradient, result: gradient / (3 * result * result),),
    "reciprocal": (lambda gradient, result: -gradient * (result * result),),
    "exp": (lambda gradient, result: gradient * result,),
    "exp2": (lambda gradient, result: gradient * result * _LN2,),
    "expm1": (lambda gradient, result: gradient * (result + 1),),
    "log": (lambda gradient, a: gradient / a,),
    "log2": (lambda gradient, a: gradient / (a * _LN2),),
    "log10": (lambda gradient, a: gradient / (a * _LN10),),
    "log1p": (lambda gradient, a: gradient / (a + 1),),
    "sin": (lambda gradient, a: gradient * a.call("cos"),),
    "cos": (lambda gradient, a: -gradient * a.call("sin"),),
    "tan": (lambda gradient, result: gradient * (1 + result * result),),
    "arcsin": (lambda gradient, a: gradient / (1 - a * a).call("sqrt"),),
    "arccos": (lambda gradient, a: -gradient / (1 - a * a).call("sqrt"),),
    "arctan": (lambda gradient, a: gradient / (1 + a * a),),
    "sinh": (lambda gradient, a: gradient * a.call("cosh"),),
    "cosh": (lambda gradient, a: gradient * a.call("sinh"),),
    "tanh": (lambda gradient, result: gradient * (1 - result * result),),
    "arcsinh": (lambda gradient, a: gradient / (a * a + 1).call("sqrt"),),
    "arccosh": (lambda gradient, a: gradient / ((a - 1).call("sqrt") * (a + 1).call("sqrt")),),
    "arctanh": (lambda gradient, a: gradient / (1 - a * a),),
    "logaddexp": (
        lambda gradient, a, b: gradient / (1 + (b - a).call("exp")),
        lambda gradient, a, b: gradient / (1 + (a - b).call("exp")),
    ),
    "logaddexp2": (
        lambda gradient, a, b: gradient / (1 + (b - a).call("exp2")),
        lambda gradient, a, b: gradient / (1 + (a - b).call("exp2")),
    ),
}
_OTHERS: dict[str, tuple[Rule | None, ...]] = {
    "add": (_same, _same),
    "subtract": (_same, lambda gradient: -gradient),
    "negative": (lambda gradient: -gradient,),
    "positive": (_same,),
    "conjugate": (lambda gradient: gradient.conjugate(),),
    "deg2rad": (_scaled(math.pi / 180),),
    "rad2deg": (_scaled(180 / math.pi),),
    "absolute": (lambda gradient, a: gradient * a.call("sign"),),
    "fabs": (lambda gradient, a: gradient * a.call("sign"),),
    "sign": (_direction,),
    **dict.fromkeys(("floor", "ceil", "trunc", "rint"), (_zero,)),
    "floor_divide": (_zero, _zero),
    "heaviside": (_zero, lambda gradient, a: _call("logical_not", a, gradient).where(gradient, 0)),
    "nextafter": (_same, _zero),
    "copysign": (lambda gradient, a, result: gradient * a.equals(0).where(0, result / a), _zero),
    "remainder": (_same, lambda gradient, a, b: -gradient * (a // b)),
    "fmod": (_same, lambda gradient, a, b: -gradient * (a / b).call("trunc")),
    "hypot": (lambda gradient, a, result: gradient * (a / result), lambda gradient, b, result: gradient * (b / result)),
    "arctan2": (
        lambda gradient, a, b: gradient * b / (a * a + b * b),
        lambda gradient, a, b: -gradient * a / (a * a + b * b),
    ),
    "maximum": (
        lambda gradient, a, b: _shared(gradient, a < b, _ties(a, b)),
        lambda gradient, a, b: _shared(gradient, a > b, _ties(a, b)),
    ),
    "minimum": (
        lambda gradient, a, b: _shared(gradient, a > b, _ties(a, b)),
        lambda gradient, a, b: _shared(gradient, a < b, _ties(a, b)),
    ),
    "fmax": (
        lambda gradient, a, b: _is_chosen(b, a >= b).where(gradient, 0),
        lambda gradient, a, b: _is_chosen(b, a >= b).where(0, gradient),
    ),
    "fmin": (
        lambda gradient, a, b: _is_chosen(b, a <= b).where(gradient, 0),
        lambda gradient, a, b: _is_chosen(b, a <= b).where(0, gradient),
    ),
}

for _name, _rules in _ANALYTIC.items():
    define(_name, *map(_analytic, _rules))
for _name in ("multiply", "divide"):  # so that a loss whose weights change in each step is still replayed
    ELEMENTWISE[UFUNCS[_name]].takes_any_float = True
for _name, _others in _OTHERS.items():
    define(_name, *_others)
for _exponent, _primitive in POWERS.items():
    define(_primitive, _constant_power(_exponent))
define(COPY, _same)
define(WHERE, None, lambda gradient, a: a.where(gradient, 0), lambda gradient, a: a.where(0, gradient))
define(
    special.AT_LEAST,
    lambda gradient, a, b: (a >= b).where(gradient, 0),
    lambda gradient, a, b: (a < b).where(gradient, 0),
)
define(
    special.AT_MOST,
    lambda gradient, a, b: (a <= b).where(gradient, 0),
    lambda gradient, a, b: (a > b).where(gradient, 0),
)
define(special.SIGMOID, lambda gradient, result: gradient * (1 - result) * result)
define(special.RSQRT, lambda gradient, result: -0.5 * gradient * result**3)
define(special.ERF, lambda gradient, a: gradient * (-a * a).call("exp") * _ERF_SLOPE)
define(special.ERFC, lambda gradient, a: gradient * (-a * a).call("exp") * -_ERF_SLOPE)
define(special.ERFCX, lambda gradient, a, result: gradient * (2 * a * result - _ERF_SLOPE))
define(special.ERFINV, lambda gradient, result: gradient * (result * result).call("exp") / _ERF_SLOPE)
define(special.LGAMMA, lambda gradient, a: gradient * a.call(special.DIGAMMA))
define(special.DIGAMMA, lambda gradient, a: gradient * a.call(special.TRIGAMMA))
define(bessel.I0, lambda gradient, a: gradient * a.call(bessel.I1))
define(bessel.I1, lambda gradient, a, result: gradient * _slope_of_i1(a, bessel.I0, result))
define(bessel.I0E, lambda gradient, a, result: gradient * (a.call(bessel.I1E) - a.call("sign") * result))
define(bessel.I1E, lambda gradient, a, result: gradient * (_slope_of_i1(a, bessel.I0E, result) - abs(result)))
define(bits.MANTISSA, _of_mantissa)
define(bits.LDEXP, _shifted, None)
define(bits.FRACTION, _same)
define(bits.SPACING, _zero)
