"""Reads a pending graph into a key for the plan cache, and the pointers and scalars that differ from run to run."""

import sys
from itertools import islice
from operator import gt
from sys import getrefcount
from typing import Any

from frit._primitives.node import Node

VECTOR_BYTES = 16
MOST_VISITS = 3  # More than this many count as the same.

if sys.implementation.name != "cpython" or not getattr(sys, "_is_gil_enabled", lambda: True)():
    raise ImportError("frit relies on CPython's reference counts, and needs its GIL: run python with -X gil=1")

# The reference count of a node that only a list refers to, as `map` sees it.
_LISTED = next(map(getrefcount, [Node()]))


class Trace:
    """The nodes under some roots, numbered breadth first, the roots first.

    The key lists, for a computed node, its misalignment; for a pending one, its operation and the number of each input
    node. Then come the reads at an offset. Reading a computed node at an offset takes a window, a pointer of its own,
    so that `a[i]` is the same graph for every i.
    """

    __slots__ = ("key", "nodes", "scalars", "visits", "windows")

    def __init__(self, roots: list[Node]) -> None:
        nodes = list(roots)
        numbers = {root: number for number, root in enumerate(roots)}
        key: list[Any] = [len(roots)]
        scalars: list[Any] = []
        unusual = []
        count = len(nodes)
        for node in nodes:
            if node.buffer is not None:
                key.append(node.buffer.address % VECTOR_BYTES)
                continue
            key.append(node.op)
            for source in node.inputs:
                if type(source) is Node:
                    number = numbers.setdefault(source, count)
                    key.append(number)
                    if number == count:
                        nodes.append(source)
                        count += 1
                else:
                    scalars.append(source)
            if node.offsets is not None or node.visits:
                unusual.append(node)

        self.visits = tuple([(numbers[node], min(node.visits, MOST_VISITS)) for node in unusual if node.visits])
        windows: dict[tuple[int, int], int] = {}
        for node in unusual:
            for position, offset in enumerate(node.offsets or ()):
                if not offset:
                    continue
                source = node.inputs[position]
                if source.buffer is None:
                    key.append((numbers[node], position, offset, None))
                else:
                    start = offset * node.op.form(position).dtype.itemsize
                    window = windows.setdefault((numbers[source], start), len(windows))
                    key.append((numbers[node], position, (source.buffer.address + start) % VECTOR_BYTES, window))
        self.nodes, self.key, self.scalars = nodes, tuple(key), scalars
        self.windows = list(windows)  # (node number, first byte)

    def expected_references(self) -> list[int]:
        """The reference count of each node if it had no holder but the graph, and the caller's list of roots."""
        numbers = {id(node): number for number, node in enumerate(self.nodes)}
        expected = [_LISTED + (number < self.key[0]) for number in range(len(self.nodes))]
        for node in self.nodes:
            for source in node.inputs:
                if type(source) is Node:
                    expected[numbers[id(source)]] += 1
        return expected

    def held(self, expected: list[int]) -> bytes:
        """For each node, whether something outside the graph refers to it: an array, a storage or a pending node.

        CPython's reference counts already say so, at no cost to recording. A stray reference, such as a local variable,
        only makes a node look held, which costs time and never a result.
        """
        return bytes(map(gt, map(getrefcount, self.nodes), expected))

    def holders(self, number: int, expected: list[int]) -> int:
        return next(map(getrefcount, islice(self.nodes, number, None))) - expected[number]
