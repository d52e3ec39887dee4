"""The windows of signal processing, and the two special functions that NumPy has for them."""

from collections.abc import Callable
from math import ceil, pi
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._ops.operand import Operand, as_class, operand
from frit._primitives.bessel import I0
from frit.numpy._arguments import inexact
from frit.numpy._door import Door
from frit.numpy._functions.creation import ones
from frit.numpy._functions.ranges import counting
from frit.numpy._left_to_numpy import when_small
from frit.numpy._registry import Function, native


def _window(door: Door, length: Any, formula: Callable[[Operand], Operand]) -> Any:
    """The formula takes each point's place, from -1 to 1."""
    length = float(length)
    if length <= 1:
        return ones(door, int(length == 1))
    points = operand(counting(door, ceil(length - 0.5))).to(dtypes.float64)
    return as_class(door.cls, formula((points * 2 + (1 - length)) / (length - 1)))


def _fixed(formula: Callable[[Operand], Operand]) -> Function:
    return lambda door, M: _window(door, M, formula)


_FORMULAS: dict[str, Callable[[Operand], Operand]] = {
    "bartlett": lambda x: 1 - abs(x),
    "blackman": lambda x: 0.42 + 0.5 * (pi * x).call("cos") + 0.08 * (2 * pi * x).call("cos"),
    "hamming": lambda x: 0.54 + 0.46 * (pi * x).call("cos"),
    "hanning": lambda x: 0.5 + 0.5 * (pi * x).call("cos"),
}
for _name, _formula in _FORMULAS.items():
    native(_name, always=True, left_to_numpy=when_small)(_fixed(_formula))


@native(always=True, left_to_numpy=when_small)
def kaiser(door: Door, M: Any, beta: Any) -> Any:
    height = operand(door.convert(beta)).to(dtypes.float64)
    peak = float(numpy.i0(float(beta))) if isinstance(beta, int | float) else height.call(I0)
    return _window(door, M, lambda x: (height * (1 - x * x).call("sqrt")).call(I0) / peak)


@native(left_to_numpy=when_small)
def i0(door: Door, x: Any) -> Any:
    x = door.convert(x)
    if x._form.dtype.kind == "c":
        raise TypeError("i0 not supported for complex values")
    return as_class(door.cls, operand(x).to(inexact(x)).call(I0).to(inexact(x)))


@native(left_to_numpy=when_small)
def sinc(door: Door, x: Any) -> Any:
    x = door.convert(x)
    angle = operand(x).to(inexact(x)) * pi
    safe = angle.equals(0).where(1, angle)
    return door.result(as_class(door.cls, angle.equals(0).where(1, safe.call("sin") / safe).to(inexact(x))))
