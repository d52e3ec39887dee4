"""The primitives that compute each element of their result from the same element of each operand."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy

from frit._compiler.builder import Tile
from frit._dtypes import DType
from frit._primitives import formulas
from frit._primitives.node import Array, Operation, Primitive
from frit._primitives.number import Complex, Number, convert, select, truth


def converted(operand: Any, dtype: DType) -> Any:
    """NumPy's `convert`."""
    if operand.dtype == dtype.numpy:
        return operand
    return (operand if dtype.kind in "cb" or operand.dtype.kind != "c" else operand.real).astype(dtype.numpy)


class Elementwise(Primitive):
    """Its operation's parameter is the dtype that each operand is converted to first, as in a NumPy loop."""

    def __init__(
        self, name: str, formula: Callable[..., Any], function: Callable[..., Any], cost: int, widens: bool = True
    ) -> None:
        self.name, self.formula, self.function, self.cost = name, formula, function, cost
        self.widens = widens  # whether half types are worked in float32

    def combine(self, *numbers: Number) -> Number:
        """The formula, on numbers that already have their working type."""
        if isinstance(numbers[0], Complex):
            from frit._primitives.complex_formulas import FORMULAS

            return FORMULAS[self.name](*numbers)
        return self.formula(*numbers)

    def lower(self, loop: Sequence[DType], result: DType, operands: Sequence[Number]) -> Number:
        numbers = [convert(operand, dtype) for operand, dtype in zip(operands, loop)]
        if self.widens:
            numbers = [convert(number, dtype.working) for number, dtype in zip(numbers, loop)]
        return convert(self.combine(*numbers), result)

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        for position, dtype in enumerate(op.parameter):
            operand = operands[position]
            if operand.dtype is not dtype.numpy or dtype.itemsize == 2:
                operands[position] = converted(converted(operand, dtype), dtype.working if self.widens else dtype)
        self.function(*operands, out=out, casting="unsafe")


class Generic(Elementwise):
    """One whose formula serves real and complex numbers alike."""

    def combine(self, *numbers: Number) -> Number:
        return self.formula(*numbers)


def _copy(source: Any, out: Array, casting: Any) -> None:
    numpy.copyto(out, source, casting)


def _where(condition: Any, yes: Any, no: Any, out: Array, casting: Any) -> None:
    numpy.copyto(out, numpy.where(condition, yes, no), casting)


def _index_offset(index: Any, extent: Any, stride: Any, out: Array, casting: Any) -> None:
    if index.min() < 0:
        index = numpy.where(index < 0, index + extent, index)
    numpy.multiply(index, stride, out=out, casting=casting)


COPY = Generic("copy", lambda a: a, _copy, 0, widens=False)
WHERE = Generic("where", select, _where, 1, widens=False)
# (index, extent, stride): how far away the element at a possibly negative index lies.
INDEX_OFFSET = Elementwise("index_offset", lambda i, n, step: (i < 0).where(i + n, i) * step, _index_offset, 3)

_CHEAP: dict[str, Callable[..., Tile]] = {
    "add": formulas.add,
    "subtract": operator.sub,
    "multiply": formulas.multiply,
    "square": lambda a: formulas.multiply(a, a),
    "negative": operator.neg,
    "positive": lambda a: a,
    "conjugate": lambda a: a,
    "deg2rad": lambda a: a * (a.like(math.pi) / 180),
    "rad2deg": lambda a: a * (180 / a.like(math.pi)),
    "equal": formulas.comparison(Tile.eq),
    "not_equal": formulas.comparison(Tile.ne),
    "less": formulas.comparison(operator.lt),
    "less_equal": formulas.comparison(operator.le),
    "greater": formulas.comparison(operator.gt),
    "greater_equal": formulas.comparison(operator.ge),
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "invert": operator.invert,
    **{name: formulas.instruction(name) for name in ("fabs", "copysign")},
    **{name: formulas.rounding(name) for name in ("floor", "ceil", "trunc", "rint")},
    **{
        name: getattr(formulas, name)
        for name in (
            *("absolute", "sign", "isnan", "isinf", "isfinite", "signbit", "heaviside"),
            *("maximum", "minimum", "fmax", "fmin", "left_shift", "right_shift"),
        )
    },
}
_DIVISIONS: dict[str, Callable[..., Tile]] = {
    "divide": operator.truediv,
    "sqrt": formulas.instruction("sqrt"),
    "reciprocal": formulas.reciprocal,
}
_COSTLY: dict[str, Callable[..., Tile]] = {
    **{
        name: formulas.instruction(name.replace("arc", "a"))
        for name in (
            *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "hypot"),
            *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "arctan2"),
            *("sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh"),
        )
    },
    **{
        name: getattr(formulas, name)
        for name in ("power", "floor_divide", "remainder", "fmod", "gcd", "lcm", "logaddexp", "logaddexp2")
    },
}
_LOGICAL: dict[str, Callable[..., Tile]] = {
    "logical_and": lambda a, b: truth(a) & truth(b),
    "logical_or": lambda a, b: truth(a) | truth(b),
    "logical_xor": lambda a, b: truth(a) ^ truth(b),
    "logical_not": lambda a: ~truth(a),
}

# By the name of the NumPy ufunc that each one is.
UFUNCS: dict[str, Elementwise] = {
    **{
        name: Elementwise(name, formula, getattr(numpy, name), cost)
        for table, cost in ((_CHEAP, 1), (_DIVISIONS, 8), (_COSTLY, 20))
        for name, formula in table.items()
    },
    **{name: Generic(name, formula, getattr(numpy, name), 1) for name, formula in _LOGICAL.items()},
    "nextafter": Elementwise("nextafter", formulas.nextafter, numpy.nextafter, 8, widens=False),
}


def _constant_power(exponent: float) -> Elementwise:
    def function(base: Any, out: Array, casting: Any) -> None:
        numpy.power(base, exponent, out=out, casting=casting)

    return Elementwise("power", formulas.CONSTANT_POWERS[exponent], function, 2 if exponent in (2, 3, 4) else 12)


# A real base to a common exponent. Integers take the whole, positive ones only.
POWERS = {exponent: _constant_power(exponent) for exponent in formulas.CONSTANT_POWERS}
