"""Writes a kernel as CUDA C++, with one variable for each element that a thread holds."""

from collections.abc import Sequence

from frit._compiler import c_syntax, ir
from frit._compiler.gpu.assignment import Assignment, width_in
from frit._compiler.gpu.exchange import Exchange
from frit._compiler.gpu.folds import Folder
from frit._compiler.gpu.layout import Bases, Layout, combinations, mapped, projected, view_images
from frit._compiler.gpu.prelude import with_prelude
from frit._compiler.patterns import find_patterns, recomputable
from frit._runtime.device import Source, Target

_ATOMICS = {"add": "atomicAdd", "max": "atomicMax"}


class _Emitter:
    def __init__(self, kernel: ir.Kernel, target: Target) -> None:
        self.patterns, self.recomputable = find_patterns(kernel), recomputable(kernel)
        self.layouts = Assignment(kernel, self.patterns, self.recomputable, target.lanes)
        self.writer = c_syntax.Writer()
        self.exchange = Exchange(self.writer, target.lanes)
        self.scalars: dict[ir.Value, str] = {}  # Every thread holds each value of size 1.
        self.homes: dict[ir.Value, Bases] = {}  # the thread bases under which a tile was computed
        self.known: dict[tuple[ir.Value, Bases], dict[int, str]] = {}

    def define(self, value: ir.Value, layout: Layout, names: Sequence[str]) -> None:
        if value.size == 1:
            self.scalars[value] = names[0]
        else:
            self.homes[value] = layout.threads
            self.known[value, layout.threads] = dict(zip(combinations(layout.registers), names))

    def elements(self, value: ir.Value, threads: Bases, numbers: Sequence[int]) -> list[str]:
        """Names for the elements that lie `numbers` from a thread's own, computed or fetched if need be."""
        stack = [(value, threads, numbers)]
        while stack:
            tile, bases, wanted = stack[-1]
            missing = (
                []
                if tile.size == 1
                else [n for n in dict.fromkeys(wanted) if n not in self.known.get((tile, bases), ())]
            )
            if missing:
                sources = self._sources(tile, bases, missing)
                waiting = [source for source in sources if self._lookup(*source) is None]
                if waiting:
                    stack += waiting
                    continue
                names = self._make(tile, bases, missing, [self._lookup(*source) or [] for source in sources])
                self.known[tile, bases] = {**self.known.get((tile, bases), {}), **dict(zip(missing, names))}
            stack.pop()
        return self._lookup(value, threads, numbers) or []

    def _lookup(self, value: ir.Value, threads: Bases, numbers: Sequence[int]) -> list[str] | None:
        if value.size == 1:
            return [self.scalars[value]] * len(numbers)
        known = self.known.get((value, threads), {})
        return [known[number] for number in numbers] if all(number in known for number in numbers) else None

    def _sources(
        self, value: ir.Value, threads: Bases, numbers: list[int]
    ) -> list[tuple[ir.Value, Bases, Sequence[int]]]:
        if value in self.homes or value.op is None:
            return []
        if value.op.name in ir.VIEWS:
            images = view_images(value.op)
            return [
                (value.op.operands[0], tuple(mapped(b, images) for b in threads), [mapped(n, images) for n in numbers])
            ]
        return [(operand, threads, numbers) for operand in value.op.operands]

    def _make(self, value: ir.Value, threads: Bases, numbers: list[int], operands: list[list[str]]) -> list[str]:
        if value in self.homes:
            home = self.homes[value]
            held = {number: [name] for number, name in self.known[value, home].items()}
            moved = self.exchange.through_shared([value.type], held, home, numbers, threads)
            return [moved[number][0] for number in numbers]
        assert value.op is not None
        if value.op.name in ir.VIEWS:
            return operands[0]
        if value.op.name == "arange":
            # A register's bits are never a thread's, and a sum lets the compiler fold it into an address.
            own = self.exchange.thread_number(threads)
            return [self.writer.let(value.type, f"{own} + {number}") for number in numbers]
        return [self.writer.let(value.type, c_syntax.expression(value.op, names)) for names in zip(*operands)]

    def _all(self, value: ir.Value, layout: Layout) -> list[str]:
        return self.elements(value, layout.threads, combinations(layout.registers))

    def region(self, region: ir.Region) -> None:
        for op in region.ops:
            if op.results and op.result in self.recomputable:
                continue
            if op.name == "constant":
                self.scalars[op.result] = c_syntax.literal(op.attribute, op.result.dtype)
            elif op.name in ("program_id", "arange"):
                self.scalars[op.result] = "program" if op.name == "program_id" else "0"
            elif op.name in ir.VIEWS:
                if op.result.size == 1:
                    self.scalars[op.result] = self.scalars[op.operands[0]]
            elif op.name in ir.ELEMENTWISE:
                layout = self.layouts.of(op)
                operands = zip(*[self._all(operand, layout) for operand in op.operands])
                names = [self.writer.let(op.result.type, c_syntax.expression(op, each)) for each in operands]
                self.define(op.result, layout, names)
            elif op.name == "for":
                self._loop(op)
            elif op.name in ("reduce", "scan"):
                self._fold(op)
            else:
                self._access(op)

    def _access(self, op: ir.Op) -> None:
        writer, layout = self.writer, self.layouts.of(op)
        width = width_in(layout, op, self.patterns)
        firsts = combinations(layout.registers)[::width]
        pointers, masks = (self.elements(operand, layout.threads, firsts) for operand in op.operands[:2])
        data = self._all(op.operands[2], layout) if len(op.operands) > 2 else ["0"] * width * len(firsts)
        dtype = (op.results or op.operands[2:])[0].dtype
        element = c_syntax.memory_type(dtype)
        vector = f"Vector<{element}, {width}>" if width > 1 else element
        owner = None if op.name == "load" else self.exchange.is_first_holder(layout.threads)
        loaded = []
        for number, (pointer, mask) in enumerate(zip(pointers, masks)):
            values = ", ".join(f"({element}){name}" for name in data[number * width : (number + 1) * width])
            values = f"{vector}{{{{{values}}}}}" if width > 1 else values
            conditions = " & ".join(condition for condition in (mask, owner) if condition not in (None, "true"))
            guard = f"if ({conditions}) " if conditions else ""
            if op.name == "load":
                name = writer.name()
                writer.line(f"{vector} {name} = {values}; {guard}{name} = *frit_global<{vector}>({pointer});")
                loaded += [f"{name}.at[{lane}]" for lane in range(width)] if width > 1 else [name]
            elif op.name == "store":
                writer.line(f"{guard}*frit_global<{vector}>({pointer}) = {values};")
            else:
                cell = "unsigned long long" if op.attribute.kind == "add" and element == "long long" else element
                writer.line(f"{guard}{_ATOMICS[op.attribute.kind]}(frit_global<{cell}>({pointer}), ({cell}){values});")
        if op.name == "load":
            self.define(op.result, layout, [f"({c_syntax.from_memory(dtype, name)})" for name in loaded])

    def _fold(self, op: ir.Op) -> None:
        layout = self.layouts.of(op)
        operands = [self._all(operand, layout) for operand in op.operands]
        held = {number: list(names) for number, names in zip(combinations(layout.registers), zip(*operands))}
        folder = Folder(op, layout, self.exchange, self.scalars)
        held = folder.scan(held) if op.name == "scan" else folder.reduce(held)
        result = layout
        if op.name == "reduce":
            result = projected(layout, view_images(ir.Op("broadcast", op.results[:1], results=op.operands[:1])))
            layout = layout.without(folder.axis)
        for tile, value in enumerate(op.results):
            self.define(value, result, [held[number][tile] for number in combinations(layout.registers)])

    def _loop(self, op: ir.Op) -> None:
        writer, body = self.writer, op.regions[0]
        start, stop, step = (self.scalars[bound] for bound in op.operands[:3])
        layouts = [self.layouts.of_value(result) for result in op.results]
        carried = [
            [writer.variable(first.type, name) for name in self._all(first, layout)]
            for first, layout in zip(op.operands[3:], layouts)
        ]
        counter = self.scalars[body.params[0]] = writer.name("i")
        outside = dict(self.known)
        self.exchange.in_use = True
        kind = c_syntax.value_type(body.params[0].type)
        with writer.block(f"for ({kind} {counter} = {start}; {counter} < {stop}; {counter} += {step})"):
            for param, layout, names in zip(body.params[1:], layouts, carried):
                self.define(param, layout, [writer.variable(param.type, name) for name in names])
            self.region(body)
            for value, layout, names in zip(body.yields, layouts, carried):
                for name, new in zip(names, self._all(value, layout)):
                    writer.line(f"{name} = {new};")
        self.known = outside
        for result, layout, names in zip(op.results, layouts, carried):
            self.define(result, layout, names)


def emit_cuda(kernel: ir.Kernel, target: Target) -> Source:
    emitter = _Emitter(kernel, target)
    emitter.writer.line("const int thread = threadIdx.x, program = blockIdx.x;")
    for number, param in enumerate(kernel.body.params):
        emitter.scalars[param] = f"({c_syntax.from_memory(param.type, f'arguments.a{number}')})"
    emitter.region(kernel.body)
    threads = kernel.warps * target.lanes
    head = f'extern "C" __global__ void __launch_bounds__({threads}) {kernel.name}(const Arguments arguments)'
    text = f"{c_syntax.arguments_struct(kernel)}{head} {{\n{emitter.writer.text()}\n}}\n"
    return Source(kernel.name, with_prelude(text), threads, emitter.exchange.shared_bytes)
