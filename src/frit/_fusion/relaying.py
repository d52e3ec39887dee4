"""Keeps data in the order that a library left it in, although the program is promised another.

A convolution has its channels last, and the program gets a relay: a pending copy in C order. This pass makes steps
read what a relay reads. An elementwise step that does so gets a twin, which works in that same order, and becomes a
relay of its twin. A copy back to channels last then has nothing to do, so between two convolutions nothing is
transposed. A relay is computed only for what needs its very bytes.
"""

from copy import copy

from frit._fusion.cutting.index import along, collapsed, combined, coordinates
from frit._fusion.graph import Read, Scalar, Step
from frit._fusion.holding import Settlement, settlement
from frit._primitives.elementwise import COPY, Elementwise
from frit._primitives.form import Form
from frit._primitives.node import Operation, operation_of
from frit._primitives.reduction import Reduction
from frit._primitives.relay import RELAY, relay_of


def _through(read: Read, relayed: Read) -> Read | None:
    """The same elements, from where the relay takes them; None if no strides can say that."""
    form = read.form
    extents, (strides,) = collapsed(relayed.form.shape, [relayed.form.strides])
    index = along(
        range(len(form.shape)), [stride * (n > 1) for n, stride in zip(form.shape, form.strides)], read.offset
    )
    found = coordinates(index, extents, form.shape) if form.dtype is relayed.form.dtype else None
    if found is None:
        return None
    index = combined(relayed.offset, zip(found, strides))
    strides = [index.stride(axis) if extent > 1 else 0 for axis, extent in enumerate(form.shape)]
    return relayed._replace(form=form.viewed(form.shape, tuple(strides)), offset=index.start)


def _is_plain_copy(step: Step) -> bool:
    """Whether it only rearranges all of a pending step."""
    read = step.reads[0]
    return step.op.primitive is COPY and read.form.dtype is step.op.result.dtype and read.source.nbytes == step.nbytes


def _fill(step: Step, op: Operation, operands: list[Read | Scalar], result: Form) -> None:
    kinds = tuple(each.form if isinstance(each, Read) else each.dtype for each in operands)
    step.op, step.operands = operation_of(op.primitive, kinds, result, op.parameter), operands


class Relaying:
    """`steps` compute what the given ones do, and have their numbers. If `loose`, a root may be left as a relay."""

    def __init__(self, steps: list[Step], loose: bool) -> None:
        self.steps = self._given = steps
        self._copies: dict[Step, Step] = {}
        self._twins: dict[Step, tuple[Step, Operation]] = {}  # by the given step, with its relay
        self._relayed: dict[Step, Read] = {}  # what each relay reads, by the given step
        if any(not step.leaf and step.op.primitive is RELAY for step in steps):
            self.steps, self._count = [], 1 + max(step.number for step in steps)
            for step in steps:
                self._add(step)
            self._drop_unread_relays(loose)

    def _read(self, step: Step, read: Read) -> Read:
        relayed = self._relayed.get(read.source)
        if relayed is not None and relayed.form.contiguous and read.form.dtype is relayed.form.dtype:
            return relayed._replace(form=read.form, offset=relayed.offset + read.offset)
        takes_any_strides = isinstance(step.op.primitive, Elementwise | Reduction)
        direct = _through(read, relayed) if relayed is not None and takes_any_strides else None
        return direct or read._replace(source=self._copies[read.source])

    def _add(self, given: Step) -> None:
        step = self._copies[given] = copy(given)
        if not given.leaf:
            operands = [self._read(given, each) if isinstance(each, Read) else each for each in given.operands]
            _fill(step, given.op, operands, given.op.result)
            moved = [new for old, new in zip(given.reads, step.reads) if new.source is not self._copies[old.source]]
            whole = [read.form for read in moved if read.form.distinct == given.op.result.size]
            if given.op.primitive is RELAY or (whole and _is_plain_copy(given)):
                self._relayed[given] = step.reads[0]
            elif whole and isinstance(given.op.primitive, Elementwise):
                self._give_twin(given, whole[0])
        self.steps.append(step)

    def _give_twin(self, given: Step, model: Form) -> None:
        step, order = self._copies[given], model.memory_order()
        block = step.op.result.viewed(model.permuted(order).shape)
        form = block.permuted([order.index(axis) for axis in range(len(order))])
        if form.contiguous:
            return
        twin = Step(self._count, nbytes=step.nbytes, visits=step.visits, owner=step.node_number)
        operands = [
            each._replace(form=each.form.permuted(order)) if isinstance(each, Read) else each for each in step.operands
        ]
        _fill(twin, step.op, operands, block)
        step.op, step.operands = relay_of(form), [Read(twin, form)]
        self._twins[given], self._relayed[given] = (twin, step.op), step.reads[0]
        self._count += 1
        self.steps.append(twin)

    def _drop_unread_relays(self, loose: bool) -> None:
        """What such a relay reads is held, or asked for, in its place."""
        read = {each.source for step in self.steps for each in step.reads}
        dropped = set()
        for given, relayed in self._relayed.items():
            step, source = self._copies[given], relayed.source
            if step not in read and (loose or not step.root):
                dropped.add(step)
                source.held |= step.held
                source.root |= step.root
        self.steps = [step for step in self.steps if step not in dropped]

    def settlement(self, stored: set[Step]) -> Settlement:
        """A node whose twin alone is stored stays pending, as a relay of that buffer."""
        if not self._copies:
            return settlement(self._given, stored)
        itself = {given for given, step in self._copies.items() if step in stored}
        twinned = {given for given, (twin, _) in self._twins.items() if twin in stored} - itself
        found = settlement(self._given, itself | twinned)
        twins = {given.number: self._twins[given] for given in twinned}
        return found._replace(
            stored=[twins[number][0].number if number in twins else number for number in found.stored],
            relays={twin.number: (number, op) for number, (twin, op) in twins.items()},
        )
