"""Writes the statements for one element of a nest's operations, or for a scalar."""

import re
from collections.abc import Sequence

from frit import _dtypes as dtypes
from frit._compiler import c_math, c_syntax, ir
from frit._compiler.cpu.atomics import write_atomic
from frit._compiler.cpu.scope import Scope, TileArray

Index = tuple[str, ...]  # a loop counter, a number, or an expression of counters, for each axis
Element = tuple[ir.Value, Index]
Sides = dict[tuple[ir.Value, str], bool | None]  # for a bound along a counter: whether a loop lies within it or beyond

# Where each masked operation has its mask.
_MASKS = {"select": 0, "load": 1, "atomic": 1}
_TRUTHS = ("true", "false")


def counters(shape: ir.Shape) -> Index:
    return tuple(f"e{axis}" if extent > 1 else "0" for axis, extent in enumerate(shape))


def _counters_in(index: Index) -> frozenset[str]:
    return frozenset(re.findall(r"e\d+", " ".join(index)))


def position(shape: ir.Shape, index: Index) -> str:
    terms, step = [], 1
    for extent, counter in zip(shape[::-1], index[::-1]):
        if extent > 1 and counter != "0":
            terms.append(counter if step == 1 else f"{counter} * {step}")
        step *= extent
    return " + ".join(terms[::-1]) or "0"


def _shown_index(op: ir.Op, index: Index) -> Index:
    source, shape = op.operands[0].shape, op.result.shape
    if op.name == "permute":
        return tuple(index[op.attribute.index(axis)] for axis in range(len(index)))
    if op.name == "broadcast":
        return tuple(counter if extent > 1 else "0" for counter, extent in zip(index, source))
    long = [counter for counter, extent in zip(index, shape) if extent > 1]
    if [extent for extent in source if extent > 1] == [extent for extent in shape if extent > 1]:
        return tuple(long.pop(0) if extent > 1 else "0" for extent in source)
    flat, parts, step = position(shape, index), [], 1
    for extent in reversed(source):
        parts.append(f"(({flat}) / {step} % {extent})")
        step *= extent
    return tuple(parts[::-1])


class Body:
    """Gives the C text of elements, each written once. In a fused kernel an element may be undefined, which is None.

    Unless it is `exact`, a guarded function takes its fast form, and clears the variable `ordinary` if it cannot.
    """

    def __init__(self, scope: Scope, writer: c_syntax.Writer, sides: Sides | None = None, exact: bool = True) -> None:
        self._scope, self.writer, self._sides, self._exact = scope, writer, sides or {}, exact
        self.met: dict[tuple[ir.Value, str], None] = {}  # the bounds that it has met, in order, with their counters
        self.known: dict[Element, str | None] = {}
        self.varies: dict[Element, frozenset[str]] = {}  # the counters on which each known element depends
        self.has_effect = False

    def define(self, value: ir.Value, index: Index, text: str) -> None:
        self.known[value, index], self.varies[value, index] = text, _counters_in(index)

    def take_masks(self, other: "Body") -> None:
        """Takes the masks that another body, on the same sides, found to be constant, without what they came from."""
        for element, text in other.known.items():
            if text in _TRUTHS:
                self.known[element], self.varies[element] = text, frozenset()

    def element(self, value: ir.Value, index: Index) -> str | None:
        stack = [(value, index)]
        while stack:
            wanted = stack[-1]
            if wanted not in self.known:
                sources = self._sources(*wanted)
                if waiting := [source for source in sources if source not in self.known]:
                    stack += waiting[::-1]
                    continue
                text = self.known[wanted] = self._make(*wanted, [self.known[source] for source in sources])
                self.varies[wanted] = frozenset() if text in _TRUTHS else self._varying(*wanted, sources)
            stack.pop()
        return self.known[value, index]

    def first(self, value: ir.Value) -> str:
        """The first element of a tile that has no undefined ones."""
        text = self.element(value, ("0",) * len(value.shape))
        assert text is not None
        return text

    def _side(self, bound: ir.Value, counter: str) -> bool | None:
        self.met[bound, counter] = None
        return self._sides.get((bound, counter))

    def _side_of_mask(self, value: ir.Value, index: Index) -> bool | None:
        axis = self._scope.tiles.bounded_axis(value)
        return None if axis is None else self._side(value, index[axis])

    def _sources(self, value: ir.Value, index: Index) -> list[Element]:
        op = value.op
        if op is None or value.size == 1 or value in self._scope.arrays or self._side_of_mask(value, index) is not None:
            return []
        if op.name in ir.VIEWS:
            return [(op.operands[0], _shown_index(op, index))]
        if op.name in _MASKS:  # The mask comes first, since it may make the rest unnecessary.
            mask = (op.operands[_MASKS[op.name]], index)
            if mask not in self.known:
                return [mask]
            if self.known[mask] == "false":
                return [mask, *((other, index) for other in op.operands[2:] if op.name != "atomic")]
            if self.known[mask] == "true" and op.name == "select":
                return [mask, (op.operands[1], index)]
        return [(operand, index) for operand in op.operands]

    def _cell(self, value: ir.Value, array: TileArray, index: Index) -> Index:
        """Where an array is level, its last element stands for all."""
        level = [axis for axis, bound in array.level.items() if self._side(bound, index[axis]) is False]
        return tuple(str(value.shape[axis] - 1) if axis in level else counter for axis, counter in enumerate(index))

    def _varying(self, value: ir.Value, index: Index, sources: Sequence[Element]) -> frozenset[str]:
        if value in self._scope.arrays:
            return _counters_in(self._cell(value, self._scope.arrays[value], index))
        if value.op is not None and value.op.name in ("arange", "atomic"):
            return _counters_in(index)
        return frozenset().union(*(self.varies[source] for source in sources))

    def _make(self, value: ir.Value, index: Index, operands: Sequence[str | None]) -> str | None:
        if value.size == 1:
            return self._scope.scalars[value]
        if (array := self._scope.arrays.get(value)) is not None:
            if False in [self._side(bound, index[axis]) for axis, bound in array.undefined.items()]:
                return None
            cell = f"{array.name}[{position(value.shape, self._cell(value, array, index))}]"
            return f"({c_syntax.from_memory(value.type, cell)})"
        if (side := self._side_of_mask(value, index)) is not None:
            return "true" if side else "false"
        op = value.op
        assert op is not None
        if op.name == "arange":
            return f"(({c_syntax.value_type(value.type)}){index[0]})"
        if op.name in ir.VIEWS or op.name == "copy":
            return operands[0]
        if op.name in _MASKS and len(operands) < len(op.operands):
            # Users' kernels do compute with masked elements, and select among the results by other masks.
            nothing = None if self._scope.tiles.fused else f"(({c_syntax.value_type(value.type)})0)"
            return operands[1] if len(operands) > 1 else nothing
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
        if op.name == "atomic":
            self.has_effect = True
            return write_atomic(self.writer, op, operands)
        if op.name == "widen":
            return self.writer.let(type, f"frit_{op.attribute}_to_f32({operands[0]})")
        return self.writer.let(type, self._expression(op, operands))

    def _expression(self, op: ir.Op, operands: list[str]) -> str:
        text = c_syntax.expression(op, operands)
        if op.name in c_math.GUARDED:
            function, arguments = text.split("(", 1)
            if self._exact:
                return f"{function}_any({arguments}"
            self.writer.line(f"ordinary &= {function}_ok({arguments};")
        elif op.name == "mul" and op.result.dtype.kind == "f":
            return f"ROUNDED({text})"
        elif op.name == "cast" and op.operands[0].type is dtypes.bool_ and op.result.type is dtypes.uint8:
            return f"ROUNDED({text})"  # gcc 12 would fold a few of them as a vector's mask, in which true is 255.
        elif (
            op.name in ("div", "rem") and op.result.dtype.is_integer and op.result.dtype.itemsize <= 4 < op.result.size
        ):
            # No processor divides vectors of integers, but doubles hold these exactly.
            a, b = operands
            quotient = f"({c_syntax.value_type(op.result.type)})((double){a} / {b})"
            return quotient if op.name == "div" else f"{a} - {quotient} * {b}"
        return text

    def store(self, op: ir.Op, index: Index, elsewhere: str | None = None) -> None:
        mask = self.element(op.operands[1], index)
        if mask not in (None, "false"):
            pointer, value = elsewhere or self.element(op.operands[0], index), self.element(op.operands[2], index)
            if pointer is not None and value is not None:
                self.write(f"{'' if mask == 'true' else f'if ({mask}) '}*{pointer} = {value};")

    def write(self, statement: str) -> None:
        self.has_effect = True
        self.writer.line(statement)
