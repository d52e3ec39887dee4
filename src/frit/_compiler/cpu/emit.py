"""Writes a kernel as C whose innermost loops the compiler vectorises."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import product
from math import prod

from frit import _dtypes as dtypes
from frit._compiler import c_math, c_syntax, ir
from frit._compiler.cpu.body import Body, Context, Index, TileArray, position
from frit._compiler.cpu.nests import Stage, Stager, copy_of, inputs_of, shown
from frit._compiler.patterns import find_patterns, recomputable
from frit._runtime.device import Source, Target

# gcc fuses products into alternating sums and differences even under -ffp-contract=off, unless they are fenced.
_PRELUDE = """#if __STDC_VERSION__ < 202311L
#define bool _Bool
#define true 1
#define false 0
#endif
#if __GNUC__ >= 12 && !defined(__clang__)
#define ROUNDED(x) __builtin_assoc_barrier(x)
#else
#define ROUNDED(x) (x)
#endif
"""
_SIMD = "#pragma omp simd"


def _counted(counter: str, start: object, stop: object) -> str:
    return f"for (long long {counter} = {start}; {counter} < {stop}; {counter}++)"


class _Emitter:
    def __init__(self, kernel: ir.Kernel) -> None:
        self.context = Context({}, {}, find_patterns(kernel), recomputable(kernel))
        self.scalars, self.arrays = self.context.scalars, self.context.arrays
        self.writer = c_syntax.Writer()
        self.declarations: list[str] = []
        self._spare: dict[tuple[ir.Type, int], list[str]] = {}

    def _array(self, type: ir.Type, size: int) -> str:
        """Arrays are reused, so that a long kernel stays within the first-level cache."""
        if spare := self._spare.get((type, size)):
            return spare.pop()
        name = self.writer.name("t")
        self.declarations.append(f"  _Alignas(64) {c_syntax.memory_type(type)} {name}[{size}];\n")
        return name

    def _release(self, type: ir.Type, size: int, name: str) -> None:
        self._spare.setdefault((type, size), []).append(name)

    def region(self, region: ir.Region, carried: Sequence[ir.Value] = ()) -> None:
        """A loop's body ends by writing what it yields over the `carried` tiles."""
        stager = Stager(self.context.recomputable, self.context.patterns)

        def copied(value: ir.Value) -> ir.Value:
            stager.add(copy := copy_of(value))
            return copy.result

        def held(value: ir.Value) -> ir.Value:
            return (
                value
                if value.size == 1 or (shown(value) is value and value not in self.context.recomputable)
                else copied(value)
            )

        for op in region.ops:
            if op.name == "for":
                op.operands = (*op.operands[:3], *(v if v.size == 1 else copied(v) for v in op.operands[3:]))
            elif op.regions:
                op.operands = tuple(map(held, op.operands))
            stager.add(op)
        # A tile that is read across elements, or after its turn, must not be overwritten by the nest that reads it.
        exposed = any(
            shown(v) in carried and v.size > 1 and shown(v) is not v for op in region.ops for v in op.operands
        )
        yields = [
            copied(v) if v.size > 1 and shown(v) in carried and v is not old else v
            for v, old in zip(region.yields, carried)
        ]
        if exposed or yields != region.yields[: len(carried)]:
            stager.stages.append(Stage(None))
        rewrites = {}
        for new, old in zip(yields, carried):
            if old.size > 1:
                stager.add(copy := copy_of(new), rewrites=True)
                rewrites[copy.result] = self.arrays[old].name
        self._stages(stager.stages, rewrites)

    def _stages(self, stages: list[Stage], rewrites: dict[ir.Value, str]) -> None:
        last_use = {shown(value): stage for stage in stages for op in stage.ops for value in inputs_of(op)}
        mine: list[ir.Value] = []
        for stage in stages:
            results = [result for op in stage.ops for result in op.results if result.size > 1]
            if stage.shape is not None:
                results = [result for result in results if last_use.get(result, stage) is not stage]
                outputs = {result: self._array(result.type, result.size) for result in results}
                self._nest(
                    stage,
                    outputs
                    | {op.result: rewrites[op.result] for op in stage.ops if op.results and op.result in rewrites},
                )
            elif stage.ops:
                {"for": self._loop, "reduce": self._reduce, "scan": self._scan}[stage.ops[0].name](stage.ops[0])
                if stage.ops[0].name == "for":  # Its results have taken over its operands' arrays.
                    mine = [value for value in mine if value not in stage.ops[0].operands]
            for op in stage.after:
                self._scalar(op)
            mine += results
            for value in [value for value in mine if last_use.get(value, stage) is stage]:
                mine.remove(value)
                self._release(value.type, value.size, self.arrays[value].name)

    def _scalar(self, op: ir.Op) -> None:
        body = Body(self.writer, self.context, {})
        if op.name in ir.EFFECTS:
            body.store(op, ())
        elif op.name == "constant":
            self.scalars[op.result] = c_syntax.literal(op.attribute, op.result.dtype)
        elif op.name in ("program_id", "arange"):
            self.scalars[op.result] = "(int)program" if op.name == "program_id" else "0"
        elif op.name in ir.VIEWS:
            self.scalars[op.result] = self.scalars[op.operands[0]]
        else:
            self.scalars[op.result] = body.computed(op, [self.scalars[operand] for operand in op.operands])

    def _limit(self, bound: ir.Value) -> str:
        """How many elements of a tile lie within the bound."""
        assert bound.op is not None
        body = Body(self.writer, self.context, {})
        first, limit = (body.element(operand, ("0",) * len(bound.shape)) for operand in bound.op.operands)
        room = self.writer.let(dtypes.int64, f"(long long){limit} - {first}")
        return self.writer.let(dtypes.int64, f"{room} < 0 ? 0 : {room} < {bound.size} ? {room} : {bound.size}")

    def _statements(self, body: Body, stage: Stage, outputs: dict[ir.Value, str], index: Index) -> list[ir.Value]:
        """Gives the outputs that are defined. They are written last, since one may replace an array that is read."""
        for op in stage.ops:
            if op.name in ir.EFFECTS:
                body.store(op, index)
            elif op.name == "load":  # Here, not at its first use, which may come after a store to the same place.
                body.element(op.result, index)
        names = {value: body.element(value, index) for value in outputs}
        for value, name in names.items():
            cell = f"{outputs[value]}[{position(value.shape, index)}]"
            if name is not None and name != f"({c_syntax.from_memory(value.type, cell)})":
                names[value] = body.writer.let(value.type, name)
            else:
                names[value] = name and ""
        for value, name in names.items():
            if name:
                body.writer.line(f"{outputs[value]}[{position(value.shape, index)}] = {name};")
        return [value for value, name in names.items() if name is not None]

    def _nest(self, stage: Stage, outputs: dict[ir.Value, str]) -> None:
        assert stage.shape is not None
        index = tuple(f"e{axis}" if extent > 1 else "0" for axis, extent in enumerate(stage.shape))
        extents = {counter: extent for counter, extent in zip(index, stage.shape) if extent > 1}
        probe = Body(c_syntax.Writer(), self.context, {})
        self._statements(probe, stage, outputs, index)
        bounds = {counter: bound for counter, bound in probe.met.items() if counter in extents}
        limits = {counter: self._limit(bound) for counter, bound in bounds.items()}
        undefined = {value: dict(bounds) for value in outputs}

        def parts() -> Iterator[tuple[dict[tuple[ir.Value, str], bool], list[str]]]:
            for within in product((True, False), repeat=len(bounds)):
                sides = {(bound, counter): side for (counter, bound), side in zip(bounds.items(), within)}
                trial = Body(c_syntax.Writer(), self.context, sides)
                for value in self._statements(trial, stage, outputs, index):
                    undefined[value] = {c: bound for c, bound in undefined[value].items() if sides[bound, c]}
                if any(not line.lstrip().startswith(_TYPE_WORDS) for line in trial.writer.lines):
                    ranges = {counter: (0, extent) for counter, extent in extents.items()} | {
                        counter: (0, limits[counter]) if side else (limits[counter], extents[counter])
                        for counter, side in zip(bounds, within)
                    }
                    yield sides, [_counted(counter, *ends) for counter, ends in ranges.items()]

        def loops(sides: dict[tuple[ir.Value, str], bool], headers: list[str], exact: bool) -> None:
            with ExitStack() as blocks:
                for header in headers:
                    if header is headers[-1] and not stage.alone and not (stage.guarded and exact):
                        self.writer.line(_SIMD + (" reduction(&:ordinary)" if stage.guarded else ""))
                    blocks.enter_context(self.writer.block(header))
                self._statements(Body(self.writer, self.context, sides, exact), stage, outputs, index)

        for sides, headers in parts():
            if stage.guarded:
                with self.writer.block(""):
                    self.writer.line("int ordinary = 1;")
                    loops(sides, headers, exact=False)
                    with self.writer.block("if (!ordinary)"):
                        loops(sides, headers, exact=True)
            else:
                loops(sides, headers, exact=True)
        for value, name in outputs.items():
            self.arrays[value] = TileArray(name, {index.index(c): bound for c, bound in undefined[value].items()})

    def _combine(self, op: ir.Op, left: list[str], right: list[str]) -> list[str]:
        types = [operand.type for operand in op.operands] * 2
        arguments = [self.writer.variable(type, text) for type, text in zip(types, [*left, *right])]
        return self.writer.inline(op.regions[0], arguments, self.scalars)

    def _fold_shape(self, op: ir.Op) -> tuple[list[str], int, int, int]:
        shape, axis = op.operands[0].shape, op.attribute
        sources = [self.arrays[operand].name for operand in op.operands]
        return sources, prod(shape[:axis]), shape[axis], prod(shape[axis + 1 :])

    def _fold_results(self, op: ir.Op) -> list[str]:
        names = [self._array(result.type, result.size) for result in op.results]
        bounds = {axis: bound for axis, bound in self.arrays[op.operands[0]].bounds.items() if axis != op.attribute}
        self.arrays.update({result: TileArray(name, bounds) for result, name in zip(op.results, names)})
        return names

    def _reduce(self, op: ir.Op) -> None:
        """Halves the axis again and again: every step is a vector loop, and a sum is pairwise."""
        writer = self.writer
        sources, outer, extent, inner = self._fold_shape(op)
        results, half = self._fold_results(op), extent * inner // 2
        scratch = [self._array(operand.type, half) for operand in op.operands]
        with writer.block(_counted("row", 0, outer)):
            cells, width = [f"{source}[row * {2 * half} + " for source in sources], half
            while width >= inner:
                targets = (
                    [f"{name}[row * {inner} + " for name in results]
                    if width == inner
                    else [f"{name}[" for name in scratch]
                )
                writer.line(_SIMD)
                with writer.block(_counted("e", 0, width)):
                    merged = self._combine(
                        op, [f"{cell}e]" for cell in cells], [f"{cell}e + {width}]" for cell in cells]
                    )
                    for target, name in zip(targets, merged):
                        writer.line(f"{target}e] = {name};")
                cells, width = targets, width // 2
        for operand, name in zip(op.operands, scratch):
            self._release(operand.type, half, name)
        for result, name in zip(op.results, results):
            if result.size == 1:
                self.scalars[result] = writer.variable(result.type, f"{name}[0]")

    def _scan(self, op: ir.Op) -> None:
        writer = self.writer
        sources, outer, extent, inner = self._fold_shape(op)
        results = self._fold_results(op)
        with writer.block(_counted("row", 0, outer)), writer.block(_counted("column", 0, inner)):
            first = f"row * {extent * inner} + column"
            totals = [writer.variable(v.type, f"{source}[{first}]") for v, source in zip(op.operands, sources)]
            for result, total in zip(results, totals):
                writer.line(f"{result}[{first}] = {total};")
            with writer.block(_counted("e", 1, extent)):
                at = f"{first} + e * {inner}"
                merged = self._combine(op, totals, [f"{source}[{at}]" for source in sources])
                for result, total, name in zip(results, totals, merged):
                    writer.line(f"{result}[{at}] = {total} = {name};")

    def _loop(self, op: ir.Op) -> None:
        writer, body = self.writer, op.regions[0]
        start, stop, step = (self.scalars[bound] for bound in op.operands[:3])
        variables = {}
        for first, param, result in zip(op.operands[3:], body.params[1:], op.results):
            if first.size == 1:
                variables[param] = self.scalars[result] = writer.variable(first.type, self.scalars[first])
            else:
                self.arrays[param] = self.arrays[result] = TileArray(self.arrays[first].name, {})
        counter = self.scalars[body.params[0]] = writer.name("i")
        kind = c_syntax.value_type(body.params[0].type)
        with writer.block(f"for ({kind} {counter} = {start}; {counter} < {stop}; {counter} += {step})"):
            self.scalars.update({param: writer.variable(param.type, name) for param, name in variables.items()})
            self.region(body, body.params[1:])
            for param, new in zip(body.params[1:], body.yields):
                if param in variables:
                    writer.line(f"{variables[param]} = {self.scalars[new]};")


_TYPE_WORDS = ("bool ", "float", "double", "unsigned ", "signed ", "short", "int", "long ")


def emit_c(kernel: ir.Kernel, target: Target) -> Source:
    emitter = _Emitter(kernel)
    writer = emitter.writer
    for number, param in enumerate(kernel.body.params):
        emitter.scalars[param] = writer.variable(param.type, f"((const Arguments*)arguments)->a{number}")
    with writer.block(_counted("program", "first", "last")):
        emitter.region(kernel.body)
    head = f"void {kernel.name}(const void* arguments, long long first, long long last)"
    text = f"{head} {{\n{''.join(emitter.declarations)}{writer.text()}\n}}\n"
    text = c_syntax.helpers_for(text, "static inline") + c_syntax.arguments_struct(kernel) + text
    return Source(kernel.name, _PRELUDE + c_math.definitions(c_syntax.called(text) - c_syntax.HELPERS.keys()) + text)
