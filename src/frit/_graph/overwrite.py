"""Writes to a part of a storage by a kernel that also computes what is written, so that no temporary is needed."""

from collections.abc import Sequence
from typing import Any

from frit._callsite import user_line
from frit._fusion.execute import compute, prepare
from frit._fusion.interpret import Destination
from frit._fusion.trace import VECTOR_BYTES
from frit._graph.budget import budget
from frit._graph.evaluate import buffer_of
from frit._graph.record import node_of
from frit._graph.value import Value, locate, stored, whole_node
from frit._primitives.elementwise import COPY
from frit._primitives.form import Form
from frit._primitives.movement import WRITE
from frit._primitives.node import Node, Operation, computed, operation_of
from frit._records import profile


class _Planned:
    """A write that is ready to run. Its roots are the write and the old contents, whose holders are counted so."""

    def __init__(self, roots: list[Node], destination: Destination) -> None:
        self._roots, self._destination = roots, destination
        self._trace, variant, self._expected = prepare(roots, destination[0].address + destination[1])
        self._runner = variant.runner()

    def is_old_held(self) -> bool:
        """By anything but the storage and the write's own graph."""
        return self._trace.holders(1, self._expected) > 1

    def is_old_needed(self) -> bool:
        """By a part of that graph which the program holds, and which stays a recipe."""
        return 1 in self._runner.settlement.needed

    def is_safe(self) -> bool:
        return not (self.is_old_held() or self._runner.overlaps(self._trace, self._destination))

    def run(self, elsewhere: Destination | None = None) -> None:
        self._runner.run(self._trace, elsewhere or self._destination)


def _margins(form: Form, offset: int, total: int) -> list[tuple[Form, int]] | None:
    """If the view is a box within `total` elements: views, with their offsets, that together cover the rest."""
    dims = sorted((abs(stride), extent) for extent, stride in zip(form.shape, form.strides) if extent > 1)
    if not dims or dims[0][0] != 1:
        return None
    start, span = offset + form.low, dims[0][1]
    margins = [(form.viewed((start,)), 0)]
    for level, (stride, extent) in enumerate(dims[1:], 1):
        if stride < span:
            return None
        gaps = [*reversed(dims[level + 1 :]), (stride, extent - 1), (1, stride - span)]
        margins.append((form.viewed(tuple(n for _, n in gaps), tuple(step for step, _ in gaps)), start + span))
        span += (extent - 1) * stride
    margins.append((form.viewed((total - start - span,)), start + span))
    return [margin for margin in margins if margin[0].size]


def root_of(op: Operation, operands: Sequence[Any]) -> Node:
    node = node_of(op, operands)[0]
    if profile.enabled:
        node.line = user_line()
    return node


def _is_movable(value: Value, op: Operation) -> bool:
    """Whether the write copies all of a pending node, unchanged."""
    form = op.form(0)
    node = whole_node(value, form.permuted(form.memory_order()))
    return node is not None and node.buffer is None and form.dtype is op.result.dtype is node.op.result.dtype


def _moving(target: Value, op: Operation, value: Value, destination: Destination) -> bool:
    """For `a[s] = f(a[s])`. The right-hand side is held, if only by the call, and its recipe needs the old contents.

    So the recipe moves to a node that nothing holds, and afterwards the right-hand side is a copy of what was written.
    """
    held, moved, storage = locate(value)[0], Node(), target._storage
    moved.become(held)
    roots = [root_of(op, (value,)), storage.node]
    roots[0].inputs = (moved,)
    del moved
    try:
        held.inputs = ()
        planned = _Planned(roots, destination)
        if planned.is_safe() and not planned.is_old_needed():
            planned.run()
    finally:
        held.become(roots[0].inputs[0])
        if roots[0].visits and held.buffer is None:
            written = op.result.permuted(op.form(0).memory_order())
            held.op = operation_of(COPY, (written,), written.viewed(written.shape), (written.dtype,))
            held.inputs, held.offsets, held.visits = (storage.node,), (target._offset,), 1
    return roots[0].visits > 0


def _into_new_buffer(target: Value, planned: _Planned, destination: Destination) -> bool:
    """For a stencil: copying the margins costs less than making a temporary and copying the middle."""
    storage, form = target._storage, target._form
    total, ragged = divmod(storage.nbytes, form.dtype.itemsize)
    if 2 * form.size < total or ragged or destination[0].address % VECTOR_BYTES:
        return False
    margins = _margins(form, target._offset, total)
    if margins is None:
        return False
    replacement = form.device.allocate(storage.nbytes)
    for margin, first in margins:
        old = stored(Value, margin, storage, first, None, False)
        compute([root_of(operation_of(WRITE, (margin,), margin), (old,))], (replacement, first * form.dtype.itemsize))
    planned.run((replacement, destination[1]))
    if planned.is_old_held():  # The old contents live on, perhaps only for pending work.
        budget.note_filled(storage.nbytes)
    storage.node = computed(replacement)
    return True


def overwrite(target: Value, op: Operation, operands: Sequence[Any]) -> bool:
    """False, with nothing written, if that could change something that is still to be read."""
    storage = target._storage
    destination = buffer_of(target)[0], target._offset * op.result.dtype.itemsize
    planned = _Planned([root_of(op, operands), storage.node], destination)
    is_safe = planned.is_safe()
    if is_safe and not planned.is_old_needed():
        planned.run()
        return True
    if op.primitive is not WRITE or storage.is_lent():
        return False
    if is_safe and _is_movable(operands[0], op):
        del planned
        if _moving(target, op, operands[0], destination):
            return True
        planned = _Planned([root_of(op, operands), storage.node], destination)
    return _into_new_buffer(target, planned, destination)
