"""Runs the same work on many values, step after step, without recording a node for each.

The work is recorded once, on stand-ins, and its plan is kept. After that a run only gathers addresses. It applies when
nothing else can see the targets, and the other values are in memory, or are short recipes, as clipped gradients are.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import repeat
from operator import attrgetter, is_
from sys import getrefcount
from typing import Any
from weakref import ref

from frit._config import settings
from frit._fusion.execute import Variant, prepare
from frit._fusion.interpret import Interpretation
from frit._fusion.trace import VECTOR_BYTES
from frit._graph.budget import compute_all
from frit._graph.pending import alive, dependents, recorded
from frit._graph.value import Value, fresh, locate
from frit._memo import Memo
from frit._ops.operand import Operand
from frit._ops.stand_ins import tracing
from frit._primitives.form import Form
from frit._primitives.node import Node, computed, pending
from frit._records import profile
from frit._runtime.device import Buffer

FEWEST, DEEPEST = 4, 3  # values in a column; operations in a recipe

# Of stand-ins for the columns and the shared arguments.
# It rewrites the targets, or gives a 0-d value. False says that it cannot.
Work = Callable[[list[list[Any]], list[Any]], Any]

_form_of, _address_of, _inputs_of = attrgetter("_form"), attrgetter("buffer.address"), attrgetter("inputs")
_buffer_of, _offsets_of, _op_of = attrgetter("buffer"), attrgetter("offsets"), attrgetter("op")


def plain_nodes(values: Sequence[Any]) -> list[Any]:
    """None for a value that starts inside its node, or that foreign code may change."""
    return [each._node or (None if each._offset or each._storage.loans else each._storage.node) for each in values]


_example = fresh(Value, None, computed(Buffer(0, 0)))  # type: ignore[arg-type]
_PRIVATE = max(map(getrefcount, plain_nodes([_example])))  # that of a listed node that only its value refers to


class _Given:
    """The leaves and the numbers of one run, and in `key` how they make up its values."""

    def __init__(self) -> None:
        self.leaves: list[Node] = []  # the columns', in order
        self.shared: dict[Node, int] = {}
        self.numbers: list[Any] = []
        self.recipes: list[Node] = []
        self.key: list[Any] = []

    def refer(self, each: Any) -> tuple[bool, int]:
        """Whether it is a node, and its place."""
        if type(each) is Node:
            return True, self.shared.setdefault(each, len(self.shared))
        self.numbers.append(each)
        return False, len(self.numbers) - 1

    def add(self, column: Sequence[Value], deepest: int) -> bool:
        """Each operation of the recipes reads one node of its own, and then what all the others at that depth do."""
        nodes = plain_nodes(column)
        levels: list[Any] = []
        if not all(nodes):
            return False
        while not all(map(_buffer_of, nodes)):
            recipes = [node for node in nodes if node.buffer is None]
            inputs = list(map(_inputs_of, recipes))
            if (
                len(levels) == deepest
                or set(map(len, inputs)) != {len(inputs[0]) or 1}
                or any(map(_offsets_of, recipes))
            ):
                return False
            firsts, *others = zip(*inputs)
            if not all(all(map(is_, each, repeat(each[0]))) for each in others):
                return False
            if len(recipes) == len(nodes):
                ops, nodes = tuple(map(_op_of, nodes)), list(firsts)
            else:
                ops = tuple([None if node.buffer else node.op for node in nodes])
                nodes = [node if node.buffer else node.inputs[0] for node in nodes]
            if set(map(type, nodes)) != {Node}:
                return False
            levels.append((ops, tuple([self.refer(each[0]) for each in others])))
            self.recipes += recipes
        self.leaves += nodes
        self.key.append((tuple(map(_form_of, column)), *levels))
        return True


class _Sweep:
    """What is remembered of one work on one set of forms."""

    def __init__(self, variant: Variant, places: dict[int, int], replaced: dict[int, int], numbers: list[int]) -> None:
        self._variant: Variant | None = variant
        self._places, self._replaced, self._numbers = places, replaced, numbers
        self.result: Form | None = None
        self.runner: Any = None

    def is_ready(self, count: int, cells: int) -> bool:
        """On the CPU, not until the work is hot."""
        if self._variant is not None and not isinstance(plan := self._variant.runner(), Interpretation):
            from frit._fusion.in_place import InPlace, may_overwrite

            if may_overwrite(plan, self._replaced):
                self.runner = InPlace(plan, self._places, count, cells, self._numbers)
            self._variant = None
        return self.runner is not None


_sweeps: Memo[Any, _Sweep | None] = Memo(32)


def _planned(work: Work, given: _Given, leaves: list[Node], kinds: Sequence[Any], targets: int) -> _Sweep | None:
    """A number stands in as its own place, which is how it is recognised among the trace's scalars."""
    shared, first, columns = leaves[len(given.leaves) :], 0, []

    def stand_in(is_node: bool, place: int) -> Any:
        return shared[place] if is_node else float(place)

    def applied(op: Any, source: Node, others: Any) -> Node:
        node = pending(op, (source, *[stand_in(*each) for each in others]))
        recorded.append(ref(node))
        return node

    for forms, *levels in given.key:
        nodes, first = leaves[first : first + len(forms)], first + len(forms)
        for ops, others in reversed(levels):
            nodes = [applied(op, node, others) if op else node for op, node in zip(ops, nodes)]
        columns.append([fresh(Operand, form, node) for form, node in zip(forms, nodes)])
    arguments = [fresh(Operand, form, stand_in(*place)) if form else stand_in(*place) for form, place in kinds]
    with tracing():
        result = work(columns, arguments)
    if result is False:
        return None
    outputs = [each for column in columns[:targets] for each in column] if targets else [result]
    roots = [locate(each)[0] for each in outputs]
    if any(root.buffer for root in roots):
        return None
    trace, variant, _ = prepare(roots)
    number_of = {node: number for number, node in enumerate(trace.nodes)}
    places = {number_of[leaf]: place for place, leaf in enumerate(leaves) if leaf in number_of}
    places |= {root: root for root in range(len(roots))} if targets else {0: len(leaves)}
    replaced = {root: number_of.get(leaves[root], -1 - root) for root in range(len(roots) if targets else 0)}
    sweep = _Sweep(variant, places, replaced, list(map(int, trace.scalars)))
    sweep.result = None if targets else result._form
    return sweep


def _rehearsed(work: Work, given: _Given, kinds: Sequence[Any], targets: int) -> _Sweep | None:
    leaves = [computed(Buffer(0, node.nbytes)) for node in (*given.leaves, *given.shared)]
    try:
        return _planned(work, given, leaves, kinds, targets)
    except BaseException:  # Its traceback holds pending nodes, which a cut would compute from those null addresses.
        for node in dependents(alive(), set(leaves)):
            node.settle(Buffer(0, 0))
        raise


def is_worth_sweeping(column: Sequence[Value]) -> bool:
    if len(column) < FEWEST or profile.enabled:
        return False
    return settings.jit != "never" or not column[0]._form.device.is_host


def sweep(name: Hashable, work: Work, columns: Sequence[Sequence[Any]], targets: int, shared: Sequence[Any]) -> Any:
    """Does the work now, to the first `targets` columns. Gives True, or its value if there are no targets; else None.

    `name` stands for the work in a cache. `shared` has floats and values. The caller holds the lock, with the tape off.
    """
    given, kinds = _Given(), []
    if not all(given.add(column, 0 if place < targets else DEEPEST) for place, column in enumerate(columns)):
        return None
    for each in shared:
        form, each = (each._form, plain_nodes([each])[0]) if isinstance(each, Value) else (None, each)
        if each is None:
            return None
        kinds.append((form, given.refer(each)))
    if any(node.nbytes > VECTOR_BYTES for node in given.shared):
        return None
    written = [each for column in columns[:targets] for each in column]
    if max(map(getrefcount, given.leaves[: len(written)]), default=0) > _PRIVATE + 1:  # The slice is the other list.
        return None
    key = (name, targets, *kinds, *given.key)
    try:
        found = _sweeps[key]
    except KeyError:
        devices = {each._form.device for column in columns for each in column}
        is_plain = len(devices) == 1 and all(each._form.size for column in columns for each in column)
        found = _sweeps.keep(key, _rehearsed(work, given, kinds, targets) if is_plain else None)
    if found is None or not found.is_ready(len(given.leaves), len(given.shared) + (not targets)):
        return None
    compute_all(list(given.shared))
    result: Any = found.result and found.result.device.allocate(found.result.nbytes)
    addresses, cells = list(map(_address_of, given.leaves)), list(map(_buffer_of, given.shared))

    def settle() -> None:
        for each in written:
            if each._node is None:
                each._storage.version += 1
        for node in given.recipes if targets else ():  # Their work has been done, so nothing else need do it.
            node.visits = 1

    if not found.runner.run(addresses, cells, result, given.numbers, settle):
        return None
    return found.result is None or fresh(columns[0][0]._cls, found.result, computed(result))
