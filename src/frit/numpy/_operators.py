"""Python's operators on a door's arrays."""

import operator
from collections.abc import Iterator
from typing import Any

from frit._ops.autograd.tape import tape
from frit._ops.update import overwrite
from frit.numpy._door import NUMBERS, Door, overrides
from frit.numpy._elementwise import elementwise
from frit.numpy._functions.products import matmul
from frit.numpy._registry import Function, Native, published
from frit.numpy._tracking import stands_for_scalar

_UNARY = {"neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert"}
_COMPARISONS = {
    "eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal",
}  # fmt: skip
_ARITHMETIC = {
    "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "floordiv": "floor_divide",
    "mod": "remainder", "pow": "power", "lshift": "left_shift", "rshift": "right_shift",
    "and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor",
}  # fmt: skip


def _general(door: Door, symbol: str, function: Function) -> Function:
    """An operator for any operands. Where they are foreign, NumPy's own operator decides who serves it."""
    real = divmod if symbol == "divmod" else getattr(operator, f"__{symbol}__")
    call = published(door, f"ndarray.__{symbol}__", real, Native(function))

    def defers(operand: Any) -> bool:
        kind = type(operand)
        if kind is door.cls or kind in NUMBERS:
            return False
        if getattr(kind, "__array_ufunc__", True) is None:
            return True
        if door.is_numpy:
            return False
        return overrides(kind, "__array_ufunc__") or not (
            hasattr(kind, "__array__") or isinstance(operand, int | float)
        )

    return lambda *operands: NotImplemented if any(map(defers, operands)) else call(*operands)


def _operator(door: Door, symbol: str, name: str) -> Function:
    return elementwise(door, name).shortcut(_general(door, symbol, elementwise(door, name).call))


def _reflected(function: Function) -> Function:
    return lambda self, other: function(other, self)


def _with_common_powers(door: Door, general: Function, forms: dict[str, Function]) -> Function:
    """As in NumPy, three exponents are other ufuncs."""

    def power(a: Any, b: Any) -> Any:
        if type(a) is door.cls and type(b) in (int, float):
            if type(b) is int and b == 2:
                return forms["square"](a)
            if b == (-1 if type(b) is int else 0.5) and a._form.dtype.kind in "fc":
                return forms["reciprocal" if b < 0 else "sqrt"](a)
        return general(a, b)

    return power


def _in_place(door: Door, symbol: str, name: str) -> Function:
    function = elementwise(door, name)
    general = _general(door, f"i{symbol}", lambda door, a, b: function.call(door, a, b, out=a))
    quick = function.shortcut(lambda a, b: None, keeps_lazy=True)

    def update(self: Any, other: Any) -> Any:
        if tape.in_use and stands_for_scalar(self):
            return NotImplemented
        result = quick(self, other)
        if result is None or result._form.dtype is not self._form.dtype or result._form.shape != self._form.shape:
            del result
            return general(self, other)
        overwrite(self, result)
        return self

    return update


def _power_in_place(door: Door) -> Function:
    general = _in_place(door, "pow", "power")

    def into_itself(name: str) -> Function:
        function = elementwise(door, name)
        call = published(door, name, function.real, Native(function.call))
        return lambda a: call(a) if stands_for_scalar(a) else call(a, out=a)

    return _with_common_powers(door, general, {name: into_itself(name) for name in ("square", "sqrt", "reciprocal")})


def operators(door: Door) -> Iterator[tuple[str, Function]]:
    """Each special method, by its name."""
    for symbol, name in (_UNARY | _COMPARISONS).items():
        yield f"__{symbol}__", _operator(door, symbol, name)
    binary = {symbol: _operator(door, symbol, name) for symbol, name in _ARITHMETIC.items()}
    in_place = {symbol: _in_place(door, symbol, name) for symbol, name in _ARITHMETIC.items()}
    powers = {}
    for name in ("square", "sqrt", "reciprocal"):
        function = elementwise(door, name)
        powers[name] = function.shortcut(published(door, name, function.real, Native(function.call)))
    binary["pow"], in_place["pow"] = _with_common_powers(door, binary["pow"], powers), _power_in_place(door)
    binary["divmod"] = _general(door, "divmod", elementwise(door, "divmod").call)
    binary["matmul"] = _general(door, "matmul", matmul)
    in_place["matmul"] = _general(door, "imatmul", lambda door, a, b: matmul(door, a, b, a))
    for symbol, method in binary.items():
        yield f"__{symbol}__", method
        yield f"__r{symbol}__", _reflected(method)
    for symbol, method in in_place.items():
        yield f"__i{symbol}__", method
