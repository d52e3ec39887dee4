"""Elementwise functions of one tensor."""

import math
from collections.abc import Callable
from operator import index
from typing import Any

from frit._dtypes import DType
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.unchecked import unchecked
from frit._ops.elementwise import copy
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._primitives import special
from frit._primitives.elementwise import Elementwise
from frit.torch._autocast import widened
from frit.torch._promotion import Pointwise, inexact
from frit.torch._registry import function, method, operation
from frit.torch._tensor import Tensor

# These run in float32 under autocast.
_WIDENED = {"acos", "asin", "cosh", "erfinv", "exp", "expm1", "log", "log10", "log1p", "log2", "reciprocal", "rsqrt"}
_WIDENED |= {"sinh", "tan"}


def require_kind(name: str, element: DType, kinds: str) -> None:
    if element.kind not in kinds:
        raise RuntimeError(f"{name} is not implemented for {element} tensors")


def share_in_place(*names: str) -> None:
    """Makes `torch.name_` of `Tensor.name_`."""
    for name in names:
        function(f"{name}_")(getattr(Tensor, f"{name}_"))


def _define(pointwise: Callable[[Tensor], Tensor], *names: str, inplace: bool = True) -> None:
    def plain(input: Tensor) -> Tensor:
        return pointwise(input)

    def wide(input: Tensor) -> Tensor:
        return pointwise(*widened(input))

    operation(*names, inplace=inplace)(wide if names[0] in _WIDENED else plain)
    if inplace:
        share_in_place(*names)


def _real_or(primitive: Elementwise, composed: Callable[[Operand], Operand]) -> Callable[[Tensor], Tensor]:
    real, other = Pointwise(primitive, floating=True), fused(composed)
    return lambda input: other(input) if input._form.dtype.kind == "c" else real(input)


for _name in ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "reciprocal"):
    _define(Pointwise(_name, floating=True), _name)
for _name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
    _define(Pointwise(_name, floating=True), _name)
    _define(Pointwise(f"arc{_name}", floating=True), f"a{_name}", f"arc{_name}")
for _name in ("deg2rad", "rad2deg"):
    _define(Pointwise(_name, floating=True, kinds="f"), _name)
for _primitive in (special.ERF, special.ERFC, special.LGAMMA, special.DIGAMMA):
    _define(Pointwise(_primitive, floating=True, kinds="f"), _primitive.name)
_define(unchecked(Pointwise(special.ERFINV, floating=True, kinds="f").__call__), "erfinv")  # It saves its result.
_define(_real_or(special.SIGMOID, lambda z: 1 / (1 + (-z).call("exp"))), "sigmoid")
_define(_real_or(special.RSQRT, lambda z: 1 / z.call("sqrt")), "rsqrt")
_define(Pointwise("negative", kinds="uifc"), "neg", "negative")
_define(Pointwise("absolute", kinds="uifc", result=lambda element: element.real), "abs", "absolute")
_define(Pointwise("invert", kinds="bui"), "bitwise_not")
_define(Pointwise("logical_not", boolean=True), "logical_not")
for _name in ("isnan", "isinf", "isfinite"):
    _define(Pointwise(_name, boolean=True), _name, inplace=False)

method("__neg__")(Tensor.neg)  # type: ignore[attr-defined]
method("__abs__")(Tensor.abs)  # type: ignore[attr-defined]


@method()
def __invert__(self: Tensor) -> Tensor:
    if self._form.dtype.kind in "fc":
        raise TypeError("~ (operator.invert) is only implemented on integer and Boolean-type tensors")
    return self.bitwise_not()


@method("__pos__")
@operation(out=False)
def positive(input: Tensor) -> Tensor:
    require_kind("positive", input._form.dtype, "uifc")
    return input


def _rounding(ufunc: str) -> Callable[[Tensor], Tensor]:
    of_floats = Pointwise(ufunc, kinds="f")
    return lambda input: copy(input) if input._form.dtype.is_integer else of_floats(input)


_define(_rounding("floor"), "floor")
_define(_rounding("ceil"), "ceil")
_define(_rounding("trunc"), "trunc", "fix")
_nearest = _rounding("rint")


@fused
def _to_decimals(x: Operand, power: float, is_negative: bool) -> Operand:
    return ((x / power).call("rint") * power if is_negative else (x * power).call("rint") / power).to(x.dtype)


@operation("round", inplace=True)
def rounded(input: Tensor, *, decimals: int = 0) -> Tensor:
    if not index(decimals):
        return _nearest(input)
    require_kind("round with decimals", input._form.dtype, "f")
    return _to_decimals(input, 10.0 ** abs(decimals), decimals < 0)


@fused
def _fraction(x: Operand) -> Operand:
    return (x - x.call("trunc")).to(x.dtype)


@operation(inplace=True)
def frac(input: Tensor) -> Tensor:
    require_kind("frac", input._form.dtype, "f")
    return _fraction(input)


@differentiable
@fused
def _sign(x: Operand) -> Operand:
    """Unlike NumPy's, 0 for a NaN."""
    return (x > 0).where(1, (x < 0).to(x.dtype) * -1 if x.dtype.kind in "if" else x).to(x.dtype)


@_sign.gradient("x")
def _(gradient: Operand) -> Operand:
    return gradient.filled(0)


_direction = Pointwise("sign")


@operation(inplace=True)
def sgn(input: Tensor) -> Tensor:
    return _direction(input) if input._form.dtype.kind == "c" else _sign(input)


@operation(inplace=True)
def sign(input: Tensor) -> Tensor:
    if input._form.dtype.kind == "c":
        raise NotImplementedError("sign does not take complex numbers; use sgn")
    return _sign(input)


_signbit = Pointwise("signbit", boolean=True, floating=True, kinds="f")
operation("signbit")(lambda input: _signbit(input))


def _is_infinity(name: str, infinity: float) -> None:
    @operation(name)
    def test(input: Tensor) -> Tensor:
        require_kind(name, input._form.dtype, "buif")
        return input.eq(infinity)


_is_infinity("isposinf", math.inf)
_is_infinity("isneginf", -math.inf)


@fused
def _log_odds(x: Operand, eps: Any, rest: Any, element: DType) -> Operand:
    inside = x if eps is None else (x < eps).where(eps, (x > rest).where(rest, x))
    return (inside / (1 - inside)).call("log").to(element)


@operation(inplace=True)
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    require_kind("logit", input._form.dtype, "buif")
    bounds = (None, None) if eps is None or eps < 0 else (float(eps), 1.0 - eps)
    return _log_odds(input, *bounds, inexact(input._form.dtype))


@fused
def _sinc(x: Operand, element: DType) -> Operand:
    angle = x.equals(0).where(1, x * math.pi)
    return x.equals(0).where(1, angle.call("sin") / angle).to(element)


@operation(inplace=True)
def sinc(input: Tensor) -> Tensor:
    return _sinc(input, inexact(input._form.dtype))


trigamma = Pointwise(special.TRIGAMMA, floating=True, kinds="f")


share_in_place("round", "frac", "logit", "sinc")
