"""Finds or makes the plan for a pending graph, and runs it."""

from functools import cached_property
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

# Under FRIT_JIT=auto, NumPy runs a graph until it has spent about as long on it as the switch would take.
LOAD_SECONDS = 0.004  # to plan it, if its kernels are in the disk cache
COMPILE_SECONDS = 0.1
NUMPY_CALL_SECONDS = 6e-6
NUMPY_ELEMENT_SECONDS = 1e-9
LARGE_BYTES = 1 << 22  # A graph with an array this large is compiled when it is seen again...
HUGE_BYTES = 1 << 26  # ...and at once, if NumPy would make one this large, or far larger than the data, in passing.


class Variant:
    """A graph together with which of its nodes are held: all that a plan depends on."""

    def __init__(self, steps: list[Step], device: Device, aligned: bool) -> None:
        self.steps, self.device, self.aligned = steps, device, aligned
        self._spent = 0.0
        self._looked_in_cache = False

    @cached_property
    def plan(self) -> "Plan":
        from frit._fusion.plan import Plan

        return Plan(self.steps, self.device, self.aligned)

    @cached_property
    def _interpretation(self) -> Interpretation:
        return Interpretation(self.steps)

    @cached_property
    def _numpy_seconds(self) -> float:
        pending = [step for step in self.steps if not step.leaf]
        data = max(step.nbytes for step in self.steps if step.leaf or step.root)
        passing = max((step.nbytes for step in pending if not step.root), default=0)
        if passing >= HUGE_BYTES or passing >= max(LARGE_BYTES, 4 * data):
            return COMPILE_SECONDS
        elements = sum(max([step.op.result.size, *(read.form.size for read in step.reads)]) for step in pending)
        seconds = NUMPY_CALL_SECONDS * len(pending) + NUMPY_ELEMENT_SECONDS * elements
        return max(seconds, COMPILE_SECONDS / 2) if max(data, passing) >= LARGE_BYTES else seconds

    def _is_cold(self) -> bool:
        self._spent += self._numpy_seconds
        if LOAD_SECONDS <= self._spent < COMPILE_SECONDS and not self._looked_in_cache:
            self._looked_in_cache = True
            if self.plan.is_compiled():
                self._spent = COMPILE_SECONDS
        return self._spent < COMPILE_SECONDS or not self.device.can_compile()

    def runner(self) -> "Plan | Interpretation":
        if self.device.is_host and settings.jit != "always" and (settings.jit == "never" or self._is_cold()):
            return self._interpretation
        return self.plan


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
