"""Writes a kernel as CUDA or HIP C++, with one variable for each element that a thread holds."""

from collections.abc import Sequence

from frit._compiler import c_syntax, ir
from frit._compiler.gpu import accesses, boxes
from frit._compiler.gpu.assignment import Assignment, width_in
from frit._compiler.gpu.cuda import CUDA
from frit._compiler.gpu.dialect import Dialect
from frit._compiler.gpu.exchange import Exchange
from frit._compiler.gpu.folds import Folder
from frit._compiler.gpu.hip import hip_dialect
from frit._compiler.gpu.layout import combinations, projected, reduction_images
from frit._compiler.gpu.matrices import method_of
from frit._compiler.gpu.products import Products
from frit._compiler.gpu.registers import Registers
from frit._compiler.gpu.staging import place_buffers, stage_factors
from frit._compiler.gpu.writer import HoistingWriter
from frit._compiler.passes.dead_code import remove_dead_code
from frit._compiler.patterns import find_patterns, recomputable
from frit._runtime.device import Source, Target


class _Emitter:
    """`_NAME` writes the operation of that name."""

    def __init__(self, kernel: ir.Kernel, target: Target, dialect: Dialect) -> None:
        self.methods = {op: method_of(op, kernel, target) for op in kernel.body.walk() if op.name == "dot"}
        if self.methods:
            stage_factors(kernel, self.methods)
            remove_dead_code(kernel)
        self.patterns, self.recomputable, self.uses = find_patterns(kernel), recomputable(kernel), kernel.body.uses()
        sums = {op: method.sum for op, method in self.methods.items()}
        self.layouts = Assignment(kernel, self.patterns, self.recomputable, sums, target.lanes)
        self.free_shared = place_buffers(kernel)
        self.writer = HoistingWriter()
        self.exchange = Exchange(self.writer, target.lanes, dialect)
        self.arrays = self._place_arrays(kernel)
        self.registers = Registers(self.exchange, self.patterns)
        self.scalars = self.registers.scalars
        self.products = Products(self.registers, any(method.instruction == "wgmma" for method in self.methods.values()))
        self.transfers = boxes.Transfers(kernel, self.products)

    def _place_arrays(self, kernel: ir.Kernel) -> dict[ir.Op, int]:
        """Where each `shared` array starts. They last through the kernel, beyond the buffers of products."""
        starts, end = {}, max(self.free_shared.values(), default=0)
        for op in kernel.body.walk():
            if op.name == "shared":
                assert isinstance(op.result.type, ir.Pointer)
                starts[op], end = end, end + -(-op.attribute * op.result.type.element.itemsize // 16) * 16
        if starts:
            self.free_shared, self.exchange.shared_bytes = dict.fromkeys(self.free_shared, end), end
        return starts

    def write(self, op: ir.Op) -> None:
        self.exchange.start = self.free_shared[op]
        if op.results and (op.result in self.recomputable or (op.name in ir.VIEWS and op.result.size > 1)):
            self.registers.declare(op.result)
        elif op.name in ir.VIEWS:
            self.scalars[op.result] = self.scalars[op.operands[0]]
        elif op.name in ir.ELEMENTWISE:
            layout = self.layouts.of(op)
            operands = zip(*[self.registers.all(operand, layout) for operand in op.operands])
            names = [c_syntax.expression(op, each) for each in operands]
            if op.name != "cast" or not op.result.dtype.is_half:  # Those are left for `word_of` to see.
                names = [self.writer.let(op.result.type, name) for name in names]
            self.registers.define(op.result, layout, names)
        elif op.name in ("open", "close", "transfer", "wait"):
            getattr(self.transfers, op.name)(op)
        else:
            getattr(self, f"_{op.name}")(op)

    def _constant(self, op: ir.Op) -> None:
        self.scalars[op.result] = c_syntax.literal(op.attribute, op.result.dtype)

    def _program_id(self, op: ir.Op) -> None:
        self.scalars[op.result] = "program"

    def _arange(self, op: ir.Op) -> None:
        self.scalars[op.result] = "0"

    def _barrier(self, op: ir.Op) -> None:
        self.writer.line("__syncthreads();")

    def _fence(self, op: ir.Op) -> None:
        self.writer.line("__threadfence();")

    def _load(self, op: ir.Op) -> None:
        layout = self.layouts.of(op)
        accesses.load_or_store(op, self.registers, layout, width_in(layout, op, self.patterns))

    _store = _load

    def _atomic(self, op: ir.Op) -> None:
        accesses.atomic(op, self.registers, self.layouts.of(op), op.result in self.uses)

    def _shared(self, op: ir.Op) -> None:
        self.scalars[op.result] = f"(({c_syntax.memory_type(op.result.type)})(frit_shared() + {self.arrays[op]}))"

    def _tickets(self, op: ir.Op) -> None:
        layout = self.layouts.of(op)
        if not all(layout.threads):
            raise ValueError(f"tickets expected an element for each of {1 << len(layout.threads)} threads")
        operands = zip(*[self.registers.all(operand, layout) for operand in op.operands])
        calls = [f"frit_ticket<{op.attribute}>({pointer}, {label})" for pointer, label in operands]
        self.registers.define(op.result, layout, [self.writer.variable(op.result.type, call) for call in calls])

    def _reduce(self, op: ir.Op) -> None:
        layout = result = self.layouts.of(op)
        operands = [self.registers.all(operand, layout) for operand in op.operands]
        held = {number: list(names) for number, names in zip(combinations(layout.registers), zip(*operands))}
        folder = Folder(op, layout, self.exchange, self.scalars)
        held = folder.scan(held) if op.name == "scan" else folder.reduce(held)
        if op.name == "reduce":
            result, layout = projected(layout, reduction_images(op)), layout.without(folder.axis)
        for tile, value in enumerate(op.results):
            self.registers.define(value, result, [held[number][tile] for number in combinations(layout.registers)])

    _scan = _reduce

    def _dot(self, op: ir.Op) -> None:
        self.products.dot(op, self.methods[op])

    def _share(self, op: ir.Op) -> None:
        self.products.share(op, self.layouts.of(op))

    def _fetch(self, op: ir.Op) -> None:
        layout = self.layouts.of(op)
        self.products.fetch(op, layout, width_in(layout, op, self.patterns))

    def _fetched(self, op: ir.Op) -> None:
        self.products.fetched(op)

    def _commit(self, op: ir.Op) -> None:
        self.writer.line("frit_fetch_commit();")

    def _arrive(self, op: ir.Op) -> None:
        self.writer.line(f"frit_fetch_wait<{op.attribute}>();")
        self.products.publish()

    def _finish(self, op: ir.Op) -> None:
        self.products.finish(op, self.layouts.of_value(op.operands[0]) if op.operands else None)

    def _variables(self, op: ir.Op, firsts: Sequence[ir.Value] | None) -> list[list[str]]:
        """For the results of a loop or a branch, which are defined as these."""
        variables = []
        for place, result in enumerate(op.results):
            layout = self.layouts.of_value(result)
            names = self.registers.all(firsts[place], layout) if firsts else ["0"] * (1 << len(layout.registers))
            variables.append([self.writer.variable(result.type, name) for name in names])
            self.registers.define(result, layout, variables[-1])
        self.exchange.in_use = True
        return variables

    def _region(self, op: ir.Op, region: ir.Region, variables: list[list[str]], assigns: bool = True) -> None:
        layouts = [self.layouts.of_value(result) for result in op.results]
        for param, layout, names in zip(region.params[op.name == "for" :], layouts, variables):
            self.registers.define(param, layout, [self.writer.variable(param.type, name) for name in names])
        for inner in region.ops:
            self.write(inner)
        self.exchange.start = self.free_shared[op]
        for value, layout, names in zip(region.yields if assigns else (), layouts, variables):
            for name, new in zip(names, self.registers.all(value, layout)):
                self.writer.line(f"{name} = {new};")

    def _for(self, op: ir.Op) -> None:
        body, variables = op.regions[0], self._variables(op, op.operands[3:])
        start, stop, step = (self.scalars[bound] for bound in op.operands[:3])
        counter = self.scalars[body.params[0]] = self.writer.name("i")
        kind = c_syntax.value_type(body.params[0].type)
        # Unrolling a loop of matrix instructions gains nothing, and takes long to compile.
        rolled = (
            '_Pragma("unroll 1") ' if any(inner.name in ("dot", "fetch", "transfer") for inner in body.walk()) else ""
        )
        with self.writer.scope(f"{rolled}for ({kind} {counter} = {start}; {counter} < {stop}; {counter} += {step})"):
            self._region(op, body, variables)

    def _while(self, op: ir.Op) -> None:
        (test, body), variables = op.regions, self._variables(op, op.operands)
        with self.writer.scope("for (;;)"):
            if any(inner.name == "load" for inner in test.walk()):  # It may be waiting for another program.
                self.writer.line("__threadfence();")
            self._region(op, test, variables, assigns=False)
            self.writer.line(f"if (!{self.scalars[test.yields[0]]}) break;")
            self._region(op, body, variables)

    def _if(self, op: ir.Op) -> None:
        variables = self._variables(op, None)
        for header, region in zip((f"if ({self.scalars[op.operands[0]]})", "else"), op.regions):
            with self.writer.scope(header):
                self._region(op, region, variables)


def emit_gpu(kernel: ir.Kernel, target: Target) -> Source:
    dialect = hip_dialect(target.lanes) if target.language == "hip" else CUDA
    emitter = _Emitter(kernel, target, dialect)
    emitter.writer.line(dialect.indices)
    for number, param in enumerate(kernel.body.params):
        emitter.scalars[param] = f"({c_syntax.from_memory(param.type, f'arguments.a{number}')})"
    for op in kernel.body.ops:
        emitter.write(op)
    threads = kernel.warps * target.lanes
    bounds = dialect.bounds(threads, kernel.resident)
    struct, parameter = c_syntax.arguments_struct(kernel), "const Arguments arguments"
    if boxes.has_maps(kernel):
        struct = boxes.ATTRIBUTES + struct.replace("struct", "struct FRIT_ALIGNED")
        parameter = f"FRIT_IN_PLACE {parameter}"
    head = f'extern "C" __global__ void {bounds} {kernel.name}({parameter})'
    text = f"{struct}{head} {{\n{emitter.writer.text()}\n}}\n"
    text = dialect.with_prelude(text, emitter.products.definitions.values())
    return Source(kernel.name, text, threads, emitter.exchange.shared_bytes)
