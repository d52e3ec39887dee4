"""Reads a pending graph into a key for the plan cache, and the pointers and scalars that differ from run to run."""

from operator import attrgetter, sub
from sys import getrefcount
from typing import Any

from frit._primitives.node import Node

VECTOR_BYTES = 16

_revisited = attrgetter("revisited")


def _reference_counts(nodes: list[Node]) -> list[int]:
    return list(map(getrefcount, nodes))


# What `_reference_counts` reports for a node that only the list refers to.
_LISTED = _reference_counts([Node()])[0]


class Trace:
    """The nodes under some roots, numbered breadth first, the roots first.

    The key lists, for a computed node, its misalignment; for a pending one, its operation and the number of each input
    node. Then come the reads at an offset. Reading a computed node at an offset takes a window, a pointer of its own,
    so that `a[i]` is the same graph for every i.
    """

    __slots__ = ("key", "nodes", "scalars", "windows")

    def __init__(self, roots: list[Node]) -> None:
        nodes = list(roots)
        numbers = {root: number for number, root in enumerate(roots)}
        key: list[Any] = [len(roots)]
        scalars: list[Any] = []
        shifted = []
        note, find = key.append, numbers.get
        for node in nodes:
            if node.buffer is not None:
                note(node.buffer.address % VECTOR_BYTES)
                continue
            note(node.op)
            for source in node.inputs:
                if type(source) is Node:
                    number = find(source)
                    if number is None:
                        number = numbers[source] = len(nodes)
                        nodes.append(source)
                    note(number)
                else:
                    scalars.append(source)
            if node.offsets is not None:
                shifted.append(node)

        windows: dict[tuple[int, int], int] = {}
        for node in shifted:
            for position, offset in enumerate(node.offsets or ()):
                if not offset:
                    continue
                source = node.inputs[position]
                if source.buffer is None:
                    note((numbers[node], position, offset, None))
                else:
                    start = offset * node.op.form(position).dtype.itemsize
                    window = windows.setdefault((numbers[source], start), len(windows))
                    note((numbers[node], position, (source.buffer.address + start) % VECTOR_BYTES, window))
        self.nodes, self.key, self.scalars = nodes, tuple(key), scalars
        self.windows = list(windows)  # (node number, first byte)

    def holders(self, expected: list[int]) -> list[int]:
        """For each node, how many things outside the graph refer to it: arrays, storages and other pending nodes.

        CPython's reference counts already say so, at no cost to recording. A stray reference, such as a local variable,
        only makes a node look held, which costs time and never a result.
        """
        return list(map(sub, _reference_counts(self.nodes), expected))

    def expected_references(self) -> list[int]:
        """The reference count of each node if it had no holder but the graph, and the caller's list of roots."""
        numbers = {id(node): number for number, node in enumerate(self.nodes)}
        expected = [_LISTED + (number < self.key[0]) for number in range(len(self.nodes))]
        for node in self.nodes:
            for source in node.inputs:
                if type(source) is Node:
                    expected[numbers[id(source)]] += 1
        return expected

    def revisits(self) -> bytes:
        return bytes(map(_revisited, self.nodes))
