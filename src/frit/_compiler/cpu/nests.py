"""Cuts a stage's loop nest into parts and versions, so that the loops that matter test no mask and gather nothing.

A mask such as `start + arange < extent` is a bound, and a nest is split where each bound ends. Beyond a bound stores
vanish, and loads are constant or undefined, which leaves those parts little to do. Where rows go in strips, the strip
in which the bound ends is a third part, with masks. The short rows of a user's kernel are not split: they have one
version for a tile that lies within all its bounds, and another with masks.
"""

from contextlib import ExitStack
from itertools import product

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.cpu.body import Body
from frit._compiler.cpu.loops import STRIP, Loops, Part, Span
from frit._compiler.cpu.scope import Scope, TileArray
from frit._compiler.cpu.stages import Stage
from frit._compiler.cpu.syntax import SIMD, counted


class Nest:
    def __init__(self, scope: Scope, stage: Stage, arrays: dict[ir.Value, str]) -> None:
        """`arrays` has one for each result that is to be stored."""
        self._scope, self._writer, self._stage = scope, scope.writer, stage
        self._loops = loops = Loops(scope, stage, arrays)
        self._contiguous: list[ir.Value] = []
        self._columns: dict[ir.Value, ir.Value] = {}  # for the pointers whose rows may turn out to be contiguous
        tiles, axis = scope.tiles, loops.index.index(loops.inner)
        for pointers in dict.fromkeys(op.operands[0] for op in stage.ops if op.name in ("load", "store")):
            # A fused kernel's addresses are already in a form that the C compiler follows.
            if tiles.fused or (tiles.is_stored(pointers) and pointers not in scope.arrays):
                continue
            if tiles.is_contiguous(pointers, axis):
                self._contiguous.append(pointers)
            elif (columns := tiles.columns(pointers, axis)) is not None:
                self._columns[pointers] = columns

    def write(self) -> None:
        loops = self._loops
        arrays = {value: TileArray(name, {}, {}) for value, name in loops.outputs.items()}
        with loops.around_parts():
            masked = loops.part({}, {})
            bounds = [(bound, counter) for bound, counter in masked.trial.met if counter in loops.extents]
            if self._scope.tiles.fused or loops.in_strips:
                self._write_split(bounds, arrays)
            elif bounds and self._stage.has("load", "store"):
                is_whole = " && ".join(f"{self._limit(bound)} == {bound.size}" for bound, _ in bounds)
                self._write_part(masked, (is_whole, loops.part({}, dict.fromkeys(bounds, True))))
            else:
                self._write_part(masked)
        self._scope.arrays.update(arrays)

    def _limit(self, bound: ir.Value) -> str:
        """How many elements of a tile lie within the bound."""
        assert bound.op is not None
        first, limit = map(Body(self._scope, self._writer).first, bound.op.operands)
        # Unsigned, since the distance between two 64-bit numbers may not fit in one.
        distance = self._writer.let(dtypes.uint64, f"(unsigned long long){limit} - {first}")
        within = f"{distance} < {bound.size} ? {distance} + {int(bound.op.name == 'le')} : {bound.size}"
        return self._writer.let(self._loops.counter_type, f"{limit} < {first} ? 0 : {within}")

    def _spans(self, counter: str, bound: ir.Value) -> list[Span]:
        limit, extent = self._limit(bound), str(self._loops.extents[counter])
        if counter != self._loops.inner or not self._loops.in_strips:
            return [Span("0", limit, True), Span(limit, extent, False)]
        below, above = (self._writer.let(dtypes.int32, f"({limit} + {up}) & -{STRIP}") for up in (0, STRIP - 1))
        return [Span("0", below, True), Span(below, above), Span(above, extent, False)]

    def _write_split(self, met: list[tuple[ir.Value, str]], arrays: dict[ir.Value, TileArray]) -> None:
        """Splits each axis at the first bound met along it, and notes in `arrays` what lies beyond that."""
        bounds: dict[str, ir.Value] = {}
        for bound, counter in met:
            bounds.setdefault(counter, bound)
        parts, index = [], self._loops.index
        for choice in product(*(self._spans(counter, bound) for counter, bound in bounds.items())):
            spans = dict(zip(bounds, choice))
            parts.append(self._loops.part(spans, {(bounds[c], c): span.within for c, span in spans.items()}))
            if parts[-1].trial.has_effect:
                self._write_part(parts[-1])
        for (counter, bound), (value, array) in product(bounds.items(), arrays.items()):
            beyond = [part.trial for part in parts if part.spans[counter].within is False]
            if all(trial.known[value, index] is None for trial in beyond):
                array.undefined[index.index(counter)] = bound
            elif all(counter not in trial.varies[value, index] for trial in beyond):
                array.level[index.index(counter)] = bound

    def _write_part(self, part: Part, shortcut: tuple[str, Part] | None = None) -> None:
        """`shortcut` has a condition, and a quicker part that does the same when it holds."""
        writer, loops = self._writer, self._loops
        doubtful = [pointers for pointers in self._columns if (pointers, loops.index) in part.trial.known]
        with ExitStack() as blocks:
            if doubtful:
                with writer.block(f"if (!{self._count_up([self._columns[pointers] for pointers in doubtful])})"):
                    loops.write(part, self._contiguous)
                blocks.enter_context(writer.block("else"))
            if shortcut:
                with writer.block(f"if ({shortcut[0]})"):
                    loops.write(shortcut[1], self._contiguous + doubtful)
                blocks.enter_context(writer.block("else"))
            loops.write(part, self._contiguous + doubtful)

    def _count_up(self, vectors: list[ir.Value]) -> str:
        """A variable that says whether each of them goes up in steps of one."""
        writer, counter = self._writer, self._loops.inner
        result = writer.variable(dtypes.int32, "1")
        writer.line(f"{SIMD} reduction(&:{result})")
        with writer.block(counted(counter, 0, vectors[0].size, self._loops.counter_type)):
            body = Body(self._scope, writer)
            for vector in vectors:
                this = body.element(vector, tuple(counter if extent > 1 else "0" for extent in vector.shape))
                writer.line(f"{result} &= {this} == {body.first(vector)} + {counter};")
        return result
