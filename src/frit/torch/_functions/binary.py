"""Elementwise functions of two or three operands, other than arithmetic and comparisons."""

from collections.abc import Callable
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import Value
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.tape import snapshot
from frit._ops.autograd.unchecked import unchecked
from frit._ops.elementwise import cast, full
from frit._ops.operand import Operand
from frit._primitives.elementwise import POWERS
from frit._primitives.form import form_of
from frit.torch._arguments import require_tensor
from frit.torch._autocast import widened
from frit.torch._functions.arithmetic import operators, require_divisor
from frit.torch._functions.unary import require_kind, share_in_place
from frit.torch._promotion import Pointwise, inexact, pointwise_formula, result_type, together
from frit.torch._registry import operation
from frit.torch._scalars import fitting
from frit.torch._tensor import Tensor


def define(pointwise: Callable[..., Tensor], *names: str, inplace: bool = True, numbers: bool = False) -> None:
    """With `numbers`, `other` may be one."""

    @operation(*names, inplace=inplace)
    def definition(input: Tensor, other: Any) -> Tensor:
        return pointwise(input, other if numbers else require_tensor(other, names[0], "other"))


define(Pointwise("arctan2", floating=True, kinds="f"), "atan2", "arctan2")
define(Pointwise("copysign", floating=True, kinds="f"), "copysign", numbers=True)
for _name, _kinds in {"hypot": "f", "nextafter": "f", "gcd": "ui", "lcm": "ui"}.items():
    define(Pointwise(_name, kinds=_kinds), _name)
for _name in ("logaddexp", "logaddexp2"):
    define(Pointwise(_name, kinds="f"), _name, inplace=False)
for _name in ("and", "or", "xor"):
    _bitwise = Pointwise(f"bitwise_{_name}", kinds="bui")
    define(Pointwise(f"logical_{_name}", boolean=True), f"logical_{_name}")
    define(_bitwise, f"bitwise_{_name}", numbers=True)
    operators(_name, _bitwise)
for _name in ("left", "right"):
    _shift = Pointwise(f"{_name}_shift", kinds="ui")
    define(_shift, f"bitwise_{_name}_shift", numbers=True)
    operators(f"{_name[0]}shift", _shift)

_remainder, _fmod = Pointwise("remainder", kinds="uif"), Pointwise("fmod", kinds="uif")


@operation(inplace=True, numbers=True)
def remainder(input: Any, other: Any) -> Tensor:
    require_divisor(input, other)
    return _remainder(input, other)


@operation(inplace=True)
def fmod(input: Tensor, other: Any) -> Tensor:
    require_divisor(input, other)
    return _fmod(input, other)


_power = Pointwise("power", kinds="uifc")
_root = Pointwise("sqrt")
_CONSTANT_POWERS: dict[float, Any] = {exponent: Pointwise(primitive) for exponent, primitive in POWERS.items()}
_CONSTANT_POWERS[0.5] = lambda input: snapshot(_root(input))


@pointwise_formula
def _integer_power(base: Any, exponent: Operand, element: DType) -> Operand:
    """To a negative exponent, only 1 and -1 give other than 0."""
    power = base ** (exponent < 0).where(exponent & 1, exponent)
    return ((exponent < 0) & abs(exponent.filled(0) + base).differs(1)).where(0, power).to(element)


@operation("pow", inplace=True, numbers=True)
def power(input: Any, exponent: Any) -> Tensor:
    input, exponent = widened(input, exponent)
    if isinstance(exponent, int | float) and isinstance(input, Value) and input._form.dtype.kind == "f":
        known = _CONSTANT_POWERS.get(exponent)
        return _power(input, exponent) if known is None else known(input)
    input, exponent = together(input, exponent)
    element = result_type(input, exponent)
    if not isinstance(exponent, Value):
        if element.kind == "b":
            return input | (not exponent)
        if element.is_integer and exponent < 0:
            raise RuntimeError("Integers to negative integer powers are not allowed.")
    elif element.kind == "i":
        return _integer_power(input, cast(exponent, element), element)
    return _power(input, exponent)


@operation(inplace=True)
def square(input: Tensor) -> Tensor:
    return input.mul(input) if input._form.dtype.kind == "c" else power(input, 2)


@operation(inplace=True, numbers=True)
def float_power(input: Any, exponent: Any) -> Tensor:
    element = dtypes.complex128 if result_type(input, exponent).kind == "c" else dtypes.float64
    return power(*[cast(each, element) if isinstance(each, Value) else each for each in (input, exponent)])


@operation(inplace=True)
@unchecked
def ldexp(input: Tensor, other: Tensor) -> Tensor:
    element = inexact(result_type(input, require_tensor(other, "ldexp", "other")))
    return cast(input.mul(_power(2.0, cast(other, element.working))), element)


@operation(inplace=True)
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    if require_tensor(values, "heaviside", "values").dtype != input.dtype:
        raise RuntimeError("heaviside is not yet implemented for tensors with different dtypes.")
    return values.where(input.eq(0), input.gt(0))


operators("mod", remainder)
operators("pow", power)


@differentiable
@pointwise_formula
def _weighted_logarithm(x: Operand, y: Operand, logarithm: str, element: DType) -> Operand:
    return (x.equals(0) & y.equals(y)).where(0, x * (y * 1.0).call(logarithm)).to(element)


@_weighted_logarithm.gradient("x")
def _(gradient: Operand, x: Operand, y: Operand, logarithm: str) -> Operand:
    is_undefined = x.equals(0) & (y <= (0 if logarithm == "log" else -1))
    return is_undefined.where(0, _weighted_logarithm(gradient, y, logarithm, gradient.dtype))


@_weighted_logarithm.gradient("y")
def _(gradient: Operand, x: Operand, y: Operand, logarithm: str) -> Operand:
    return gradient * x / (y if logarithm == "log" else y + 1)


def weighted_logarithm(input: Any, other: Any, logarithm: str) -> Tensor:
    """`input * logarithm(other)`, and 0 where `input` is."""
    element, operands = inexact(result_type(input, other)), together(input, other)
    require_kind(f"x{logarithm}y", element, "f")
    form = form_of(next(each for each in operands if isinstance(each, Value))._form.device, element.working, ())
    x, y = (each if isinstance(each, Value) else full(Tensor, form, each) for each in operands)
    return _weighted_logarithm(x, y, logarithm, element)


@operation(inplace=True, numbers=True)
def xlogy(input: Any, other: Any) -> Tensor:
    return weighted_logarithm(input, other, "log")


@pointwise_formula
def _between(start: Operand, end: Operand, weight: Any) -> Operand:
    """Counted from the nearer end, so that weights of 0 and 1 are exact."""
    gap = end - start
    weight = weight if isinstance(weight, Operand) else gap.filled(0) + weight
    return (abs(weight) < 0.5).where(start + weight * gap, end - gap * (1 - weight)).to(start.dtype)


@operation(inplace=True)
def lerp(input: Tensor, end: Tensor, weight: Any) -> Tensor:
    input, end, weight = together(input, require_tensor(end, "lerp", "end"), weight)
    element = input._form.dtype
    require_kind("lerp", element, "fc")
    if end._form.dtype is not element or (isinstance(weight, Tensor) and weight.ndim and weight.dtype != input.dtype):
        raise RuntimeError(f"expected dtype {element} for `end` and `weight`")
    return _between(input, end, weight if isinstance(weight, Value) else weight * 1.0)


@pointwise_formula
def _add_combined(input: Operand, first: Operand, second: Operand, value: Any, divides: bool, element: DType) -> Any:
    return (input + (value * first / second if divides else value * first * second)).to(element)


def _combined(name: str, input: Tensor, first: Tensor, second: Tensor, value: Any) -> Tensor:
    operands = together(input, require_tensor(first, name, "tensor1"), require_tensor(second, name, "tensor2"))
    element = result_type(*operands)
    require_kind(name, element, "uifc")
    return _add_combined(*operands, fitting(value, element.working), name == "addcdiv", element)


@operation(inplace=True)
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Any = 1) -> Tensor:
    return _combined("addcmul", input, tensor1, tensor2, value)


@operation(inplace=True)
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Any = 1) -> Tensor:
    if result_type(tensor1, tensor2).kind not in "fc":
        raise RuntimeError("Integer division with addcdiv is no longer supported")
    return _combined("addcdiv", input, tensor1, tensor2, value)


share_in_place("gcd", "lcm", "ldexp", "square", "xlogy")
