"""A traced graph with its data left out: what a plan is made from."""

from dataclasses import dataclass, field
from typing import NamedTuple

from frit._dtypes import DType
from frit._fusion.trace import VECTOR_BYTES, Trace
from frit._primitives.form import Form
from frit._primitives.movement import SCATTER, WRITE
from frit._primitives.node import Operation


class Scalar(NamedTuple):
    position: int  # among the trace's scalars
    dtype: DType


class Read(NamedTuple):
    source: "Step"
    form: Form
    offset: int = 0  # into a pending source
    window: int | None = None  # into a computed one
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
                read.source.nbytes = max(read.source.nbytes, read.form.distinct * read.form.dtype.itemsize)
    for number, position, offset, window in entries:
        read = steps[number].operands[position]
        assert isinstance(read, Read)
        if window is None:
            steps[number].operands[position] = read._replace(offset=offset)
        else:
            steps[number].operands[position] = read._replace(window=window, aligned=offset % VECTOR_BYTES == 0)
    return _sources_first(steps)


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
