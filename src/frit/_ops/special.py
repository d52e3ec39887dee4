"""SciPy's special functions, as formulas of real Operands that have one dtype."""

import math
from collections.abc import Callable

from frit._ops.operand import Operand
from frit._primitives import bessel, incomplete
from frit._primitives.portable import polynomial
from frit._primitives.special import DIGAMMA, ERF, ERFC, ERFCX, ERFINV, LGAMMA, SIGMOID, STIRLING_FROM, log_rising

Formula = Callable[..., Operand]
_ROOT_HALF, _HALF_ROOT_PI = math.sqrt(0.5), math.sqrt(math.pi) / 2
# B(2k) / (2k)!
_EULER_MACLAURIN = 1 / 12, -1 / 720, 1 / 30240, -1 / 1209600, 1 / 47900160, -691 / 1307674368000, 1 / 74724249600
_ZETA_TERMS, _BESSEL_FAR, _BESSEL_POINTS = 16, 25, 16


def _log(x: Operand) -> Operand:
    return x.call("log")


def _is_pole(x: Operand) -> Operand:
    return (x <= 0) & x.equals(x.call("floor"))


def erfcinv(y: Operand) -> Operand:
    """In the tails, where 1 - y has lost its digits, Newton's steps on the logarithm of erfc."""
    tail = y.call("minimum", 2 - y)
    logarithm = _log(tail.call("minimum", 0.25))
    x = (-logarithm - _log(-logarithm * math.pi) / 2).call("sqrt")
    for _ in range(4):
        scaled = x.call(ERFCX)
        x = x + (_log(scaled) - x * x - logarithm) * scaled * _HALF_ROOT_PI
    x = tail.equals(0).where(math.inf, x)
    return (tail < 0.25).where((y > 1).where(-x, x), (tail < 0.25).where(0, 1 - y).call(ERFINV))


def log_ndtr(x: Operand) -> Operand:
    """Each side is worked out on its own numbers only, so that the other's overflow cannot reach the gradient."""
    is_low = x < -1
    below, above = is_low.where(x, -1) * -_ROOT_HALF, is_low.where(-1, x) * _ROOT_HALF
    return is_low.where(_log(below.call(ERFCX) / 2) - below * below, (above.call(ERFC) / -2).call("log1p"))


def logit(x: Operand) -> Operand:
    return (abs(x - 0.5) < 0.2).where(2 * (2 * x - 1).call("arctanh"), _log(x / (1 - x)))


def gammaln(x: Operand) -> Operand:
    return x.equals(-math.inf).where(x, x.call(LGAMMA))


def gammasgn(x: Operand) -> Operand:
    is_negative = x.call("signbit") & ((x.call("floor") % 2).equals(1) | x.equals(0))
    return ((_is_pole(x) & (x < 0)) | x.call("isnan")).where(math.nan, is_negative.where(-1, x.filled(1)))


def gamma(x: Operand) -> Operand:
    found = gammasgn(x) * x.call(LGAMMA).call("exp")
    whole = x.equals(x.call("floor")).where(found.call("rint") - found, 0)  # Small factorials come out exact.
    return found + ((x > 0) & (x < 20)).where(whole, 0)


def _log_rising(z: Operand, m: Operand) -> Operand:
    """log |gamma(z + m) / gamma(z)|"""
    is_large = (z > STIRLING_FROM) & (z + m > STIRLING_FROM)
    series = log_rising(is_large.where(z, STIRLING_FROM + abs(m)), m, lambda function, x: x.call(function))
    return is_large.where(series, (z + m).call(LGAMMA) - z.call(LGAMMA))


def poch(z: Operand, m: Operand) -> Operand:
    """Between two poles it is a product of negative whole numbers, which reflection makes positive."""
    is_reflected = _is_pole(z) & _is_pole(z + m)
    start = is_reflected.where(1 - z - m, z)
    sign = is_reflected.where(1 - 2 * (m % 2), gammasgn(z) * gammasgn(z + m))
    found = _log_rising(start, m).call("exp")
    return m.equals(0).where(1, (_is_pole(start) | _is_pole(start + m)).where(found, sign * found))


def betaln(a: Operand, b: Operand) -> Operand:
    small, large = a.call("minimum", b), a.call("maximum", b)
    return small.call(LGAMMA) - _log_rising(large, small)


def beta(a: Operand, b: Operand) -> Operand:
    sign = gammasgn(a) * gammasgn(b) * gammasgn(a + b)
    return sign.call("isnan").where(1, sign) * betaln(a, b).call("exp")


def binom(n: Operand, k: Operand) -> Operand:
    rest = n - k
    found = gammasgn(n + 1) * gammasgn(k + 1) * gammasgn(rest + 1) * (-betaln(k + 1, rest + 1)).call("exp") / abs(n + 1)
    found = (n.equals(n.call("floor")) & k.equals(k.call("floor"))).where(found.call("rint"), found)
    return _is_pole(n + 1).where(math.nan, (_is_pole(k + 1) | _is_pole(rest + 1)).where(0, found))


def zeta(x: Operand, q: Operand) -> Operand:
    """Hurwitz's, for x > 1 and q > 0: the first terms, and Euler and Maclaurin's formula for the rest."""
    total, start = sum(((q + k) ** -x for k in range(1, _ZETA_TERMS)), q**-x), q + _ZETA_TERMS
    power = start**-x
    total, term = total + power * (start / (x - 1) + 0.5), power * x / start
    for k, coefficient in enumerate(_EULER_MACLAURIN):
        total, term = total + term * coefficient, term * (x + (2 * k + 1)) * (x + (2 * k + 2)) / (start * start)
    return (x < 1).where(math.nan, _is_pole(q).where(math.inf, total))


def polygamma(n: Operand, x: Operand) -> Operand:
    return n.equals(0).where(x.call(DIGAMMA), (2 * (n % 2) - 1) * gamma(n + 1) * zeta(n + 1, x))


def _bessel_j(order: int, x: Operand) -> Operand:
    """Bessel's integral by the midpoint rule, and far from 0 Hankel's expansion."""
    sines = [math.sin((k + 0.5) * math.pi / (2 * _BESSEL_POINTS)) for k in range(_BESSEL_POINTS)]
    first, *others = ((x * sine).call("sin") * sine if order else (x * sine).call("cos") for sine in sines)
    size, terms = abs(x).call("maximum", _BESSEL_FAR), [1.0]
    for k in range(1, 18):
        terms.append(terms[-1] * (4 * order - (2 * k - 1) ** 2) / (8 * k))
    even, odd = (polynomial(terms[start::2], -1 / (size * size)) for start in (0, 1))
    plus, minus = size.call("sin") + size.call("cos"), size.call("sin") - size.call("cos")
    far = x.call("sign") * (even * minus + odd / size * plus) if order else even * plus - odd / size * minus
    return (abs(x) < _BESSEL_FAR).where(sum(others, first) / _BESSEL_POINTS, far / (size * math.pi).call("sqrt"))


def _weighted(function: str) -> Formula:
    return lambda x, y: (x.equals(0) & ~y.call("isnan")).where(0, x * y.call(function))


def rel_entr(x: Operand, y: Operand) -> Operand:
    logarithm = (abs(x - y) < y / 2).where(((x - y) / y).call("log1p"), _log(x) - _log(y))
    return ((x < 0) | (y < 0)).where(math.inf, (x.equals(0) & (y >= 0)).where(0, x * logarithm))


def huber(delta: Operand, r: Operand) -> Operand:
    return (delta < 0).where(math.inf, (abs(r) <= delta).where(r * r / 2, delta * (abs(r) - delta / 2)))


def pseudo_huber(delta: Operand, r: Operand) -> Operand:
    found = delta * abs(r) * (abs(r) / (delta.call("hypot", r) + delta))
    return (delta < 0).where(math.inf, (delta.equals(0) | r.equals(0)).where(0, found))


def _box_cox(logarithm: Operand, power: Operand) -> Operand:
    return power.equals(0).where(logarithm, (power * logarithm).call("expm1") / power)


def _box_cox_logarithm(y: Operand, power: Operand) -> Operand:
    return power.equals(0).where(y, (power * y).call("log1p") / power)


def _beta_tail(a: Operand, b: Operand, x: Operand, rest: Operand, is_upper: bool) -> Operand:
    return b.call(incomplete.BETAINC, a, rest, x) if is_upper else a.call(incomplete.BETAINC, b, x, rest)


def _f_tail(a: Operand, b: Operand, x: Operand, is_upper: bool) -> Operand:
    return _beta_tail(a / 2, b / 2, 1 / (1 + b / (a * x)), b / (b + a * x), is_upper)


def _binomial_tail(k: Operand, n: Operand, p: Operand, is_upper: bool) -> Operand:
    k = k.call("floor")
    found = _beta_tail(k + 1, n - k, p, 1 - p, not is_upper)
    return k.equals(n).where(float(not is_upper), found)


def _lower_gamma(a: Operand, x: Operand) -> Operand:
    return a.call(incomplete.GAMMAINC, x)


def _upper_gamma(a: Operand, x: Operand) -> Operand:
    return a.call(incomplete.GAMMAINCC, x)


# These are accurate in float32.
PLAIN: dict[str, Formula] = {
    "erf": lambda x: x.call(ERF),
    "erfc": lambda x: x.call(ERFC),
    "erfcx": lambda x: x.call(ERFCX),
    "erfinv": lambda x: x.call(ERFINV),
    "expit": lambda x: x.call(SIGMOID),
    "log_expit": lambda x: -(-x).call("logaddexp", 0),
    "digamma": lambda x: x.call(DIGAMMA),
    "i0": lambda x: x.call(bessel.I0),
    "i0e": lambda x: x.call(bessel.I0E),
    "i1": lambda x: x.call(bessel.I1),
    "i1e": lambda x: x.call(bessel.I1E),
    "xlogy": _weighted("log"),
    "xlog1py": _weighted("log1p"),
    "entr": lambda x: (x < 0).where(-math.inf, 0 - _weighted("log")(x, x)),
    "exp10": lambda x: 10**x,
    "cosm1": lambda x: -2 * (x / 2).call("sin") ** 2,
    **{each.__name__: each for each in (logit, gammaln, gammasgn, huber, pseudo_huber)},
}
# These need float64 for that.
WIDENED: dict[str, Formula] = {
    "ndtr": lambda x: (x * -_ROOT_HALF).call(ERFC) / 2,
    "ndtri": lambda p: 0 - erfcinv(2 * p) / _ROOT_HALF,
    "rgamma": lambda x: _is_pole(x).where(0, 1 / gamma(x)),
    "loggamma": lambda x: (x < 0).where(math.nan, x.call(LGAMMA)),
    "exprel": lambda x: x.equals(0).where(1, x.equals(math.inf).where(x, x.call("expm1") / x)),
    "kl_div": lambda x, y: rel_entr(x, y) + (y - x),
    "boxcox": lambda x, power: _box_cox(_log(x), power),
    "boxcox1p": lambda x, power: _box_cox(x.call("log1p"), power),
    "inv_boxcox": lambda y, power: _box_cox_logarithm(y, power).call("exp"),
    "inv_boxcox1p": lambda y, power: _box_cox_logarithm(y, power).call("expm1"),
    "j0": lambda x: _bessel_j(0, x),
    "j1": lambda x: _bessel_j(1, x),
    "gammainc": _lower_gamma,
    "gammaincc": _upper_gamma,
    "betainc": lambda a, b, x: _beta_tail(a, b, x, 1 - x, False),
    "chdtr": lambda v, x: _lower_gamma(v / 2, x / 2),
    "chdtrc": lambda v, x: _upper_gamma(v / 2, x / 2),
    "gdtr": lambda a, b, x: _lower_gamma(b, a * x),
    "gdtrc": lambda a, b, x: _upper_gamma(b, a * x),
    "pdtr": lambda k, m: (k < 0).where(math.nan, _upper_gamma(k.call("floor") + 1, m)),
    "pdtrc": lambda k, m: (k < 0).where(math.nan, _lower_gamma(k.call("floor") + 1, m)),
    "bdtr": lambda k, n, p: _binomial_tail(k, n, p, False),
    "bdtrc": lambda k, n, p: _binomial_tail(k, n, p, True),
    "fdtr": lambda a, b, x: _f_tail(a, b, x, False),
    "fdtrc": lambda a, b, x: _f_tail(a, b, x, True),
    **{
        each.__name__: each for each in (erfcinv, log_ndtr, gamma, poch, beta, betaln, binom, zeta, polygamma, rel_entr)
    },
}
