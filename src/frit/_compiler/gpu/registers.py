"""Which variable holds which element of each tile, and how to come by the elements that are not at hand."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from frit._compiler import c_syntax, ir
from frit._compiler.gpu.exchange import Exchange
from frit._compiler.gpu.layout import Bases, Layout, combinations, mapped, view_images
from frit._compiler.patterns import Pattern, shifted_alike

Request = tuple[ir.Value, Bases, Sequence[int]]  # the elements that lie those numbers from each thread's own


class Registers:
    def __init__(self, exchange: Exchange, patterns: dict[ir.Value, Pattern]) -> None:
        self.exchange, self.writer, self._patterns = exchange, exchange.writer, patterns
        self.scalars: dict[ir.Value, str] = {}  # Every thread holds each value of size 1.
        self._homes: dict[ir.Value, Bases] = {}  # the thread bases under which a tile was computed
        self._known: dict[tuple[ir.Value, Bases], dict[int, str]] = {}
        self._levels: dict[ir.Value, int] = {}

    def declare(self, value: ir.Value) -> None:
        """Notes the scope of a tile. Its elements are worked out there, however deep in a loop they are needed."""
        self._levels[value] = self.writer.level

    def where_defined(self, value: ir.Value) -> AbstractContextManager[None]:
        return self.writer.at(self._levels.get(value, self.writer.level))

    def define(self, value: ir.Value, layout: Layout, names: Sequence[str]) -> None:
        self.declare(value)
        if value.size == 1:
            self.scalars[value] = names[0]
        else:
            self._homes[value] = layout.threads
            self._known[value, layout.threads] = dict(zip(combinations(layout.registers), names))

    def all(self, value: ir.Value, layout: Layout) -> list[str]:
        return self.elements(value, layout.threads, combinations(layout.registers))

    def elements(self, value: ir.Value, threads: Bases, numbers: Sequence[int]) -> list[str]:
        stack: list[Request] = [(value, threads, numbers)]
        while stack:
            tile, bases, wanted = stack[-1]
            if self._lookup(tile, bases, wanted) is None:
                known = self._known.setdefault((tile, bases), {})
                missing = [number for number in dict.fromkeys(wanted) if number not in known]
                sources = self._sources(tile, bases, missing)
                if waiting := [source for source in sources if self._lookup(*source) is None]:
                    stack += waiting
                    continue
                with self.where_defined(tile):
                    names = self._make(tile, bases, missing, [self._lookup(*source) or [] for source in sources])
                known.update(zip(missing, names))
            stack.pop()
        return self._lookup(value, threads, numbers) or []

    def _lookup(self, value: ir.Value, threads: Bases, numbers: Sequence[int]) -> list[str] | None:
        if value.size == 1:
            return [self.scalars[value]] * len(numbers)
        known = self._known.get((value, threads), {})
        return [known[number] for number in numbers] if all(number in known for number in numbers) else None

    def _sources(self, value: ir.Value, threads: Bases, numbers: list[int]) -> list[Request]:
        if value in self._homes or value.op is None:
            return []
        if value.op.name in ir.VIEWS:
            images = view_images(value.op)
            shown = tuple(mapped(basis, images) for basis in threads)
            return [(value.op.operands[0], shown, [mapped(number, images) for number in numbers])]
        if value.op.name == "shr":  # Equal results get equal text, so that all that follows from them is done once.
            alike = shifted_alike(value.op, self._patterns)
            numbers = [number & -alike for number in numbers]
        return [(operand, threads, numbers) for operand in value.op.operands]

    def _make(self, value: ir.Value, threads: Bases, numbers: list[int], operands: list[list[str]]) -> list[str]:
        if value in self._homes:
            home = self._homes[value]
            held = {number: [name] for number, name in self._known[value, home].items()}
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
