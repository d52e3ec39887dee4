"""Writes a stage as loops over its shape, the innermost of which the C compiler vectorises.

A mask such as `start + arange < extent` is a bound, and the loops that matter do not test it. A nest is split into
parts where each bound ends. Beyond a bound stores vanish, and loads are constant or undefined, which leaves those parts
little to do.

In a user's kernel every inner loop has a fixed length, which compiles sooner and leaves no scalar remainder. Long rows
go in strips, and the strip in which a bound ends is masked. Short rows are not split: they have one version for a tile
that lies within all its bounds, and another with masks.
"""

from contextlib import ExitStack
from itertools import product
from typing import NamedTuple

from frit import _dtypes as dtypes
from frit._compiler import c_syntax, ir
from frit._compiler.cpu.body import Body, Sides, counters, position
from frit._compiler.cpu.detour import Detour
from frit._compiler.cpu.loops import SIMD, counted
from frit._compiler.cpu.scope import Scope, TileArray
from frit._compiler.cpu.stages import Stage
from frit._compiler.cpu.tiles import SHORT_ROW

STRIP = 32


class _Span(NamedTuple):
    """A stretch of one axis."""

    start: str
    stop: str
    within: bool | None = None  # which side of the bound it lies on, if only on one


class _Part(NamedTuple):
    spans: dict[str, _Span]  # by counter
    sides: Sides
    trial: Body  # what came of writing the part once, only to see


class Nest:
    def __init__(self, scope: Scope, stage: Stage, outputs: dict[ir.Value, str]) -> None:
        """`outputs` has an array for each result that is to be stored."""
        assert stage.shape is not None
        self._scope, self._writer, self._stage = scope, scope.writer, stage
        self._lanes = {op: outputs[op.result] for op in stage.ops if op.name == "accumulate"}
        self._outputs = {value: name for value, name in outputs.items() if value.op not in self._lanes}
        self._detour: Detour | None = None
        self._index = counters(stage.shape)
        self._extents = {counter: extent for counter, extent in zip(self._index, stage.shape) if extent > 1}
        self._inner = list(self._extents)[-1]
        self._axis = self._index.index(self._inner)
        self._in_strips = not scope.tiles.fused and not stage.serial and self._extents[self._inner] > SHORT_ROW
        self._counter_type = dtypes.int64 if scope.tiles.fused else dtypes.int32  # As wide as the kernel's own indices.

        tiles = scope.tiles
        accessed = dict.fromkeys(op.operands[0] for op in stage.ops if op.name in ("load", "store"))
        if tiles.fused:  # Its addresses are already in a form that the C compiler follows.
            accessed.clear()
        ready = [pointers for pointers in accessed if pointers in scope.arrays or not tiles.is_stored(pointers)]
        self._contiguous = [pointers for pointers in ready if tiles.is_contiguous(pointers, self._axis)]
        doubtful = {p: tiles.columns(p, self._axis) for p in ready if p not in self._contiguous}
        self._columns = {pointers: columns for pointers, columns in doubtful.items() if columns is not None}

    def write(self) -> None:
        for op, name in self._lanes.items():
            with self._writer.block(counted("lane", 0, op.result.size)):
                self._writer.line(f"{name}[lane] = {c_syntax.literal(op.attribute.identity, op.result.dtype)};")
            self._scope.arrays[op.result] = TileArray(name)
        loads, stores = ([op for op in self._stage.ops if op.name == name] for name in ("load", "store"))
        if loads and stores and not self._scope.tiles.fused:
            self._detour = Detour(self._scope, stores[0], loads)
        self._write_versions()
        if self._detour:
            self._detour.finish()

    def _write_versions(self) -> None:
        masked = self._part({}, {})
        bounds = [(bound, counter) for bound, counter in masked.trial.met if counter in self._extents]
        arrays = {value: TileArray(name, {}, {}) for value, name in self._outputs.items()}
        if self._scope.tiles.fused or self._in_strips:
            firsts: dict[str, ir.Value] = {}
            for bound, counter in bounds:
                firsts.setdefault(counter, bound)
            self._write_split(firsts, arrays)
        elif bounds and self._stage.has("load", "store"):
            whole = " && ".join(f"{self._limit(bound)} == {bound.size}" for bound, _ in bounds)
            self._write_part(masked, (whole, self._part({}, dict.fromkeys(bounds, True))))
        else:
            self._write_part(masked)
        self._scope.arrays.update(arrays)

    def _part(self, spans: dict[str, _Span], sides: Sides) -> _Part:
        trial = Body(self._scope, c_syntax.Writer(), sides)
        self._statements(trial)
        return _Part({counter: _Span("0", str(n)) for counter, n in self._extents.items()} | spans, sides, trial)

    def _spans(self, counter: str, bound: ir.Value) -> list[_Span]:
        limit, extent = self._limit(bound), str(self._extents[counter])
        if counter != self._inner or not self._in_strips:
            return [_Span("0", limit, True), _Span(limit, extent, False)]
        below, above = (self._writer.let(dtypes.int32, f"({limit} + {up}) & -{STRIP}") for up in (0, STRIP - 1))
        return [_Span("0", below, True), _Span(below, above), _Span(above, extent, False)]

    def _write_split(self, bounds: dict[str, ir.Value], arrays: dict[ir.Value, TileArray]) -> None:
        """Also notes in `arrays` what lies beyond each bound."""
        parts = []
        for choice in product(*(self._spans(counter, bound) for counter, bound in bounds.items())):
            spans = dict(zip(bounds, choice))
            sides = {(bounds[counter], counter): span.within for counter, span in spans.items()}
            parts.append(self._part(spans, sides))
            if parts[-1].trial.has_effect:
                self._write_part(parts[-1])
        for (counter, bound), (value, array) in product(bounds.items(), arrays.items()):
            beyond = [part.trial for part in parts if part.spans[counter].within is False]
            if all(trial.known[value, self._index] is None for trial in beyond):
                array.undefined[self._index.index(counter)] = bound
            elif all(counter not in trial.varies[value, self._index] for trial in beyond):
                array.level[self._index.index(counter)] = bound

    def _limit(self, bound: ir.Value) -> str:
        """How many elements of a tile lie within the bound."""
        assert bound.op is not None
        body = Body(self._scope, self._writer)
        first, limit = (body.element(operand, ("0",) * len(bound.shape)) for operand in bound.op.operands)
        # Unsigned, since the distance between two 64-bit numbers may not fit in one.
        distance = self._writer.let(dtypes.uint64, f"(unsigned long long){limit} - {first}")
        within = f"{distance} < {bound.size} ? {distance} + {int(bound.op.name == 'le')} : {bound.size}"
        return self._writer.let(self._counter_type, f"{limit} < {first} ? 0 : {within}")

    def _counts_up(self, columns: list[ir.Value]) -> str:
        """A variable that says whether each of these vectors goes up in steps of one."""
        result = self._writer.variable(dtypes.int32, "1")
        self._writer.line(f"{SIMD} reduction(&:{result})")
        with self._writer.block(counted(self._inner, 0, self._extents[self._inner], self._counter_type)):
            body = Body(self._scope, self._writer)
            for vector in columns:
                index = tuple(self._inner if extent > 1 else "0" for extent in vector.shape)
                first, this = body.element(vector, ("0",) * len(index)), body.element(vector, index)
                self._writer.line(f"{result} &= {this} == {first} + {self._inner};")
        return result

    def _write_part(self, part: _Part, shortcut: tuple[str, _Part] | None = None) -> None:
        """`shortcut` has a condition, and a quicker part that does the same when it holds."""
        writer, contiguous = self._writer, self._contiguous
        doubtful = [pointers for pointers in self._columns if (pointers, self._index) in part.trial.known]
        with ExitStack() as blocks:
            if doubtful:
                with writer.block(f"if (!{self._counts_up([self._columns[pointers] for pointers in doubtful])})"):
                    self._guarded_loops(part, contiguous)
                blocks.enter_context(writer.block("else"))
            if shortcut:
                with writer.block(f"if ({shortcut[0]})"):
                    self._guarded_loops(shortcut[1], contiguous + doubtful)
                blocks.enter_context(writer.block("else"))
            self._guarded_loops(part, contiguous + doubtful)

    def _guarded_loops(self, part: _Part, contiguous: list[ir.Value]) -> None:
        if not self._stage.guarded:
            self._loops(part, contiguous, exact=True)
            return
        with self._writer.block(""):
            self._writer.line("int ordinary = 1;")
            self._loops(part, contiguous, exact=False)
            with self._writer.block("if (!ordinary)"):
                self._loops(part, contiguous, exact=True)

    def _loops(self, part: _Part, contiguous: list[ir.Value], exact: bool) -> None:
        writer, stage = self._writer, self._stage
        body = Body(self._scope, writer, part.sides, exact)
        *outer, (inner, (start, stop, within)) = part.spans.items()
        with ExitStack() as blocks:
            blocks.enter_context(writer.block(f"if ({start} < {stop})" if start != "0" else ""))
            for counter, span in outer:
                blocks.enter_context(writer.block(counted(counter, span.start, span.stop, self._counter_type)))
            for pointers in contiguous:
                self._rebase(body, part, pointers)
            if within is False and not (stage.has("store") and self._scope.tiles.fused):
                self._hoist(body, part)
            header = counted(inner, start, stop, self._counter_type)
            if self._in_strips:
                is_single = start != "0" and within is None
                strips = f"for (int strip = {start}; strip < {stop}; strip += {STRIP})"
                blocks.enter_context(writer.block("" if is_single else strips))
                # The empty statement keeps the compiler from merging strips, or splitting their loop.
                writer.line(f"int strip = {start};" if is_single else '__asm__ volatile("");')
                header = counted("lane", 0, STRIP, dtypes.int32)
            if not stage.serial and not (stage.guarded and exact):
                writer.line(SIMD + (" reduction(&:ordinary)" if stage.guarded else ""))
            with writer.block(header):
                if self._in_strips:
                    writer.line(f"int {inner} = strip + lane;")
                self._statements(body)

    def _hoist(self, body: Body, part: _Part) -> None:
        """Computes before the inner loop what does not change in it."""
        body.take_masks(part.trial)
        for value in (*self._outputs, *(op.operands[0] for op in self._lanes)):
            if self._inner not in part.trial.varies[value, self._index]:
                body.element(value, self._index)

    def _rebase(self, body: Body, part: _Part, pointers: ir.Value) -> None:
        """Makes a row of pointers its first plus the counter, which the C compiler can follow in any index type."""
        if (pointers, self._index) in part.trial.known:
            first = body.element(pointers, tuple("0" if counter == self._inner else counter for counter in self._index))
            body.define(pointers, self._index, f"({self._writer.variable(pointers.type, str(first))} + {self._inner})")

    def _statements(self, body: Body) -> None:
        for op in self._stage.ops:
            if op.name == "store":
                body.store(op, self._index, f"({self._detour.destination} + {self._inner})" if self._detour else None)
            elif op.name == "accumulate":
                terms = (
                    f"{self._lanes[op]}[(strip & {op.result.size - 1}) + lane]",
                    str(body.element(op.operands[0], self._index)),
                )
                body.write(f"{terms[0]} = {c_syntax.expression(op.attribute.combine, terms)};")
            elif op.name in ("load", "atomic"):  # Not at its first use, which may follow a store to the same place.
                body.element(op.result, self._index)
        # All outputs are computed before any is written, since one may replace an array that another reads.
        elements = {value: body.element(value, self._index) for value in self._outputs}
        names = {value: body.writer.let(value.type, text) for value, text in elements.items() if text is not None}
        for value, name in names.items():
            body.write(f"{self._outputs[value]}[{position(value.shape, self._index)}] = {name};")
