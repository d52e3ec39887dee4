"""Writes reductions and scans of whole arrays."""

from collections.abc import Callable, Sequence
from math import prod

from frit._compiler import ir
from frit._compiler.cpu.scope import Scope, TileArray
from frit._compiler.cpu.syntax import SIMD, counted

# Writes a region on scalars with these names, and names what it yields.
Call = Callable[[ir.Region, Sequence[str]], list[str]]

_VECTOR = 16  # elements in the widest vector of float32
_MOST_TERMS = 8  # that one pass of a reduction joins, if its combining function is a single operation


class Fold:
    """Sees its operands as `rows` blocks, each of `extent` runs of `columns` elements."""

    def __init__(self, scope: Scope, op: ir.Op, call: Call) -> None:
        self._scope, self._writer, self._op, self._call = scope, scope.writer, op, call
        shape, axis = op.operands[0].shape, op.attribute
        self._rows, self._extent, self._columns = prod(shape[:axis]), shape[axis], prod(shape[axis + 1 :])
        self._sources = [scope.arrays[operand].name for operand in op.operands]
        self._results = [scope.array_for(result) for result in op.results]

    def write(self) -> None:
        op = self._op
        if op.name == "reduce":
            self._reduce()
        else:
            self._scan()
        undefined = self._scope.arrays[op.operands[0]].undefined
        across = {axis: bound for axis, bound in undefined.items() if axis != op.attribute}
        for result, name in zip(op.results, self._results):
            self._scope.settle(result, TileArray(name, across))

    def _read(self, arrays: Sequence[str], place: str) -> list[str]:
        return [self._writer.variable(v.type, f"{array}[{place}]") for v, array in zip(self._op.operands, arrays)]

    def _combine(self, left: list[str], right: list[str]) -> list[str]:
        return self._call(self._op.regions[0], [*left, *right])

    def _narrower(self, width: int) -> int:
        """How many elements are left after the next pass. One that has whole vectors to fill halves several times."""
        fewest = width // _MOST_TERMS if len(self._op.regions[0].ops) == 1 else width // 2
        return min(width // 2, max(fewest, _VECTOR, self._columns))

    def _reduce(self) -> None:
        """Halves the axis again and again: every pass is a vector loop, and a sum is pairwise."""
        width = self._extent * self._columns
        scratch = [self._scope.memory.take(operand.type, self._narrower(width)) for operand in self._op.operands]
        with self._writer.block(counted("row", 0, self._rows)):
            arrays, start = self._sources, f"row * {width} + "
            while width > self._columns:
                left = self._narrower(width)
                targets, place = (scratch, "e") if left > self._columns else (self._results, f"row * {left} + e")
                self._writer.line(SIMD)
                with self._writer.block(counted("e", 0, left)):
                    terms = [self._read(arrays, f"{start}e + {offset}") for offset in range(0, width, left)]
                    while half := len(terms) // 2:
                        terms = list(map(self._combine, terms[:half], terms[half:]))
                    for target, name in zip(targets, terms[0]):
                        self._writer.line(f"{target}[{place}] = {name};")
                arrays, start, width = scratch, "", left
        for name in scratch:
            self._scope.memory.release(name)

    def _scan(self) -> None:
        writer = self._writer
        with writer.block(counted("row", 0, self._rows)), writer.block(counted("column", 0, self._columns)):
            first = f"row * {self._extent * self._columns} + column"
            totals = self._read(self._sources, first)
            for result, total in zip(self._results, totals):
                writer.line(f"{result}[{first}] = {total};")
            with writer.block(counted("e", 1, self._extent)):
                place = f"{first} + e * {self._columns}"
                merged = self._combine(totals, self._read(self._sources, place))
                for result, name in zip(self._results, merged):
                    writer.line(f"{result}[{place}] = {name};")
                for result, total in zip(self._results, totals):
                    writer.line(f"{total} = {result}[{place}];")
