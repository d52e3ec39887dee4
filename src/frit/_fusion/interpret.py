"""Runs a graph through NumPy, one operation at a time: for work too small and too cold to repay a compile."""

from functools import partial
from time import perf_counter
from typing import Any

import numpy

from frit._fusion.graph import Read, Step
from frit._fusion.holding import kept_steps, settlement
from frit._fusion.trace import Trace
from frit._primitives.node import Array, host_array, view_of_bytes
from frit._records import counts, profile
from frit._runtime.device import Buffer

Destination = tuple[Buffer, int]  # and the byte at which the first element goes


class Interpretation:
    def __init__(self, steps: list[Step]) -> None:
        self.steps = [step for step in steps if not step.leaf]
        kept = kept_steps(steps)
        self.settled, self.recipes, self.needed = settlement(steps, kept)
        last_reader = {read.source: step for step in self.steps for read in step.reads}
        self.finished: dict[Step, list[int]] = {step: [] for step in self.steps}
        for source, reader in last_reader.items():
            if source not in kept:
                self.finished[reader].append(source.number)

    def overlaps(self, trace: Trace, destination: Destination) -> bool:
        """NumPy makes its own temporary when an assignment needs one."""
        return False

    def run(self, trace: Trace, destination: Destination | None) -> None:
        nodes = trace.nodes
        buffers: list[Any] = [node.buffer for node in nodes]
        with numpy.errstate(all="ignore"):
            for step in self.steps:
                op = step.op
                operands = [
                    self._array(operand, buffers, trace)
                    if type(operand) is Read
                    else operand.dtype.numpy.type(trace.scalars[operand.position])  # type: ignore[union-attr]
                    for operand in step.operands
                ]
                if step.writes:
                    assert destination is not None
                    out = host_array(destination[0], op.result, destination[1] // op.result.dtype.itemsize)
                else:
                    buffer = buffers[step.number] = op.result.device.allocate(op.result.nbytes)
                    out = host_array(buffer, op.result, 0)
                evaluate = partial(op.primitive.evaluate, op, operands, out)
                if profile.enabled:
                    start = perf_counter()
                    evaluate()
                    moved = step.nbytes + sum(read.form.distinct * read.form.dtype.itemsize for read in step.reads)
                    line = getattr(nodes[step.number], "line", "")
                    profile.book(f"numpy {op.primitive.name}", line, perf_counter() - start, moved)
                else:
                    evaluate()
                for number in self.finished[step]:
                    buffers[number] = None
        counts.interpreted += len(self.steps)
        for number in self.settled:
            nodes[number].settle(buffers[number])
        for number in self.recipes:
            nodes[number].revisited = True

    @staticmethod
    def _array(read: Read, buffers: list[Buffer | None], trace: Trace) -> Array:
        buffer = buffers[read.source.number]
        assert buffer is not None
        offset = read.offset if read.window is None else trace.windows[read.window][1] // read.form.dtype.itemsize
        return view_of_bytes(buffer.host, read.form, offset)
