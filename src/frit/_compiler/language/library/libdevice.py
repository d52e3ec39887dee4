"""The functions of CUDA's math library, by its names. Half types are worked in float32."""

from collections.abc import Callable
from math import inf, log2, pi
from typing import Any

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Tile
from frit._compiler.language import types
from frit._compiler.language.conversions import bits_of
from frit._compiler.language.library import math
from frit._compiler.language.library.elementwise import cast, where
from frit._compiler.language.library.validation import integer_tensor
from frit._compiler.language.tensor import is_number, promoted, tensor, to_tensor, typed

Function = Callable[..., tensor]
_ROUNDINGS = {"rn": "rint", "rz": "trunc", "rd": "floor", "ru": "ceil"}
_INTEGERS = {"int": types.int32, "uint": types.uint32, "ll": types.int64, "ull": types.uint64}
_FLOATS = {"float": types.float32, "double": types.float64}


def _exact(name: str) -> Function:
    return lambda *operands: math.exact(name, *operands)


def _formula(name: str, formula: Callable[..., Tile]) -> Function:
    return lambda *operands: math.on_floats(name, formula, *operands)


def _test(name: str, test: Callable[[Tile], Tile]) -> Function:
    def function(x: Any) -> tensor:
        x = to_tensor(x)
        if not x.dtype.is_floating():
            raise TypeError(f"{name} expected floating-point numbers, got {x.dtype}")
        return tensor(test(x.widened().tile), types.int1)

    return function


def _then_cast(function: Function, target: types.dtype) -> Function:
    return lambda x: function(x).converted(target)


def _converter(source: types.dtype, target: types.dtype, bitcast: bool = False) -> Function:
    return lambda x: cast(typed(x, source), target, bitcast=bitcast)


def _round(x: Tile) -> Tile:
    """Halves go away from zero."""
    whole = x.call("trunc")
    return ((x - whole).call("fabs") >= 0.5).where(whole + x.like(1).call("copysign", x), whole)


def _sine_of_half_turns(x: Tile, phase: float) -> Tile:
    """sin(pi * (x + phase)), from the exact distance to the nearest zero."""
    turn = x - (x * 0.5).call("rint") * 2
    distance = turn.call("fabs")
    angle = phase - distance if phase else (distance > 0.5).where(x.like(1).call("copysign", turn) - turn, turn)
    return (angle * pi).call("sin")


def _norm(first: Tile, *rest: Tile) -> Tile:
    return first.call("hypot", _norm(*rest)) if rest else first


def _pow(x: Any, y: Any) -> tensor:
    if is_number(y) and y == 2:
        return math.on_floats("pow", lambda base: base * base, x)
    return math.exact("pow", x, y)


def _ldexp(x: Any, exponent: Any) -> tensor:
    def formula(value: Tile, power: Tile) -> Tile:
        # In three steps, since the whole factor may be out of range when the result is not.
        power = power.call("fmax", -3000).call("fmin", 3000)
        third = (power / 3).call("trunc")
        return value * third.call("exp2") * third.call("exp2") * (power - third * 2).call("exp2")

    x = to_tensor(x)
    power = integer_tensor("ldexp", exponent).converted(types.float64)
    return math.on_floats("ldexp", formula, x, power).converted(x.dtype)


def _popc(x: Any) -> tensor:
    bits = bits_of(integer_tensor("popc", x).tile)
    width, ones = 8 * bits.dtype.itemsize, bits.dtype.limits[1]
    bits = bits - (bits >> 1 & ones // 3)
    bits = (bits & ones // 5) + (bits >> 2 & ones // 5)
    octets = bits + (bits >> 4) & ones // 17
    return tensor((octets * (ones // 255) >> width - 8).to(dtypes.int32), types.int32)


def _unsigned(name: str, x: Any) -> tensor:
    x = integer_tensor(name, x)
    return x.converted(types.get_int_dtype(x.dtype.int_bitwidth, signed=False))


def _clz(x: Any) -> tensor:
    bits = _unsigned("clz", x)
    for step in range(bits.dtype.int_bitwidth.bit_length() - 1):
        bits |= bits >> (1 << step)
    return _popc(~bits)


def _ffs(x: Any) -> tensor:
    bits = _unsigned("ffs", x)
    return where(bits == 0, 0, _popc(bits ^ (bits - 1)))


def _brev(x: Any) -> tensor:
    bits = _unsigned("brev", x)
    for step in range(bits.dtype.int_bitwidth.bit_length() - 1):
        distance = 1 << step
        lower = bits.dtype.get_int_max_value() // ((1 << distance) + 1)
        bits = (bits & lower) << distance | bits >> distance & lower
    return bits.converted(to_tensor(x).dtype)


def _mulhi(x: Any, y: Any) -> tensor:
    x, y = promoted(x, y)
    high = math.umulhi(x, y)
    return high - where(x < 0, y, 0) - where(y < 0, x, 0) if x.dtype.is_int_signed() else high


_FORMULAS: dict[str, Callable[..., Tile]] = {
    "round": _round,
    # Written as `fma`, a sum or a product is never joined with its neighbour.
    "add_rn": lambda x, y: x.call("fma", 1, y),
    "sub_rn": lambda x, y: y.call("fma", -1, x),
    "mul_rn": lambda x, y: x.call("fma", y, -0.0),
    "rsqrt_rn": lambda x: (1 / x.to(dtypes.float64).call("sqrt")).to(x.dtype),
    "rcp_rn": lambda x: 1 / x,
    "rcbrt": lambda x: 1 / x.call("cbrt"),
    "saturatef": lambda x: x.call("fmax", 0).call("fmin", 1),
    "fdim": lambda x, y: (x <= y).where(0, x - y),
    "exp10": lambda x: x.like(10).call("pow", x),
    "fast_exp10f": lambda x: (x * log2(10)).call("exp2"),
    "sinpi": lambda x: _sine_of_half_turns(x, 0),
    "cospi": lambda x: _sine_of_half_turns(x, 0.5),
    **dict.fromkeys(("norm3d", "norm4d"), _norm),
    **dict.fromkeys(("rhypot", "rnorm3d", "rnorm4d"), lambda *tiles: 1 / _norm(*tiles)),
}
_ALIASES = {"nearbyint": "rint", "fma_rn": "fma", "div_rn": "div", "sqrt_rn": "sqrt"}
_ALIASES |= {f"fast_{name}f": name for name in ("sin", "cos", "tan", "log", "log2", "log10", "pow", "tanh")}

FUNCTIONS: dict[str, Function] = {
    **{name: _exact(name) for name in ir.MATH},
    **{alias: _exact(name) for alias, name in _ALIASES.items()},
    **{name: _formula(name, formula) for name, formula in _FORMULAS.items()},
    "fast_expf": math.exp,
    "fast_dividef": math.fdiv,
    "abs": math.abs,
    "pow": _pow,
    **dict.fromkeys(("ldexp", "scalbn"), _ldexp),
    "isnan": _test("isnan", lambda x: x.ne(x)),
    "isinf": _test("isinf", lambda x: x.call("fabs").eq(inf)),
    **{name: _test(name, lambda x: x.call("fabs") < inf) for name in ("finitef", "isfinited")},
    "signbit": _then_cast(_test("signbit", lambda x: bits_of(x, "i") < 0), types.int32),
    "llrint": _then_cast(_exact("rint"), types.int64),
    "llround": _then_cast(_formula("llround", _round), types.int64),
    **{
        f"{source}2{target}_{mode}": _then_cast(_exact(rounding), integer)
        for source in _FLOATS
        for target, integer in _INTEGERS.items()
        for mode, rounding in _ROUNDINGS.items()
    },
    **{f"{i}2{f}_rn": _converter(source, target) for i, source in _INTEGERS.items() for f, target in _FLOATS.items()},
    "double2float_rn": _converter(types.float64, types.float32),
    "double2float_rz": lambda x: cast(typed(x, types.float64), types.float32, "rtz"),
    **{f"{name}_as_float": _converter(_INTEGERS[name], types.float32, True) for name in ("int", "uint")},
    **{f"float_as_{name}": _converter(types.float32, _INTEGERS[name], True) for name in ("int", "uint")},
    "longlong_as_double": _converter(types.int64, types.float64, True),
    "double_as_longlong": _converter(types.float64, types.int64, True),
    "popc": _popc,
    "clz": _clz,
    "ffs": _ffs,
    "brev": _brev,
    "mulhi": _mulhi,
    "hadd": lambda x, y: (x & y) + ((x ^ y) >> 1),
    "rhadd": lambda x, y: (x | y) - ((x ^ y) >> 1),
}


def function_named(name: str) -> Function:
    if name not in FUNCTIONS:
        raise AttributeError(f"frit has no math function `{name}`")
    return FUNCTIONS[name]
