"""Writes the body of one loop nest: the statements for one element of each of its operations.

A mask such as `start + arange < extent` is a bound. The nest is split where each bound ends, so that no loop tests it.
Beyond a bound, loads are undefined and stores vanish, which leaves most of those loops empty.
"""

from collections.abc import Sequence
from typing import NamedTuple

from frit._compiler import c_math, c_syntax, ir
from frit._compiler.patterns import Pattern

Index = tuple[str, ...]  # a loop counter, or "0", for each axis


class TileArray(NamedTuple):
    name: str
    bounds: dict[int, ir.Value]  # for some axes, the mask beyond which its elements are undefined


def position(shape: ir.Shape, index: Index) -> str:
    terms, step = [], 1
    for extent, counter in zip(shape[::-1], index[::-1]):
        if extent > 1 and counter != "0":
            terms.append(counter if step == 1 else f"{counter} * {step}")
        step *= extent
    return " + ".join(terms[::-1]) or "0"


def bounded_axis(value: ir.Value, patterns: dict[ir.Value, Pattern]) -> int | None:
    if value.op is None or value.op.name != "lt" or value.size not in value.shape:
        return None
    axis = value.shape.index(value.size)
    counting, limit = (patterns[operand].runs[axis] for operand in value.op.operands)
    return axis if counting.contiguity == limit.constancy == value.size else None


def _shown_index(op: ir.Op, index: Index) -> Index:
    source, shape = op.operands[0].shape, op.result.shape
    if op.name == "permute":
        return tuple(index[op.attribute.index(axis)] for axis in range(len(index)))
    if op.name == "broadcast":
        return tuple(counter if extent > 1 else "0" for counter, extent in zip(index, source))
    counters = [counter for counter, extent in zip(index, shape) if extent > 1]
    if [extent for extent in source if extent > 1] == [extent for extent in shape if extent > 1]:
        return tuple(counters.pop(0) if extent > 1 else "0" for extent in source)
    flat, parts, step = position(shape, index), [], 1
    for extent in reversed(source):
        parts.append(f"(({flat}) / {step} % {extent})")
        step *= extent
    return tuple(parts[::-1])


class Context(NamedTuple):
    scalars: dict[ir.Value, str]
    arrays: dict[ir.Value, TileArray]
    patterns: dict[ir.Value, Pattern]
    recomputable: set[ir.Value]


class Body:
    """`sides` says, for a bound along a counter, whether this loop lies within it. An undefined element is None."""

    def __init__(
        self, writer: c_syntax.Writer, context: Context, sides: dict[tuple[ir.Value, str], bool], exact: bool = True
    ) -> None:
        self.writer, self.context, self.sides, self.exact = writer, context, sides, exact
        self.met: dict[str, ir.Value] = {}  # the first bound met along each counter
        self._known: dict[tuple[ir.Value, Index], str | None] = {}

    def element(self, value: ir.Value, index: Index) -> str | None:
        stack = [(value, index)]
        while stack:
            wanted = stack[-1]
            if wanted not in self._known:
                sources = self._sources(*wanted)
                waiting = [source for source in sources if source not in self._known]
                if waiting:
                    stack += waiting[::-1]
                    continue
                self._known[wanted] = self._make(*wanted, [self._known[source] for source in sources])
            stack.pop()
        return self._known[value, index]

    def _side(self, bound: ir.Value, counter: str) -> bool | None:
        self.met.setdefault(counter, bound)
        return self.sides.get((bound, counter))

    def _side_of_mask(self, value: ir.Value, index: Index) -> bool | None:
        axis = bounded_axis(value, self.context.patterns) if value in self.context.recomputable else None
        return None if axis is None else self._side(value, index[axis])

    def _sources(self, value: ir.Value, index: Index) -> list[tuple[ir.Value, Index]]:
        op = value.op
        if (
            op is None
            or value.size == 1
            or value in self.context.arrays
            or self._side_of_mask(value, index) is not None
        ):
            return []
        if op.name in ir.VIEWS:
            return [(op.operands[0], _shown_index(op, index))]
        if op.name in ("select", "load"):  # The mask comes first, since it may make the rest unnecessary.
            mask = (op.operands[op.name == "load"], index)
            if mask not in self._known:
                return [mask]
            if self._known[mask] == "false":
                return [mask, *((other, index) for other in op.operands[2:])]
            if self._known[mask] == "true" and op.name == "select":
                return [mask, (op.operands[1], index)]
        return [(operand, index) for operand in op.operands]

    def _make(self, value: ir.Value, index: Index, operands: Sequence[str | None]) -> str | None:
        if value.size == 1:
            return self.context.scalars[value]
        if (array := self.context.arrays.get(value)) is not None:
            if False in [self._side(bound, index[axis]) for axis, bound in array.bounds.items()]:
                return None
            return f"({c_syntax.from_memory(value.type, f'{array.name}[{position(value.shape, index)}]')})"
        if (side := self._side_of_mask(value, index)) is not None:
            return "true" if side else "false"
        op = value.op
        assert op is not None
        if op.name == "arange":
            return f"(({c_syntax.value_type(value.type)}){index[0]})"
        if op.name in ir.VIEWS or op.name == "copy":
            return operands[0]
        if op.name in ("select", "load") and len(operands) < len(op.operands):
            return operands[1] if len(operands) > 1 else None
        if op.name == "and" and "false" in operands:
            return "false"
        names = [name for name in operands if name is not None]
        return self.computed(op, names) if len(names) == len(operands) else None

    def computed(self, op: ir.Op, operands: list[str]) -> str:
        type = op.result.type
        if op.name == "and" and "true" in operands:
            return operands[operands[0] == "true"]
        if op.name == "load":
            pointer, mask, other = (*operands, "0")[:3]
            text = f"({c_syntax.from_memory(type, f'*{pointer}')})"
            return self.writer.variable(type, text if mask == "true" else f"{mask} ? {text} : {other}")
        text = c_syntax.expression(op, operands)
        if op.name in c_math.GUARDED:
            function, arguments = text.split("(", 1)
            if self.exact:
                text = f"{function}_any({arguments}"
            else:
                self.writer.line(f"ordinary &= {function}_ok({arguments};")
        elif op.name == "mul" and op.result.dtype.kind == "f":
            text = f"ROUNDED({text})"
        elif (
            op.name in ("div", "rem") and op.result.dtype.is_integer and op.result.dtype.itemsize <= 4 < op.result.size
        ):
            # No processor divides vectors of integers, but doubles hold these exactly.
            a, b = operands
            quotient = f"({c_syntax.value_type(type)})((double){a} / {b})"
            text = quotient if op.name == "div" else f"{a} - {quotient} * {b}"
        return self.writer.let(type, text)

    def store(self, op: ir.Op, index: Index) -> None:
        if op.name == "atomic":
            raise NotImplementedError("frit has no atomic operations on the CPU")
        mask = self.element(op.operands[1], index)
        if mask not in (None, "false"):
            pointer, value = (self.element(operand, index) for operand in op.operands[::2])
            if pointer is not None and value is not None:
                self.writer.line(f"{'' if mask == 'true' else f'if ({mask}) '}*{pointer} = {value};")
