"""When the CPU stops running a graph through NumPy: once that has cost about as much as the switch would.

The time is estimated rather than measured, so that a program switches at the same point in every run.
"""

from collections.abc import Callable, Hashable

from frit._fusion.graph import Step
from frit._memo import Memo

NUMPY_CALL_SECONDS = 6e-6
NUMPY_ELEMENT_SECONDS = 1e-9
PLAN_STEP_SECONDS = 2e-4
LOAD_SECONDS = 0.004  # to write a graph's kernels and find them in the disk cache
COMPILE_SECONDS = 0.1
LARGE_BYTES = 1 << 22  # A graph with an array this large is compiled when it is seen again...
HUGE_BYTES = 1 << 26  # ...and at once, if NumPy would make one this large, or far larger than the data, in passing.

# By a graph's operations without their sizes, since a kernel serves every size.
_spent_on_kind: Memo[Hashable, float] = Memo(2048)


def _numpy_seconds(steps: list[Step]) -> float:
    pending = [step for step in steps if not step.leaf]
    data = max(step.nbytes for step in steps if step.leaf or step.root)
    passing = max((step.nbytes for step in pending if not step.root), default=0)
    if passing >= HUGE_BYTES or passing >= max(LARGE_BYTES, 4 * data):
        return float("inf")
    seconds = NUMPY_CALL_SECONDS * len(pending) + NUMPY_ELEMENT_SECONDS * sum(step.elements for step in pending)
    return max(seconds, COMPILE_SECONDS / 2) if max(data, passing) >= LARGE_BYTES else seconds


class Warmth:
    def __init__(self, steps: list[Step]) -> None:
        self._kind = tuple([(step.op.primitive, step.op.result.dtype) for step in steps if not step.leaf])
        self._each_run = _numpy_seconds(steps)
        self._planning = PLAN_STEP_SECONDS * (len(self._kind) + 4)
        if max(step.nbytes for step in steps) >= LARGE_BYTES:
            self._planning = min(self._planning, COMPILE_SECONDS)
        self._spent = 0.0
        self._hot = self._looked_in_cache = False

    def is_hot(self, is_compiled: Callable[[], bool]) -> bool:
        """Counts one more run."""
        if not self._hot:
            self._spent += self._each_run
            spent_on_kind = _spent_on_kind.keep(self._kind, _spent_on_kind.get(self._kind, 0.0) + self._each_run)
            if spent_on_kind >= COMPILE_SECONDS:
                self._hot = self._spent >= self._planning
            elif self._spent >= LOAD_SECONDS + PLAN_STEP_SECONDS * len(self._kind) and not self._looked_in_cache:
                self._hot, self._looked_in_cache = is_compiled(), True
        return self._hot
