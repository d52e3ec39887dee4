"""Writes the loops of one part of a nest, the innermost of which the C compiler vectorises.

In a user's kernel every inner loop has a fixed length, which compiles sooner and leaves no scalar remainder. Long rows
therefore go in strips.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from frit import _dtypes as dtypes
from frit._compiler import c_syntax, ir
from frit._compiler.cpu.body import Body, Sides, counters, position
from frit._compiler.cpu.detour import Detour
from frit._compiler.cpu.prefetch import Prefetch, prefetches_for
from frit._compiler.cpu.scope import Scope, TileArray
from frit._compiler.cpu.stages import Stage
from frit._compiler.cpu.syntax import KEEP_TURNS, SIMD, counted
from frit._compiler.cpu.tiles import SHORT_ROW, is_float

STRIP = 32
# Under OpenMP's pragma, clang would unroll so short a loop before it came to vectorise it.
_STRIP_PRAGMA = "#ifdef __clang__\n#pragma clang loop vectorize(assume_safety) unroll(disable)\n#else\n{}\n#endif"


class Span(NamedTuple):
    """A stretch of one axis."""

    start: str
    stop: str
    within: bool | None = None  # which side of the bound it lies on, if only on one


class Part(NamedTuple):
    spans: dict[str, Span]  # by counter
    sides: Sides
    trial: Body  # what came of writing the part once, only to see


class Loops:
    def __init__(self, scope: Scope, stage: Stage, arrays: dict[ir.Value, str]) -> None:
        """`arrays` has one for each result that is to be stored."""
        assert stage.shape is not None
        self._scope, self._writer, self._stage = scope, scope.writer, stage
        self.index = counters(stage.shape)
        self.extents = {counter: extent for counter, extent in zip(self.index, stage.shape) if extent > 1}
        self.inner = list(self.extents)[-1]
        self.in_strips = not scope.tiles.fused and not stage.serial and self.extents[self.inner] > SHORT_ROW
        self.counter_type = dtypes.int64 if scope.tiles.fused else dtypes.int32  # as wide as the kernel's own indices
        self._lanes = {op: arrays[op.result] for op in stage.ops if op.name == "accumulate"}
        self.outputs = {value: name for value, name in arrays.items() if value.op not in self._lanes}
        self._detour: Detour | None = None
        self._prefetches: list[Prefetch] = []

    @contextmanager
    def around_parts(self) -> Iterator[None]:
        """Writes what comes before the first part and after the last."""
        for op, name in self._lanes.items():
            with self._writer.block(counted("lane", 0, op.result.size)):
                self._writer.line(f"{name}[lane] = {c_syntax.literal(op.attribute.identity, op.result.dtype)};")
            self._scope.arrays[op.result] = TileArray(name)
        loads, stores = ([op for op in self._stage.ops if op.name == name] for name in ("load", "store"))
        if loads and stores and not self._scope.tiles.fused:
            self._detour = Detour(self._scope, stores[0], loads)
        if self.in_strips:
            self._prefetches = prefetches_for(self._scope, loads + stores)
        yield
        if self._detour:
            self._detour.finish()

    def part(self, spans: dict[str, Span], sides: Sides) -> Part:
        """It covers the whole of each axis that has no span."""
        trial = Body(self._scope, c_syntax.Writer(), sides)
        self._statements(trial, self._stage.ops)
        return Part({counter: Span("0", str(extent)) for counter, extent in self.extents.items()} | spans, sides, trial)

    def write(self, part: Part, contiguous: Sequence[ir.Value]) -> None:
        """`contiguous` has tiles of pointers that are known to count up along the inner axis."""
        if not self._stage.guarded:
            self._loops(part, contiguous, exact=True)
            return
        with self._writer.block(""):
            self._writer.line("int ordinary = 1;")
            self._loops(part, contiguous, exact=False)
            with self._writer.block("if (!ordinary)"):
                self._loops(part, contiguous, exact=True)

    def _loops(self, part: Part, contiguous: Sequence[ir.Value], exact: bool) -> None:
        writer, stage = self._writer, self._stage
        body = Body(self._scope, writer, part.sides, exact)
        *outer, (_, row) = part.spans.items()
        with writer.block("" if row.start == "0" else f"if ({row.start} < {row.stop})"), ExitStack() as blocks:
            for counter, span in outer:
                blocks.enter_context(writer.block(counted(counter, span.start, span.stop, self.counter_type)))
            for pointers in contiguous:
                if (pointers, self.index) in part.trial.known:
                    self._rebase(body, pointers)
            # A fused kernel may load what it has just stored.
            may_hoist = row.within is False and not (self._scope.tiles.fused and stage.has("store"))
            ops = self._hoist(body, part) if may_hoist else stage.ops
            if stage.serial or (stage.guarded and exact):
                pragma = None
            else:
                pragma = SIMD + (" reduction(&:ordinary)" if stage.guarded else "")
            with self._strips(row, pragma) if self.in_strips else self._vector_loop(self.inner, row, pragma):
                self._statements(body, ops)

    @contextmanager
    def _vector_loop(self, counter: str, span: Span, pragma: str | None) -> Iterator[None]:
        if pragma:
            self._writer.line(pragma)
        with self._writer.block(counted(counter, span.start, span.stop, self.counter_type)):
            yield

    @contextmanager
    def _strips(self, row: Span, pragma: str | None) -> Iterator[None]:
        writer, has_the_bound = self._writer, row.start != "0" and row.within is None
        header = f"for (int strip = {row.start}; strip < {row.stop}; strip += {STRIP})"
        with writer.block("" if has_the_bound else header):
            writer.line(f"int strip = {row.start};" if has_the_bound else KEEP_TURNS)
            for prefetch in self._prefetches if row.start == "0" else ():
                prefetch.write("strip", STRIP)
            with self._vector_loop("lane", Span("0", str(STRIP)), pragma and _STRIP_PRAGMA.format(pragma)):
                writer.line(f"int {self.inner} = strip + lane;")
                yield

    def _rebase(self, body: Body, pointers: ir.Value) -> None:
        """Makes a row of pointers its first plus the counter, which the C compiler can follow in any index type."""
        first = body.element(pointers, tuple("0" if counter == self.inner else counter for counter in self.index))
        body.define(pointers, self.index, f"({self._writer.variable(pointers.type, str(first))} + {self.inner})")

    def _hoist(self, body: Body, part: Part) -> list[ir.Op]:
        """Does before the inner loop what does not change in it. Gives the operations that are left."""

        def is_level(value: ir.Value) -> bool:
            return self.inner not in part.trial.varies[value, self.index]

        body.take_masks(part.trial)
        for value in filter(is_level, self.outputs):
            body.element(value, self.index)
        row, done = (
            part.spans[self.inner],
            [op for op in self._lanes if is_level(op.operands[0]) and is_float(op.result)],
        )
        for op in done:
            times = f" * ({row.stop} - {row.start})" if op.attribute.combine.name == "add" else ""
            self._accumulate(body, op, "0", f"{body.element(op.operands[0], self.index)}{times}")
        return [op for op in self._stage.ops if op not in done]

    def _accumulate(self, body: Body, op: ir.Op, lane: str, term: str) -> None:
        cell = f"{self._lanes[op]}[{lane}]"
        body.write(f"{cell} = {c_syntax.expression(op.attribute.combine, (cell, term))};")

    def _statements(self, body: Body, ops: Sequence[ir.Op]) -> None:
        for op in ops:
            if op.name == "store":
                body.store(op, self.index, f"({self._detour.destination} + {self.inner})" if self._detour else None)
            elif op.name == "accumulate":
                lane = f"(strip & {op.result.size - 1}) + lane"
                self._accumulate(body, op, lane, str(body.element(op.operands[0], self.index)))
            elif op.name in ("load", "atomic"):  # Not at its first use, which may follow a store to the same place.
                body.element(op.result, self.index)
        # All outputs are computed before any is written, since one may replace an array that another reads.
        elements = {value: body.element(value, self.index) for value in self.outputs}
        names = {value: body.writer.let(value.type, text) for value, text in elements.items() if text is not None}
        for value, name in names.items():
            body.write(f"{self.outputs[value]}[{position(value.shape, self.index)}] = {name};")
