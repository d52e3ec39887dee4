"""NumPy's complex elementwise functions as tile formulas.

NumPy takes most of these from the C library, so branch cuts, signed zeros, infinities and NaNs follow C99's Annex G.
Where NumPy has a formula of its own (division, expm1, log1p, whole powers, sign, ordering), these follow that.
"""

import math
import operator
from collections.abc import Callable

import numpy

from frit import _dtypes as dtypes
from frit._compiler.builder import Tile
from frit._primitives import formulas
from frit._primitives.number import Complex, Number, select, truth

_LN2 = math.log(2)
# NumPy multiplies out whole exponents below this.
_WHOLE_POWER_LIMIT = 100


def _where(condition: Tile, yes: Complex, no: Complex) -> Complex:
    return Complex(*map(condition.where, yes, no))


def _like(z: Complex, real: float, imag: float) -> Complex:
    return Complex(z.real.like(real), z.real.like(imag))


def _times(z: Complex, factor: Tile | float) -> Complex:
    return Complex(z.real * factor, z.imag * factor)


def _abs(x: Tile) -> Tile:
    return x.call("fabs")


def _signed(magnitude: Tile, sign: Tile) -> Tile:
    return magnitude.call("copysign", sign)


def _epsilon(z: Complex) -> float:
    return float(numpy.finfo(z.real.dtype.numpy).eps)


def _is_huge(z: Complex) -> Tile:
    """Whether 1 is lost beside z."""
    return (_abs(z.real) > 1 / _epsilon(z)) | (_abs(z.imag) > 1 / _epsilon(z))


def isnan(z: Complex) -> Tile:
    return formulas.isnan(z.real) | formulas.isnan(z.imag)


def isinf(z: Complex) -> Tile:
    return formulas.isinf(z.real) | formulas.isinf(z.imag)


def absolute(z: Complex) -> Tile:
    return z.real.call("hypot", z.imag)


def _precedes(a: Complex, b: Complex, compare: Callable[[Tile, Tile], Tile] = operator.le) -> Tile:
    """Orders by the real part, then by the imaginary part. A NaN in either is unordered."""
    return (a.real.eq(b.real) & compare(a.imag, b.imag)) | ((a.real < b.real) & ~isnan(a) & ~isnan(b))


def multiply(a: Complex, b: Complex) -> Complex:
    return Complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def _slope(z: Complex) -> tuple[Tile, Tile, Tile]:
    """For Smith's division: whether the real part is the larger, the smaller over the larger, and |z|**2 over it."""
    is_flat = _abs(z.real) >= _abs(z.imag)
    larger, smaller = is_flat.where(z.real, z.imag), is_flat.where(z.imag, z.real)
    ratio = smaller / larger
    return is_flat, ratio, larger + smaller * ratio


def divide(a: Complex, b: Complex) -> Complex:
    is_flat, ratio, divisor = _slope(b)
    flat = Complex(a.real + a.imag * ratio, a.imag - a.real * ratio)
    steep = Complex(a.real * ratio + a.imag, a.imag * ratio - a.real)
    return _where(truth(b), _times(_where(is_flat, flat, steep), 1 / divisor), _times(a, math.inf))


def reciprocal(z: Complex) -> Complex:
    is_flat, ratio, divisor = _slope(z)
    return Complex(is_flat.where(1, ratio) / divisor, -is_flat.where(ratio, 1) / divisor)


def sign(z: Complex) -> Complex:
    length = absolute(z)
    along_real = Complex(formulas.sign(z.real), z.real.like(0))
    along_imag = Complex(z.real.like(0), (z.imag > 0).where(z.real.like(1), -1))
    infinite = _where(formulas.isinf(z.real), along_real, along_imag)
    infinite = _where(formulas.isinf(z.real) & formulas.isinf(z.imag), _like(z, math.nan, math.nan), infinite)
    finite = _where(length.eq(0), _like(z, 0, 0), Complex(z.real / length, z.imag / length))
    return _where(formulas.isinf(length), infinite, finite)


def _of_scale(z: Complex, function: Callable[[float], float] = float) -> Tile:
    """A function of the power of four that makes |z| finite and normal."""
    small = _epsilon(z) ** 2
    is_tiny = _abs(z.real) + _abs(z.imag) < small**2
    return _is_huge(z).where(function(0.25), is_tiny.where(function(1 / small), z.real.like(function(1))))


def sqrt(z: Complex) -> Complex:
    scaled = _times(z, _of_scale(z))
    larger = ((_abs(scaled.real) + absolute(scaled)) * 0.5).call("sqrt") * _of_scale(z, lambda scale: scale**-0.5)
    smaller = larger.eq(0).where(0, _abs(z.imag) / (larger + larger))
    real, imag = _where(z.real < 0, Complex(smaller, larger), Complex(larger, smaller))
    return _where(formulas.isinf(z.imag), Complex(_abs(z.imag), z.imag), Complex(real, _signed(imag, z.imag)))


def _log_absolute(z: Complex) -> Tile:
    return absolute(_times(z, _of_scale(z))).call("log") - _of_scale(z, math.log)


def log(z: Complex) -> Complex:
    # Near the unit circle, the rounding of |z| would swamp its logarithm.
    larger, smaller = formulas.maximum(*map(_abs, z)), formulas.minimum(*map(_abs, z))
    excess = (larger - 1) * (larger + 1) + smaller * smaller
    real = (_abs(excess) < 0.75).where(excess.call("log1p") * 0.5, _log_absolute(z))
    return Complex(real, z.imag.call("atan2", z.real))


def log1p(z: Complex) -> Complex:
    shifted = Complex(z.real + 1, z.imag)
    return Complex(absolute(shifted).call("log"), z.imag.call("atan2", shifted.real))


def _grown(function: str, x: Tile, factor: Tile) -> Tile:
    """factor * function(x) for exp, cosh or sinh, which is finite whenever it fits and keeps a factor of zero."""
    limit = math.floor(math.log(numpy.finfo(x.dtype.numpy).max))
    step = limit - 30  # Beyond 30, each of the three grows as exp does.
    grown = factor
    for _ in range(2):
        grown, x = grown * (x > limit).where(math.exp(step), x.like(1)), (x > limit).where(x - step, x)
    return factor.eq(0).where(factor, grown * x.call(function))


def _direction(z: Complex) -> Complex:
    """exp(i * z.imag). An infinite real part gives an infinite or zero result even if that direction is unknown."""
    is_lost = formulas.isinf(z.real) & ~formulas.isfinite(z.imag)
    return Complex(is_lost.where(1, z.imag.call("cos")), z.imag.call("sin"))


def exp(z: Complex) -> Complex:
    cosine, sine = _direction(z)
    sine = (z.real.eq(-math.inf) & formulas.isnan(sine)).where(_signed(z.real.like(0), z.imag), sine)
    return Complex(_grown("exp", z.real, cosine), _grown("exp", z.real, sine))


def expm1(z: Complex) -> Complex:
    half = (z.imag * 0.5).call("sin")
    return Complex(z.real.call("expm1") * z.imag.call("cos") - 2 * half * half, z.real.call("exp") * z.imag.call("sin"))


def _sinh_times(z: Complex, factor: Tile) -> Tile:
    product = _grown("sinh", _abs(z.real), factor * _signed(z.real.like(1), z.real))
    return (z.real.eq(0) & ~formulas.isfinite(z.imag)).where(z.real, product)


def sinh(z: Complex) -> Complex:
    cosine, sine = _direction(z)
    return Complex(_sinh_times(z, cosine), _grown("cosh", _abs(z.real), sine))


def cosh(z: Complex) -> Complex:
    cosine, sine = _direction(z)
    return Complex(_grown("cosh", _abs(z.real), cosine), _sinh_times(z, sine))


def tanh(z: Complex) -> Complex:
    x, y = z
    cosine, sinh_x = y.call("cos"), x.call("sinh")
    turn, divisor = y.call("sin") * cosine, sinh_x * sinh_x + cosine * cosine
    near = Complex(x.eq(0).where(x, sinh_x * x.call("cosh") / divisor), y.eq(0).where(y, turn / divisor))
    decay = (-_abs(x)).call("exp")
    far = Complex(_signed(x.like(1), x), formulas.isfinite(y).where(4 * turn * decay * decay, _signed(x.like(0), y)))
    return _where(formulas.isinf(x) | ((_abs(x) > 20) & formulas.isfinite(y)), far, near)


def _arc_parts(z: Complex) -> tuple[Tile, Tile]:
    """A tile whose ratio to z.real is the cotangent of arcsin(z).real, and |arcsin(z).imag|.

    Both come from sqrt(1 - z) and sqrt(1 + z), as in Kahan's method. In the first quadrant no sum of them cancels.
    """
    x, y = map(_abs, z)
    below, above = sqrt(Complex(1 - x, y)), sqrt(Complex(1 + x, y))
    run = _is_huge(z).where(y, below.real * above.real + below.imag * above.imag)
    height = (below.real * above.imag + below.imag * above.real).call("asinh")
    return x.eq(0).where(1, run), _is_huge(z).where(_log_absolute(z) + _LN2, height)


def arcsin(z: Complex) -> Complex:
    run, height = _arc_parts(z)
    return Complex(z.real.call("atan2", run), _signed(height, z.imag))


def arccos(z: Complex) -> Complex:
    run, height = _arc_parts(z)
    return Complex(run.call("atan2", z.real), _signed(height, -z.imag))


def arccosh(z: Complex) -> Complex:
    angle, height = arccos(z)
    return Complex(_abs(height), _signed(angle, z.imag))


def arctanh(z: Complex) -> Complex:
    x, y = map(_abs, z)
    real = (4 * x / ((1 - x) * (1 - x) + y * y)).call("log1p") * 0.25
    real = (x.eq(1) & (y < _epsilon(z))).where((_LN2 - y.call("log")) * 0.5, real)  # y * y may underflow.
    imag = (y + y).call("atan2", (1 - x) * (1 + x) - y * y) * 0.5
    # Far out, this is 1 / z + i * pi / 2.
    half_length = absolute(_times(z, 0.5))
    real = _is_huge(z).where(x * 0.25 / half_length / half_length, real)
    imag = ((_is_huge(z) & ~isnan(z)) | formulas.isinf(y)).where(math.pi / 2, imag)
    return Complex(_signed((isinf(z) | x.eq(0)).where(0, real), z.real), _signed(imag, z.imag))


def _rotated(function: Callable[[Complex], Complex]) -> Callable[[Complex], Complex]:
    """For an odd function f, -i * f(i * z) is f with the two parts exchanged on the way in and out."""
    return lambda z: Complex(*reversed(function(Complex(z.imag, z.real))))


def _whole_power(base: Complex, exponent: Tile) -> Complex:
    count = _abs(exponent).to(dtypes.int32)
    one = _like(base, 1, 0)
    product, square = one, base
    for bit in range(_WHOLE_POWER_LIMIT.bit_length()):
        product = _where((count & 1 << bit).ne(0), multiply(product, square), product)
        square = multiply(square, square)
    product = _where(exponent < 0, divide(one, product), product)
    # These skip the product with 1, which would turn an infinite part into NaN.
    square = multiply(base, base)
    for small, value in ((1, base), (2, square), (3, multiply(base, square))):
        product = _where(exponent.eq(small), value, product)
    return product


def _multiply_as_c(a: Complex, b: Complex) -> Complex:
    """Unlike NumPy's product, this stays infinite where an infinite factor would make both parts NaN."""

    def heading(z: Complex) -> Complex:
        return Complex(*(formulas.isinf(x).where(formulas.sign(x), (isinf(z) | x.ne(x)).where(0, x)) for x in z))

    product = multiply(a, b)
    is_lost = formulas.isnan(product.real) & formulas.isnan(product.imag) & (isinf(a) | isinf(b))
    return _where(is_lost, _times(multiply(heading(a), heading(b)), math.inf), product)


def power(a: Complex, b: Complex) -> Complex:
    is_whole = b.imag.eq(0) & b.real.eq(b.real.call("trunc")) & (_abs(b.real) < _WHOLE_POWER_LIMIT)
    result = _where(is_whole, _whole_power(a, is_whole.where(b.real, 0)), exp(_multiply_as_c(b, log(a))))
    of_zero = _where(b.real > 0, _like(a, 0, 0), _like(a, math.nan, math.nan))
    return _where(truth(b), _where(truth(a), result, of_zero), _like(a, 1, 0))


# By the name of the primitive.
FORMULAS: dict[str, Callable[..., Number]] = {
    "add": lambda a, b: Complex(a.real + b.real, a.imag + b.imag),
    "subtract": lambda a, b: Complex(a.real - b.real, a.imag - b.imag),
    "negative": lambda z: Complex(-z.real, -z.imag),
    "positive": lambda z: z,
    "conjugate": lambda z: Complex(z.real, -z.imag),
    "square": lambda z: multiply(z, z),
    "rint": lambda z: Complex(z.real.call("rint"), z.imag.call("rint")),
    "isfinite": lambda z: formulas.isfinite(z.real) & formulas.isfinite(z.imag),
    "equal": lambda a, b: a.real.eq(b.real) & a.imag.eq(b.imag),
    "not_equal": lambda a, b: a.real.ne(b.real) | a.imag.ne(b.imag),
    "less": lambda a, b: _precedes(a, b, operator.lt),
    "less_equal": _precedes,
    "greater": lambda a, b: _precedes(b, a, operator.lt),
    "greater_equal": lambda a, b: _precedes(b, a),
    "maximum": lambda a, b: select(isnan(a) | _precedes(b, a), a, b),
    "minimum": lambda a, b: select(isnan(a) | _precedes(a, b), a, b),
    "fmax": lambda a, b: select(isnan(b) | _precedes(b, a), a, b),
    "fmin": lambda a, b: select(isnan(b) | _precedes(a, b), a, b),
    "exp2": lambda z: exp(_times(z, _LN2)),
    "log2": lambda z: _times(log(z), math.log2(math.e)),
    "log10": lambda z: _times(log(z), math.log10(math.e)),
    "sin": _rotated(sinh),
    "cos": lambda z: cosh(Complex(-z.imag, z.real)),
    "tan": _rotated(tanh),
    "arcsinh": _rotated(arcsin),
    "arctan": _rotated(arctanh),
    **{
        formula.__name__: formula
        for formula in (
            *(isnan, isinf, absolute, sign, multiply, divide, reciprocal, sqrt, power),
            *(exp, expm1, log, log1p, sinh, cosh, tanh, arcsin, arccos, arccosh, arctanh),
        )
    },
}
