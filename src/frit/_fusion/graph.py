"""A traced graph with its data left out: what a plan is made from."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from frit._dtypes import DType
from frit._fusion.trace import VECTOR_BYTES, Trace
from frit._primitives.composite import COMPOSITE, STAND_IN, Argument, Inner, NoData, Outer
from frit._primitives.form import Form
from frit._primitives.movement import SCATTER, WRITE
from frit._primitives.node import Operation


class Scalar(NamedTuple):
    position: int  # among the trace's scalars, and after those the constants
    dtype: DType
    constant: Any = None  # the number, if it is part of a composite


class Read(NamedTuple):
    source: "Step"
    form: Form
    offset: int = 0  # into a pending source, or on from the window
    window: int | None = None  # into a computed source
    aligned: bool = True  # whether the pointer is a multiple of VECTOR_BYTES


@dataclass(eq=False)
class Step:
    """A node of the graph. A leaf is computed already, and has no operation."""

    number: int
    op: Operation = field(init=False)
    leaf: bool = False
    operands: list[Read | Scalar] = field(default_factory=list)
    root: bool = False
    held: bool = False
    visits: int = 0
    nbytes: int = 0  # of a leaf: the most that one operation reads of it
    owner: int | None = None  # for a step inside a composite, which has no node: the composite's number

    @property
    def node_number(self) -> int:
        return self.number if self.owner is None else self.owner

    @property
    def reads(self) -> list[Read]:
        return [operand for operand in self.operands if isinstance(operand, Read)]

    @property
    def elements(self) -> int:
        """How many it goes over."""
        return max([self.op.result.size, *(read.form.size for read in self.reads)])

    @property
    def traffic(self) -> int:
        """The bytes that it moves when it runs alone."""
        return self.nbytes + sum(read.form.distinct * read.form.dtype.itemsize for read in self.reads)

    @property
    def writes(self) -> bool:
        """Whether its result goes into the caller's buffer."""
        return not self.leaf and self.op.primitive in (WRITE, SCATTER)


def steps_of(trace: Trace, held: bytes) -> list[Step]:
    """Every step, each after its sources."""
    visits = dict(trace.visits)
    steps = [Step(n, held=bool(held[n]), visits=visits.get(n, 0)) for n in range(len(trace.nodes))]
    entries = iter(trace.key)
    for step in steps[: next(entries)]:
        step.root = True
    misaligned, scalars = set(), 0
    for step in steps:
        entry = next(entries)
        if isinstance(entry, int):
            step.leaf = True
            if entry:
                misaligned.add(step)
            continue
        if entry.primitive is STAND_IN:
            raise NoData("a formula cannot read or write data while it is traced")
        step.op, step.nbytes = entry, entry.result.nbytes
        for operand in step.op.operands:
            if isinstance(operand, Form):
                step.operands.append(Read(steps[next(entries)], operand))
            else:
                step.operands.append(Scalar(scalars, operand))
                scalars += 1
    for step in steps:
        for position, read in enumerate(step.operands):
            if isinstance(read, Read) and read.source.leaf:
                step.operands[position] = read._replace(aligned=read.source not in misaligned)
    for number, position, offset, window in entries:
        read = steps[number].operands[position]
        assert isinstance(read, Read)
        if window is None:
            steps[number].operands[position] = read._replace(offset=offset)
        else:
            steps[number].operands[position] = read._replace(window=window, aligned=offset % VECTOR_BYTES == 0)
    constants: dict[tuple[str, DType], int] = {}
    for step in [step for step in steps if not step.leaf and step.op.primitive is COMPOSITE]:
        _expand(step, steps, scalars, constants)
    for read in [read for step in steps for read in step.reads if read.source.leaf]:
        read.source.nbytes = max(read.source.nbytes, read.form.distinct * read.form.dtype.itemsize)
    return _sources_first(steps)


def _expand(step: Step, steps: list[Step], scalars: int, constants: dict[tuple[str, DType], int]) -> None:
    """Makes a composite the last operation of its template, and adds the others to the steps."""
    given: list[Any] = step.operands
    template = step.op.parameter.operations
    inner = [*(Step(len(steps) + place, owner=step.number) for place in range(len(template) - 1)), step]
    steps += inner[:-1]

    def operand(kind: Any, source: Any) -> Read | Scalar:
        if type(source) is Inner:
            return Read(inner[source.place], kind, source.offset)
        if type(source) is Outer:
            read = given[source.position]
            return Read(read.source, kind, read.offset + source.offset, read.window, read.aligned)
        if type(source) is Argument:
            return Scalar(given[source.position].position, kind)
        return Scalar(scalars + constants.setdefault((repr(source), kind), len(constants)), kind, source)

    for each, (op, sources) in zip(inner, template):
        each.op, each.nbytes, each.operands = op, op.result.nbytes, list(map(operand, op.operands, sources))


def scalars_of(steps: list[Step]) -> list[Scalar]:
    """One for each position, in order."""
    found = {operand.position: operand for step in steps for operand in step.operands if isinstance(operand, Scalar)}
    return [found[position] for position in range(len(found))]


def _sources_first(steps: list[Step]) -> list[Step]:
    """Depth first, which keeps each value close to its use."""
    ordered: dict[Step, None] = {}
    stack = [(step, False) for step in reversed(steps) if step.root]
    while stack:
        step, ready = stack.pop()
        if ready:
            ordered[step] = None
        elif step not in ordered:
            stack.append((step, True))
            stack.extend((read.source, False) for read in reversed(step.reads))
    return list(ordered)
