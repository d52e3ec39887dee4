"""The kernel that is being written: a builder, with what the language adds to it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from frit._compiler import ir
from frit._compiler.builder import Builder, Tile
from frit._compiler.language.arguments import Parameter
from frit._compiler.language.errors import Place
from frit._compiler.language.report import Report


class Origin(NamedTuple):
    """The argument that a pointer was derived from."""

    path: tuple[int, ...]
    name: str


class Program(Builder):
    def __init__(self, name: str, warps: int, stages: int, grid_rank: int, is_checked: bool) -> None:
        # The name reaches generated source, so it is an identifier there that nothing else uses.
        safe = "".join(letter if letter.isascii() and letter.isalnum() else "_" for letter in name)
        super().__init__(f"jit_{safe}", warps, stages)
        self.grid_rank, self.is_checked = grid_rank, is_checked
        self.report = Report(name)
        self.parameters: dict[Parameter, Tile] = {}
        self.places: tuple[Place, ...] = ()  # of the library call in progress, and the calls around it
        self.is_elementwise = False  # Whether the code stands for what happens to each element.

    def passed(self, parameter: Parameter, type: ir.Type, divisor: int = 1) -> Tile:
        """The kernel gains the parameter when it is first asked for."""
        if parameter not in self.parameters:
            self.parameters[parameter] = self.parameter(type, divisor)
        return self.parameters[parameter]

    def side(self, write: Callable[[], Any]) -> tuple[ir.Region, Any]:
        """One side of a branch, and what `write` returned. What it yields is settled once both sides are known."""
        outcomes = []

        def keep() -> list[Tile]:
            outcomes.append(write())
            return []

        return self._nested([], keep), outcomes[0]

    def choose(self, condition: Tile, sides: Sequence[ir.Region], pairs: Sequence[tuple[Tile, Tile]]) -> list[Tile]:
        """Runs one of two sides, and gives that side's tile of each pair. Arithmetic on scalars needs no branch."""
        ops = [op for side in sides for op in side.ops]
        scalar = all(is_arithmetic(op) and not op.result.shape for op in ops) and not any(a.shape for a, _ in pairs)
        if scalar or self.is_elementwise:
            self._region.ops += ops
            return [condition.where(*pair) for pair in pairs]
        for place, side in enumerate(sides):
            side.yields = [pair[place] for pair in pairs]
        return self._control(ir.Op("if", (condition,), None, tuple(sides)), sides[0].yields)

    def each_element(self, write: Callable[[], Any]) -> Any:
        """Runs a user's function of single elements, whose branches become selections."""
        before, self.is_elementwise, start = self.is_elementwise, True, len(self._region.ops)
        result = write()
        self.is_elementwise = before
        for op in self._region.ops[start:]:
            if not is_arithmetic(op) and op.name != "broadcast":
                raise TypeError(f"a function of single elements can only do arithmetic, but this one has a `{op.name}`")
        return result


def is_arithmetic(op: ir.Op) -> bool:
    return op.name == "constant" or op.name in ir.ELEMENTWISE


_current: ContextVar[Program] = ContextVar("program")


def current() -> Program:
    program = _current.get(None)
    if program is None:
        raise ValueError("the functions of triton.language can only be called inside a @triton.jit function")
    return program


@contextmanager
def writing(program: Program) -> Iterator[None]:
    token = _current.set(program)
    try:
        yield
    finally:
        _current.reset(token)
