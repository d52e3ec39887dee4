"""Addition, subtraction, multiplication and division, and their operators."""

from collections.abc import Callable
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import Value
from frit._ops.autograd.tape import snapshot
from frit._ops.operand import Operand
from frit.torch._promotion import (
    NUMBERS,
    Pointwise,
    can_cast,
    element_of_number,
    pointwise_formula,
    result_type,
    together,
)
from frit.torch._registry import in_place, method, operation
from frit.torch._tensor import Tensor

_OPERANDS = (Tensor, numpy.ndarray, *NUMBERS)
_add, _subtract, _multiply = Pointwise("add"), Pointwise("subtract"), Pointwise("multiply")
_divide, _floor_divide = Pointwise("divide", floating=True), Pointwise("floor_divide", kinds="uif")


def operators(name: str, function: Callable[[Any, Any], Any], inplace: bool = True, reflected: bool = True) -> None:
    """Defines `__name__`, `__rname__` and `__iname__` on Tensor."""

    def forward(self: Tensor, other: Any) -> Any:
        return function(self, other) if isinstance(other, _OPERANDS) else NotImplemented

    def backward(self: Tensor, other: Any) -> Any:
        return function(other, self) if isinstance(other, _OPERANDS) else NotImplemented

    method(f"__{name}__")(forward)
    if reflected:
        method(f"__r{name}__")(backward)
    if inplace:
        method(f"__i{name}__")(in_place(lambda self, other: function(self, other), f"__i{name}__"))


@pointwise_formula
def _add_scaled(input: Any, other: Operand, alpha: Any, element: DType) -> Operand:
    other = other.to(element)
    return (input + (other.to(dtypes.int64) if element.is_integer else other) * alpha).to(element)


@operation(inplace=True, numbers=True)
def add(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    if type(alpha) is int and alpha == 1:
        return _add(input, other)
    input, other = together(input, other)
    element, alpha = result_type(input, other), alpha.item() if hasattr(alpha, "item") else alpha
    if element.kind != "b" and not can_cast(element_of_number(alpha), element):
        raise RuntimeError(f"For {element} tensors, argument alpha must not be a {type(alpha).__name__}")
    if not isinstance(other, Value):
        return _add(input, other * alpha if element.kind != "b" else other and alpha)
    return _add_scaled(input, other, float(alpha) if element.kind == "f" else alpha, element)


@operation("sub", "subtract", inplace=True, numbers=True)
def sub(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    for each in (input, other):
        if each._form.dtype.kind == "b" if isinstance(each, Value) else isinstance(each, bool):
            raise RuntimeError("Subtraction, the `-` operator, with a bool tensor is not supported. Use `^` or `~`")
    return _subtract(input, other) if type(alpha) is int and alpha == 1 else add(input, other, alpha=-alpha)


@operation(out=False)
def rsub(input: Tensor, other: Any, *, alpha: Any = 1) -> Tensor:
    return sub(other, input, alpha=alpha)


@operation("mul", "multiply", inplace=True, numbers=True)
def mul(input: Any, other: Any) -> Tensor:
    return _multiply(input, other)


@operation(inplace=True, numbers=True)
def true_divide(input: Any, other: Any) -> Tensor:
    return _divide(input, other)


def require_divisor(input: Any, other: Any) -> None:
    """Only a divisor that is at hand is checked: a tensor's zero gives 0, as it gives no error on a GPU in PyTorch."""
    if not isinstance(other, Value) and other == 0 and result_type(input, other).kind not in "fc":
        raise RuntimeError("ZeroDivisionError")


@operation(inplace=True, numbers=True)
def floor_divide(input: Any, other: Any) -> Tensor:
    require_divisor(input, other)
    return _floor_divide(input, other)


@pointwise_formula
def _truncated_quotient(input: Any, other: Any, element: DType) -> Operand:
    if element.kind == "f":
        return (input / other).call("trunc").to(element)
    floor = input // other
    return (floor + ((floor < 0) & (input % other).differs(0))).to(element)


@operation("div", "divide", inplace=True, numbers=True)
def div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is None:
        return _divide(input, other)
    if rounding_mode == "floor":
        return floor_divide(input, other)
    if rounding_mode != "trunc":
        raise RuntimeError(f"div expected rounding_mode to be one of None, 'trunc', or 'floor'; got {rounding_mode!r}")
    require_divisor(input, other)
    input, other = together(input, other)
    element = result_type(input, other)
    if element.kind in "bc":
        raise RuntimeError(f"division with rounding is not implemented for {element} tensors")
    return _truncated_quotient(input, other, element)


@method("__rtruediv__")
def _divided_into(self: Tensor, other: Any) -> Any:
    return _divide(other, snapshot(self)) if isinstance(other, _OPERANDS) else NotImplemented


operators("add", _add)
operators("sub", sub)
operators("mul", _multiply)
operators("truediv", _divide, reflected=False)
operators("floordiv", floor_divide)
