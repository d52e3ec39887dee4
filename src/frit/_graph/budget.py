"""Bounds pending work, by cutting the graph where the program has not asked for a result.

A cut is made at the same place in each turn of a loop. Anywhere else, no graph would ever be seen twice.
"""

from typing import Any
from weakref import ref

from frit._callsite import user_line, user_stack
from frit._fusion.execute import compute
from frit._graph.faults import forget_finished_checks, unchecked
from frit._graph.pending import abandoned, alive, dependents, last_of, recorded, storable, unconsumed
from frit._memo import Memo
from frit._primitives.node import Node, Operation
from frit._records import profile
from frit._runtime.device import lock

OPERATIONS = 1024  # At most twice this many are ever pending.
BYTES = 1 << 23  # Each time this much memory has been filled, the memory that only pending work keeps is weighed.
WORK = 10**11  # Library calls of this many floating-point operations keep a GPU busy while the program goes on.
FAMILIAR = 3
CALLS = 64  # A familiar loop's library calls go to the device after this many, however small they are.
LEFTOVERS = 32  # This many operations that no result has needed are worth a graph of their own.

Place = tuple[Operation, Any]  # with the user's stack


def compute_all(nodes: list[Node], loose: bool = False) -> None:
    """Computes those that are pending, on whatever devices. The caller holds the lock."""
    roots = [node for node in dict.fromkeys(nodes) if node.buffer is None]
    while roots:
        device = roots[0].op.result.device
        here = [root for root in roots if root.op.result.device is device]
        compute(here, loose=loose)
        budget.note_filled(sum([root.op.result.nbytes for root in here]))
        roots = [root for root in roots if root.buffer is None and root.op.result.device is not device]
    if budget.loose_ends:
        budget.loose_ends = {node for node in budget.loose_ends if node.buffer is None}
    if unchecked:
        forget_finished_checks()


def _start_storable(*also: Node) -> None:
    compute_all([*also, *unconsumed(storable(alive()))], loose=True)


def start_pending() -> None:
    """Starts all the work that is worth storing, and does not wait for it."""
    with lock:
        _start_storable()
        budget.loose_ends.clear()


def _cut() -> None:
    start_pending()
    if len(alive()) > OPERATIONS // 2:
        compute_all(last_of(alive()))
        alive()


def _wasteful() -> list[Node]:
    """Results worth computing now, because they are far smaller than the inputs that only they keep alive."""
    nodes = alive()
    inputs = abandoned(nodes) if len(nodes) > 1 else set()
    nbytes = sum(node.buffer.nbytes for node in inputs if node.buffer)
    if nbytes <= BYTES:
        return []
    results = last_of(dependents(storable(nodes), inputs))
    return results if nbytes > 2 * sum(node.op.result.nbytes for node in results) else []


class Budget:
    """Recording calls `check` whenever the list of pending nodes is longer than `limit`."""

    def __init__(self) -> None:
        self.limit = 0
        self._filled = 0
        self._overdue = False
        self._last_cut: Place | None = None
        self._latest_calls: Memo[Operation, dict[Any, ref[Node]]] = Memo(256)  # the latest, by the user's stack
        self._turning_points: Memo[Operation, Any] = Memo(256)
        self.library_calls = self._work = 0  # recorded since anything was last computed
        self._evaluations = 0  # that the program has asked for
        self._cuts = 0  # at library calls, since the last of those
        self._familiar: Memo[Operation, list[int]] = Memo(1024)  # the last evaluation before which it came; how many
        self._is_cut_due = False
        self.postponed = 0  # While this is not 0, a cut at a library call waits for `cut_if_due`.
        self.loose_ends: set[Node] = set()  # held for torch.profiler, whose users drop what they want measured
        self.suspended = False  # while code is traced, under the lock, on values that have no data

    def note_filled(self, nbytes: int) -> None:
        self._filled += nbytes
        self._work = self.library_calls = 0
        if self._filled > BYTES:
            self.limit = 0

    def note_evaluation(self) -> None:
        """The list is tidied too, so that the next cut does not depend on what came before."""
        self._evaluations, self._cuts = self._evaluations + 1, 0
        if len(recorded) > OPERATIONS // 16:
            alive()

    def note_end_of_turn(self) -> None:
        """Running statistics, totals and averages would otherwise pile up, until a cut in mid-turn."""
        with lock:
            if len(recorded) > LEFTOVERS and sum([not node.visits for node in alive()]) > LEFTOVERS:
                _start_storable()

    def _is_familiar(self, op: Operation) -> bool:
        """Once a loop has shown that its shapes stay the same, its calls go to a GPU in few, long graphs."""
        seen = self._familiar.get(op) or self._familiar.keep(op, [-1, 0])
        if seen[0] != self._evaluations:
            seen[:] = self._evaluations, seen[1] + 1
        return seen[1] >= FAMILIAR and not op.result.device.is_host

    def _ends_a_turn(self, node: Node) -> bool:
        """Whether the same call, from the same place, has ever found its predecessor still pending."""
        op = node.op
        if op in self._turning_points:
            return self._turning_points[op] == user_stack()
        calls = self._latest_calls.get(op, {})
        calls = {stack: call for stack, call in calls.items() if getattr(call(), "buffer", True) is None}
        stack = user_stack() if calls else None  # It is slow to read, so the first call goes without.
        if stack in calls:
            self._turning_points.keep(op, stack)
            return True
        self._latest_calls.keep(op, calls | {stack: ref(node)})
        return False

    def note_library_call(self, node: Node) -> None:
        """Nothing fuses with a library call, so a loop that makes one can be cut there, at every turn, for free."""
        op = node.op
        with lock:
            if self.suspended:
                return
            self._work += op.primitive.work(op)  # type: ignore[attr-defined]
            self.library_calls += 1
            if self._is_familiar(op):  # The further the program is ahead of the device, the longer it can go on.
                is_due = self._work > WORK << min(self._cuts, 3) or self.library_calls >= CALLS
            else:
                is_due = self._work > WORK or self._ends_a_turn(node)
            if is_due:
                self._cuts += 1
                if self.postponed:
                    self._is_cut_due = True
                else:
                    _start_storable(node)

    def cut_if_due(self) -> None:
        if self._is_cut_due:
            with lock:
                self._is_cut_due = False
                _start_storable()

    def check(self, op: Operation) -> None:
        with lock:
            if self.suspended:
                return
            if profile.enabled and (node := recorded[-1]() if recorded else None) is not None:
                node.line = user_line()
                if profile.listener:
                    self.loose_ends.difference_update(node.inputs)
                    self.loose_ends.add(node)
                del node
            if self._filled > BYTES:
                self._filled = 0
                compute_all(_wasteful(), loose=True)
            if len(recorded) > OPERATIONS and not self._overdue:
                self._overdue = len(alive()) > OPERATIONS // 2
            if self._overdue and self._is_place_to_cut(op):
                self._overdue = False
                _cut()
            self.limit = 0 if self._overdue or profile.enabled else OPERATIONS

    def _is_place_to_cut(self, op: Operation) -> bool:
        if self._last_cut is None or len(recorded) >= 2 * OPERATIONS:
            self._last_cut = (op, user_stack())
            return True
        return op is self._last_cut[0] and user_stack() == self._last_cut[1]


budget = Budget()
