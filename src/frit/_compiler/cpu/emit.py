"""Writes a kernel as C: its regions stage by stage, and the control flow between them."""

from collections.abc import Sequence

from frit._compiler import c_math, c_syntax, ir
from frit._compiler.cpu.body import Body
from frit._compiler.cpu.folds import Fold
from frit._compiler.cpu.nests import Nest
from frit._compiler.cpu.prepare import prepare
from frit._compiler.cpu.routines import Routines
from frit._compiler.cpu.scope import Scope, TileArray
from frit._compiler.cpu.stages import ROUTINES, plan_region
from frit._compiler.cpu.syntax import KEEP_TURNS, counted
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


class _Emitter:
    def __init__(self, kernel: ir.Kernel) -> None:
        self.scope = scope = Scope(kernel)
        self.writer, self.scalars, self.arrays = scope.writer, scope.scalars, scope.arrays
        self.routines = Routines(scope)

    def region(self, region: ir.Region, targets: Sequence[ir.Value] = ()) -> None:
        """Ends by writing what the region yields over the variables and arrays of `targets`."""
        stages, homes, last_reads = plan_region(region, targets, self.scope.tiles)
        owned: list[ir.Value] = []

        def array_for(value: ir.Value) -> str:
            return self.arrays[homes[value]].name if value in homes else self.scope.array_for(value)

        for place, stage in enumerate(stages):
            results = [result for op in stage.ops for result in op.results if result.size > 1]
            if stage.shape is not None:
                results = [result for result in results if result in homes or last_reads.get(result, 0) > place]
                Nest(self.scope, stage, {result: array_for(result) for result in results}).write()
            elif stage.has(*ROUTINES):
                self.routines.write(stage.ops[0], array_for(stage.ops[0].result))
            elif stage.has(*ir.FOLDS):
                Fold(self.scope, stage.ops[0], self._call).write()
            elif stage.ops:
                {"for": self._for, "while": self._while, "if": self._if}[stage.ops[0].name](stage.ops[0])
                owned = [value for value in owned if value not in stage.ops[0].operands]  # Its results have the arrays.
            for op in stage.after:
                self._scalar(op)
            owned += [result for result in results if result not in homes]
            for value in [value for value in owned if last_reads.get(value, 0) <= place]:
                owned.remove(value)
                self.scope.memory.release(self.arrays[value].name)
        for target, new in zip(targets, region.yields):
            if target.size == 1:
                self.writer.line(f"{self.scalars[target]} = {self.scalars[new]};")

    def _scalar(self, op: ir.Op) -> None:
        body = Body(self.scope, self.writer)
        if op.name == "store":
            body.store(op, ())
        elif op.name == "constant":
            self.scalars[op.result] = c_syntax.literal(op.attribute, op.result.dtype)
        elif op.name in ("program_id", "arange"):
            self.scalars[op.result] = "(int)program" if op.name == "program_id" else "0"
        elif op.name in ir.VIEWS:
            self.scalars[op.result] = self.scalars[op.operands[0]]
        else:
            self.scalars[op.result] = body.computed(op, [self.scalars[operand] for operand in op.operands])

    def _call(self, region: ir.Region, arguments: Sequence[str]) -> list[str]:
        self.scalars.update(zip(region.params, arguments))
        self.region(region)
        return [self.scalars[value] for value in region.yields]

    def _carry(self, firsts: Sequence[ir.Value], results: Sequence[ir.Value]) -> None:
        """A loop's results are where it keeps what it carries. Tiles stay in the arrays that they came in."""
        for first, result in zip(firsts, results):
            if first.size == 1:
                self.scalars[result] = self.writer.variable(first.type, self.scalars[first])
            else:
                self.arrays[result] = TileArray(self.arrays[first].name)

    def _enter(self, params: Sequence[ir.Value], carried: Sequence[ir.Value]) -> list[ir.Value]:
        """Starts a turn, and gives the targets of its yields. Scalars are copied, since a turn may swap them."""
        for param, value in zip(params, carried):
            if param.size == 1:
                self.scalars[param] = self.writer.variable(param.type, self.scalars[value])
            else:
                self.arrays[param] = self.arrays[value]
        return [value if param.size == 1 else param for param, value in zip(params, carried)]

    def _for(self, op: ir.Op) -> None:
        (body,), (start, stop, step) = op.regions, (self.scalars[bound] for bound in op.operands[:3])
        self._carry(op.operands[3:], op.results)
        counter, dtype = self.writer.name("i"), body.params[0].dtype
        # A narrower counter could overflow on its last step.
        kind = c_syntax.value_type(dtype) if dtype.itemsize == 8 else "long long"
        with self.writer.block(f"for ({kind} {counter} = {start}; {counter} < {stop}; {counter} += {step})"):
            self.writer.line(KEEP_TURNS)
            self.scalars[body.params[0]] = self.writer.variable(dtype, counter)
            self.region(body, self._enter(body.params[1:], op.results))

    def _while(self, op: ir.Op) -> None:
        test, body = op.regions
        self._carry(op.operands, op.results)
        with self.writer.block("for (;;)"):
            # The loop may be waiting for another program, so each turn reads memory afresh.
            self.writer.line("__atomic_thread_fence(__ATOMIC_ACQUIRE);")
            self._enter(test.params, op.results)
            self.region(test)
            self.writer.line(f"if (!{self.scalars[test.yields[0]]}) break;")
            self.region(body, self._enter(body.params, op.results))

    def _if(self, op: ir.Op) -> None:
        for result in op.results:
            if result.size == 1:
                self.scalars[result] = self.writer.variable(result.type, "0")
            else:
                self.arrays[result] = TileArray(self.scope.array_for(result))
        for header, side in zip((f"if ({self.scalars[op.operands[0]]})", "else"), op.regions):
            with self.writer.block(header):
                self.region(side, op.results)


def emit_c(kernel: ir.Kernel, target: Target) -> Source:
    if not kernel.fused:
        prepare(kernel)
    emitter = _Emitter(kernel)
    writer, memory = emitter.writer, emitter.scope.memory
    for number, param in enumerate(kernel.body.params):
        emitter.scalars[param] = writer.variable(param.type, f"((const Arguments*)arguments)->a{number}")
    with writer.block(counted("program", "first", "last")):
        emitter.region(kernel.body)
    head = f"void {kernel.name}(const void* arguments, long long first, long long last) {{"
    text = "\n".join([head, *memory.around(writer.lines), "}\n"])
    text = c_syntax.helpers_for(text, "static inline") + c_syntax.arguments_struct(kernel) + text
    math = c_math.definitions(c_syntax.called(text) - c_syntax.HELPERS.keys())
    return Source(kernel.name, _PRELUDE + memory.prelude() + math + emitter.routines.definitions() + text)
