"""The primitives that fold many elements into one: reductions, arg-reductions and scans.

A kernel holds a fold's state as a list of tiles. `element` makes the state of one element, `follow` adds a later
element to a state, and `merge` joins two states.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy

from frit._compiler.builder import Builder, Tile
from frit._dtypes import DType, uint8
from frit._primitives import formulas
from frit._primitives.elementwise import UFUNCS, converted
from frit._primitives.node import Array, Operation, Primitive
from frit._primitives.number import Number, convert, joined, literal, parts

State = Sequence[Tile]
_LOG_SUMS = ("logaddexp", "logaddexp2")


class Fold(Primitive):
    """Folds with the ufunc of the same name, in the working type of its result."""

    counts_positions = False  # whether its state ends with a position along the folded axes

    def __init__(self, ufunc: str) -> None:
        self.ufunc = UFUNCS[ufunc]
        self.name = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}.get(ufunc, ufunc)

    def identity(self, dtype: DType) -> Any:
        name = self.ufunc.name
        if name in ("fmax", "fmin") and dtype.kind in "fc":
            return float("nan")
        if name in ("maximum", "fmax", "minimum", "fmin"):
            limit = dtype.real.limits[name in ("minimum", "fmin")]
            return complex(limit, limit) if dtype.kind == "c" else limit
        if name == "bitwise_and":
            return -1 if dtype.kind == "i" else dtype.limits[1]
        return float("-inf") if name in _LOG_SUMS else int(name == "multiply")

    def accumulator(self, source: DType, result: DType) -> DType:
        return result.working

    def start(self, builder: Builder, accumulator: DType, index: DType) -> State:
        return parts(literal(builder, self.identity(accumulator), accumulator))

    def element(self, number: Number, accumulator: DType) -> State:
        return parts(convert(number, accumulator))

    def merge(self, left: State, right: State) -> State:
        return parts(self.ufunc.combine(joined(left), joined(right)))

    def follow(self, state: State, later: State) -> State:
        return self.merge(state, later)

    def finish(self, state: State, result: DType) -> Number:
        return convert(joined(state), result)


class Reduction(Fold):
    """Folds the operand's last `parameter` axes, none of which is empty."""

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        dtype = op.result.dtype
        source = converted(operands[0], dtype.working) if op.form(0).dtype.is_half else operands[0]
        axes = tuple(range(-op.parameter, 0))
        out[...] = self.ufunc.function.reduce(source, axes, dtype.working.numpy)  # type: ignore[attr-defined]


class ArgReduction(Reduction):
    """The first position of the extreme, or of a NaN, counting through the folded axes in C order."""

    cost = 3
    counts_positions = True

    def __init__(self, ufunc: str) -> None:
        super().__init__(ufunc)
        self.name = f"arg{self.name}"

    def accumulator(self, source: DType, result: DType) -> DType:
        # Over a chain of choices among booleans, gcc's range analysis takes exponential time.
        return uint8 if source.kind == "b" else source.working

    def start(self, builder: Builder, accumulator: DType, index: DType) -> State:
        return [*super().start(builder, accumulator, index), builder.constant(0, index)]

    def _beats(self, a: Tile, b: Tile) -> Tile:
        return ~(a <= b if self.name == "argmax" else a >= b) & ~formulas.isnan(b)

    def follow(self, state: State, later: State) -> State:
        wins = self._beats(later[0], state[0])
        return [wins.where(new, old) for old, new in zip(state, later)]

    def merge(self, left: State, right: State) -> State:
        wins = self._beats(right[0], left[0]) | (~self._beats(left[0], right[0]) & (right[1] < left[1]))
        return [wins.where(new, old) for old, new in zip(left, right)]

    def finish(self, state: State, result: DType) -> Number:
        return state[1].to(result)

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        source = converted(operands[0], op.form(0).dtype.working)
        rows = source.reshape(*out.shape, prod(source.shape[out.ndim :]))
        out[...] = getattr(numpy, self.name)(rows, axis=-1)


class Scan(Fold):
    """The running fold along axis `parameter`."""

    cost = 4

    def __init__(self, ufunc: str) -> None:
        super().__init__(ufunc)
        self.name = f"cum{self.name}"

    def identity(self, dtype: DType) -> Any:
        if self.ufunc.name == "add" and dtype.kind in "fc":
            return complex(-0.0, -0.0) if dtype.kind == "c" else -0.0  # Adding it keeps the sign of a zero.
        return super().identity(dtype)

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        source = converted(operands[0], op.result.dtype.working)
        out[...] = self.ufunc.function.accumulate(source, op.parameter, source.dtype)  # type: ignore[attr-defined]


_FOLDING = ("add", "multiply", "maximum", "minimum", "fmax", "fmin", "bitwise_and", "bitwise_or", "bitwise_xor")
# By the name of the ufunc that they fold with. 0 is the identity of hypot and gcd only for what is not negative.
REDUCTIONS = {name: Reduction(name) for name in (*_FOLDING, *_LOG_SUMS, "hypot", "gcd")}
SCANS = {name: Scan(name) for name in (*_FOLDING, *_LOG_SUMS)}
ARG_REDUCTIONS = {name: ArgReduction(name) for name in ("maximum", "minimum")}
