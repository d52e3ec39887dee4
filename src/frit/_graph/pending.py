"""The list of pending nodes, and the budgets that bound it."""

from collections import Counter
from operator import call, sub
from sys import getrefcount
from typing import Any
from weakref import ref

from frit._callsite import user_line, user_stack
from frit._fusion.execute import compute
from frit._fusion.holding import EXPANSION, LONGEST_RECIPE
from frit._primitives.node import Node, Operation, computed
from frit._records import profile
from frit._runtime.device import Buffer, lock

OPERATIONS = 1024  # At most twice this many are ever pending.
BYTES = 1 << 28  # Memory that only pending work keeps alive is looked for each time this much more has been filled.
SMALL_BYTES = 1 << 20

recorded: list[ref[Node]] = []


def alive() -> list[Node]:
    """The pending nodes, in program order."""
    count = len(recorded)  # Other threads may append meanwhile.
    nodes = [node for node in filter(None, map(call, recorded[:count])) if node.buffer is None]
    recorded[:count] = map(ref, nodes)
    return nodes


def _sources(node: Node) -> list[Node]:
    return [source for source in node.inputs if type(source) is Node]


def compute_all(nodes: list[Node]) -> None:
    """Computes those that are pending, on whatever devices. The caller holds the lock."""
    while roots := [node for node in dict.fromkeys(nodes) if node.buffer is None]:
        device = roots[0].op.result.device
        if len(roots) > 1:
            roots = [root for root in roots if root.op.result.device is device]
        compute(roots)
        for root in roots:
            budget.note_filled(root.op.result.nbytes)


def _last_of(nodes: list[Node]) -> list[Node]:
    """Those that none of the others reads."""
    consumed = {source for node in nodes for source in _sources(node)}
    return [node for node in nodes if node not in consumed]


def unconsumed() -> list[Node]:
    """The pending nodes that no other reads, except recipes whose work has been done once."""
    return [node for node in _last_of(alive()) if not node.revisited]


def _worth_storing() -> list[Node]:
    """What to compute to shorten the list. The program may be halfway through an expression whose middle is huge."""
    nodes = alive()
    source_bytes: dict[Node, int] = {}
    excess: dict[Node, int] = {}  # For a node much larger than its sources: how long the run of such nodes is.
    for node in nodes:
        sources = _sources(node)
        sizes = (source.buffer.nbytes if source.buffer else source_bytes.get(source, 0) for source in sources)
        largest, nbytes = max(sizes, default=0), node.op.result.nbytes
        run = 1 + max((excess.get(source, 0) for source in sources), default=0)
        expands = nbytes > max(SMALL_BYTES, 2 * EXPANSION * largest) and run <= LONGEST_RECIPE
        source_bytes[node] = largest if expands else nbytes
        if expands:
            excess[node] = run
    return [node for node in _last_of([node for node in nodes if node not in excess]) if not node.revisited]


def _flush() -> None:
    compute_all(_worth_storing())
    if len(alive()) > OPERATIONS // 2:
        compute_all(_last_of(alive()))
        alive()


def _abandoned_bytes() -> int:
    """The bytes of computed nodes that only pending ones refer to."""
    readers = Counter(source for node in alive() for source in _sources(node) if source.buffer is not None)
    readers[computed(Buffer(0, 0))] = 0  # Its count is that of a node with no holder.
    references = list(map(sub, map(getrefcount, readers), readers.values()))
    return sum(
        node.buffer.nbytes for node, count in zip(readers, references) if node.buffer and count <= references[-1]
    )


class Budget:
    """Recording calls `check` whenever the list is longer than `limit`."""

    def __init__(self) -> None:
        self.limit = 0
        self._filled = 0
        self._overdue = False
        self._cut: tuple[Operation, Any] | None = None

    def note_filled(self, nbytes: int) -> None:
        self._filled += nbytes
        if self._filled > BYTES:
            self.limit = 0

    def check(self, op: Operation) -> None:
        with lock:
            if profile.enabled and (node := recorded[-1]() if recorded else None) is not None:
                node.line = user_line()
                del node
            if self._filled > BYTES:
                self._filled = 0
                if _abandoned_bytes() > BYTES:
                    _flush()
            if len(recorded) > OPERATIONS and not self._overdue:
                self._overdue = len(alive()) > OPERATIONS // 2
            if self._overdue and self._is_place_to_cut(op):
                self._overdue = False
                _flush()
            self.limit = 0 if self._overdue or profile.enabled else OPERATIONS

    def _is_place_to_cut(self, op: Operation) -> bool:
        """Waits for the place of the last cut to come round again, so that a loop gives the same graph each time."""
        if self._cut is None or len(recorded) >= 2 * OPERATIONS:
            self._cut = (op, user_stack())
            return True
        return op is self._cut[0] and user_stack() == self._cut[1]


budget = Budget()
