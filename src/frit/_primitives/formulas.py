"""NumPy's real elementwise functions as tile formulas, where they differ from one instruction of the IR."""

import math
from collections.abc import Callable

from frit import _dtypes as dtypes
from frit._compiler.builder import Tile


def _kind(a: Tile) -> str:
    return a.dtype.kind


def _unsigned(a: Tile) -> Tile:
    return a.to(dtypes.integer("u", a.dtype.itemsize))


def _false(a: Tile) -> Tile:
    return a.builder.constant(False, dtypes.bool_)


def instruction(name: str) -> Callable[..., Tile]:
    return lambda first, *rest: first.call(name, *rest)


def rounding(name: str) -> Callable[[Tile], Tile]:
    return lambda a: a.call(name) if _kind(a) == "f" else a


def add(a: Tile, b: Tile) -> Tile:
    return a | b if _kind(a) == "b" else a + b


def multiply(a: Tile, b: Tile) -> Tile:
    return a & b if _kind(a) == "b" else a * b


def absolute(a: Tile) -> Tile:
    if _kind(a) == "f":
        return a.call("fabs")
    return (a < 0).where(-a, a) if _kind(a) == "i" else a


def sign(a: Tile) -> Tile:
    return (a > 0).where(a.like(1), (a < 0).where(a.like(0) - 1, a.eq(0).where(0, a)))


def isnan(a: Tile) -> Tile:
    return a.ne(a) if _kind(a) == "f" else _false(a)


def isinf(a: Tile) -> Tile:
    return absolute(a).eq(math.inf) if _kind(a) == "f" else _false(a)


def isfinite(a: Tile) -> Tile:
    return absolute(a) < math.inf if _kind(a) == "f" else ~_false(a)


def signbit(a: Tile) -> Tile:
    return a.bitcast(dtypes.integer("i", a.dtype.itemsize)) < 0


def maximum(a: Tile, b: Tile) -> Tile:
    return ((a > b) | isnan(a)).where(a, b)


def minimum(a: Tile, b: Tile) -> Tile:
    return ((a < b) | isnan(a)).where(a, b)


def fmax(a: Tile, b: Tile) -> Tile:
    return ((a > b) | isnan(b)).where(a, b)


def fmin(a: Tile, b: Tile) -> Tile:
    return ((a < b) | isnan(b)).where(a, b)


def comparison(compare: Callable[[Tile, Tile], Tile]) -> Callable[[Tile, Tile], Tile]:
    def formula(a: Tile, b: Tile) -> Tile:
        if a.dtype is b.dtype:
            return compare(a, b)
        # int64 against uint64: a negative number is below all the others, and the rest compare as unsigned.
        signed = a if _kind(a) == "i" else b
        below = compare(a, a.like(0)) if signed is a else compare(b.like(0), b)
        return (signed < 0).where(below, compare(_unsigned(a), _unsigned(b)))

    return formula


def _truncated_divmod(a: Tile, b: Tile) -> tuple[Tile, Tile]:
    """Total, unlike the hardware's: x / 0 is 0, and the least integer over -1 wraps."""
    if _kind(a) == "u":
        divisor = b.eq(0).where(1, b)
        return b.eq(0).where(0, a / divisor), a.call("rem", divisor)
    special = b.eq(0) | b.eq(-1)
    divisor = special.where(1, b)
    return special.where(a * b, a / divisor), a.call("rem", divisor)


def _overshoots(rest: Tile, b: Tile) -> Tile:
    return rest.ne(0) & ((rest < 0) ^ (b < 0))


def fmod(a: Tile, b: Tile) -> Tile:
    return a.call("fmod", b) if _kind(a) == "f" else _truncated_divmod(a, b)[1]


def remainder(a: Tile, b: Tile) -> Tile:
    rest = fmod(a, b)
    if _kind(a) == "f":
        rest = rest.eq(0).where(a.like(0).call("copysign", b), rest)
    return _overshoots(rest, b).where(rest + b, rest)


def floor_divide(a: Tile, b: Tile) -> Tile:
    if _kind(a) != "f":
        quotient, rest = _truncated_divmod(a, b)
        return _overshoots(rest, b).where(quotient - 1, quotient)
    rest = fmod(a, b)
    near = (a - rest) / b
    near = _overshoots(rest, b).where(near - 1, near)
    whole = near.call("floor")
    whole = (near - whole > 0.5).where(whole + 1, whole)
    return b.eq(0).where(a / b, near.eq(0).where(a.like(0).call("copysign", a / b), whole))


def reciprocal(a: Tile) -> Tile:
    return 1 / a if _kind(a) == "f" else _truncated_divmod(a.like(1), a)[0]


def power(a: Tile, b: Tile) -> Tile:
    return a.call("pow" if _kind(a) == "f" else "ipow", b)


def _half_power(a: Tile, times: int) -> Tile:
    """a ** (times / 2) for odd `times`, with pow's answers at -0 and -inf."""
    base = a.eq(-math.inf).where(math.inf, a + 0)
    if times > 0:
        return base * base.call("sqrt") if times == 3 else base.call("sqrt")
    return base.call("rsqrt") / base if times == -3 else base.call("rsqrt")


# Powers that a few multiplications give within the bound for `pow`.
CONSTANT_POWERS: dict[float, Callable[[Tile], Tile]] = {
    2: lambda a: a * a,
    3: lambda a: a * a * a,
    4: lambda a: (a * a) * (a * a),
    -1: lambda a: 1 / a,
    -2: lambda a: 1 / a / a,
    0.5: lambda a: _half_power(a, 1),
    1.5: lambda a: _half_power(a, 3),
    -0.5: lambda a: _half_power(a, -1),
    -1.5: lambda a: _half_power(a, -3),
}


def left_shift(a: Tile, b: Tile) -> Tile:
    bits = 8 * a.dtype.itemsize
    return (_unsigned(b) < bits).where(a << (b & (bits - 1)), 0)


def right_shift(a: Tile, b: Tile) -> Tile:
    bits = 8 * a.dtype.itemsize
    emptied = a >> (bits - 1) if _kind(a) == "i" else a.like(0)
    return (_unsigned(b) < bits).where(a >> (b & (bits - 1)), emptied)


def gcd(a: Tile, b: Tile) -> Tile:
    return _unsigned(absolute(a)).call("gcd", _unsigned(absolute(b))).to(a.dtype)


def lcm(a: Tile, b: Tile) -> Tile:
    x, y = _unsigned(absolute(a)), _unsigned(absolute(b))
    return (_truncated_divmod(x, x.call("gcd", y))[0] * y).to(a.dtype)


def _log_of_sum(a: Tile, b: Tile, tie: float, correction: Callable[[Tile], Tile]) -> Tile:
    # Equal infinities have no difference.
    return a.eq(b).where(a + tie, maximum(a, b) + correction(-absolute(a - b)))


def logaddexp(a: Tile, b: Tile) -> Tile:
    return _log_of_sum(a, b, math.log(2), lambda gap: gap.call("exp").call("log1p"))


def logaddexp2(a: Tile, b: Tile) -> Tile:
    return _log_of_sum(a, b, 1, lambda gap: gap.call("exp2").call("log1p") * math.log2(math.e))


def heaviside(a: Tile, at_zero: Tile) -> Tile:
    return a.eq(0).where(at_zero, isnan(a).where(a, (a > 0).to(a.dtype)))


def nextafter(a: Tile, b: Tile) -> Tile:
    """Takes half types as they are, since their neighbours are not float32's."""
    if not a.dtype.is_half:
        return a.call("nextafter", b)
    x, y, bits = a.to(dtypes.float32), b.to(dtypes.float32), a.bitcast(dtypes.uint16)
    stepped = x.eq(0).where((b.bitcast(dtypes.uint16) & 0x8000) | 1, ((x < y) ^ (x < 0)).where(bits + 1, bits - 1))
    return (isnan(x) | isnan(y)).where((x + y).to(a.dtype), x.eq(y).where(b, stepped.bitcast(a.dtype)))
