"""The list of pending nodes, and what can be read off it."""

from collections import Counter
from itertools import chain
from operator import attrgetter, call, sub
from sys import getrefcount
from weakref import ref

from frit._fusion.holding import EXPANSION, LONGEST_RECIPE
from frit._primitives.node import Node, computed
from frit._primitives.relay import RELAY
from frit._runtime.device import Buffer

SMALL_BYTES = 1 << 20

recorded: list[ref[Node]] = []

_inputs, _result_bytes = attrgetter("inputs"), attrgetter("op.result.nbytes")


def alive() -> list[Node]:
    """The pending nodes, in program order. A relay whose work is done has only to stay as it is, and is left out."""
    count = len(recorded)  # Other threads may append meanwhile.
    living = filter(None, map(call, recorded[:count]))
    nodes = [node for node in living if node.buffer is None and not (node.visits and node.op.primitive is RELAY)]
    recorded[:count] = map(ref, nodes)
    return nodes


def _sources(node: Node) -> list[Node]:
    return [source for source in node.inputs if type(source) is Node]


def last_of(nodes: list[Node]) -> list[Node]:
    """Those that none of the others reads."""
    consumed = set(chain.from_iterable(map(_inputs, nodes)))
    return [node for node in nodes if node not in consumed]


def unconsumed(nodes: list[Node]) -> list[Node]:
    """The same, except recipes whose work has been done once."""
    return [node for node in last_of(nodes) if not node.visits]


def storable(nodes: list[Node]) -> list[Node]:
    """Leaves out those that are much larger than their sources: the program may be halfway through an expression."""
    if max(map(_result_bytes, nodes), default=0) <= SMALL_BYTES:
        return nodes
    source_bytes: dict[Node, int] = {}
    runs: dict[Node, int] = {}  # For a node that is left out: how long the run of such nodes is.
    for node in nodes:
        if (nbytes := node.op.result.nbytes) <= SMALL_BYTES:
            continue
        sources = _sources(node)
        largest = max([source_bytes.get(source, source.nbytes) for source in sources], default=0)
        run = 1 + max((runs.get(source, 0) for source in sources), default=0)
        expands = nbytes > 2 * EXPANSION * largest and run <= LONGEST_RECIPE
        source_bytes[node] = largest if expands else nbytes
        if expands:
            runs[node] = run
    return [node for node in nodes if node not in runs]


def abandoned(nodes: list[Node]) -> set[Node]:
    """The computed nodes that nothing but these refers to."""
    readers = Counter(source for node in nodes for source in _sources(node) if source.buffer is not None)
    readers[computed(Buffer(0, 0))] = 0  # Its count is that of a node with no holder.
    references = list(map(sub, map(getrefcount, readers), readers.values()))
    return {node for node, count in zip(readers, references) if count <= references[-1]}


def dependents(nodes: list[Node], sources: set[Node]) -> list[Node]:
    reached = set(sources)
    for node in nodes:
        if not reached.isdisjoint(node.inputs):
            reached.add(node)
    return [node for node in nodes if node in reached]
