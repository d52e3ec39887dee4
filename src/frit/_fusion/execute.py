"""Finds or makes the plan for a pending graph, and runs it."""

from typing import TYPE_CHECKING, Any

from frit._config import settings
from frit._fusion.graph import Step, steps_of
from frit._fusion.interpret import Destination, Interpretation
from frit._fusion.trace import VECTOR_BYTES, Trace
from frit._memo import Memo
from frit._primitives.node import Node
from frit._runtime.device import Device

if TYPE_CHECKING:
    from frit._fusion.plan import Plan

# Under FRIT_JIT=auto a graph is compiled once NumPy has spent about as long on it as a compile takes.
COMPILE_SECONDS = 0.05
NUMPY_CALL_SECONDS = 6e-6
NUMPY_ELEMENT_SECONDS = 1e-9
LARGE_BYTES = 1 << 22  # An array this large is never made merely to avoid a compile.


class Variant:
    """A graph together with which of its nodes are held: all that a plan depends on."""

    def __init__(self, steps: list[Step], device: Device, aligned: bool) -> None:
        self.steps, self.device, self.aligned = steps, device, aligned
        self._plan: Plan | None = None
        self._interpretation: Interpretation | None = None
        pending = [step for step in steps if not step.leaf]
        sizes = [max([step.op.result.size, *(read.form.size for read in step.reads)]) for step in pending]
        self.numpy_seconds = NUMPY_CALL_SECONDS * len(sizes) + NUMPY_ELEMENT_SECONDS * sum(sizes)
        self.spent = COMPILE_SECONDS if max(step.nbytes for step in steps) >= LARGE_BYTES else 0.0

    def plan(self) -> "Plan":
        if self._plan is None:
            from frit._fusion.plan import Plan

            self._plan = Plan(self.steps, self.device, self.aligned)
        return self._plan

    def runner(self) -> "Plan | Interpretation":
        device, jit = self.device, settings.jit
        if device.is_host and jit != "always":
            self.spent += self.numpy_seconds
            if jit == "never" or self.spent < COMPILE_SECONDS or not device.can_compile():
                if self._interpretation is None:
                    self._interpretation = Interpretation(self.steps)
                return self._interpretation
        return self._plan or self.plan()


class Known:
    """What is remembered of one graph."""

    __slots__ = ("expected", "variants")

    def __init__(self, trace: Trace) -> None:
        self.expected = trace.expected_references()
        self.variants: Memo[tuple[bytes, tuple[int, ...], bool], Variant] = Memo(16)


_known: Memo[tuple[Any, ...], Known] = Memo(2048)


def prepare(roots: list[Node], destination_address: int = 0) -> tuple[Trace, Variant, list[int]]:
    """The trace of distinct `roots`, the first of them pending, its variant, and its expected references."""
    trace = Trace(roots)
    known = _known.get(trace.key) or _known.keep(trace.key, Known(trace))
    state = (trace.held(known.expected), trace.revisited, destination_address % VECTOR_BYTES == 0)
    variant = known.variants.get(state)
    if variant is None:
        steps = steps_of(trace, state[0])
        variant = known.variants.keep(state, Variant(steps, roots[0].op.result.device, state[2]))
    return trace, variant, known.expected


def compute(roots: list[Node], destination: Destination | None = None) -> None:
    """Computes distinct, pending `roots` of one device. The caller holds the device lock."""
    trace, variant, _ = prepare(roots, destination[0].address + destination[1] if destination else 0)
    variant.runner().run(trace, destination)
