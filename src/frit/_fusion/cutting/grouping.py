"""Cuts a graph into kernels.

It goes from the roots back to the leaves. By the time it reaches a step, it knows every kernel and index at which the
step is needed, and either computes it at each of them or stores it.
"""

from collections import defaultdict
from typing import Any

from frit._fusion.cutting.groups import Group, Role, group_for, is_long, is_scan, stands_alone
from frit._fusion.cutting.index import Index, covers
from frit._fusion.cutting.profit import Profit, Use, is_single, unrolled_count, written_out
from frit._fusion.graph import Read, Scalar, Step
from frit._primitives.library import Opaque
from frit._primitives.movement import CHECK, GATHER
from frit._runtime.device import Target

SIBLINGS_TRIED = 16


def _originals(steps: list[Step], kept: set[Step]) -> dict[Step, Step]:
    """For each step, the first one that computes the same thing."""
    originals: dict[Step, Step] = {}
    seen: dict[tuple[Any, ...], Step] = {}
    for step in steps:
        originals[step] = step
        if not step.leaf:
            operands = (
                each.position if isinstance(each, Scalar) else (originals[each.source], *each[1:])
                for each in step.operands
            )
            first = seen.setdefault((step.op, *operands), step)
            if step not in kept:
                originals[step] = first
    return originals


class Grouping:
    """`groups` are in the order in which they run. `stored` gives each stored step's group and the reason."""

    def __init__(self, steps: list[Step], kept: set[Step], target: Target) -> None:
        self.originals = _originals(steps, kept)
        sources = {step: [self.originals[read.source] for read in step.reads] for step in steps}
        self._profit = Profit(steps, sources, kept, target)
        self.groups: list[Group] = []
        self.stored: dict[Step, tuple[Group, str]] = {}
        self._uses: dict[Step, dict[Use, None]] = defaultdict(dict)
        self._first_user: dict[Step, Group] = {}
        self._required = {step: "it was asked for" if step.root else "the program holds it" for step in kept}
        for position, step in reversed(list(enumerate(steps))):
            if not step.leaf and (step in self._required or step in self._uses):
                self._place(step, position)
        self.groups.reverse()
        del self._profit, self._uses, self._first_user, self._required  # A plan keeps this object, for `explain`.

    def is_fusable(self, step: Step, position: int) -> bool:
        """Whether the step could compute that operand itself, rather than read it from memory."""
        read = step.operands[position]
        assert isinstance(read, Read)
        source = self.originals[read.source]
        if source.leaf or (step.op.primitive is GATHER and position == 0) or isinstance(step.op.primitive, Opaque):
            return False
        return read.form.dtype is source.op.result.dtype

    def _reason_to_store(self, step: Step, uses: list[Use]) -> str | None:
        if step in self._required:
            return self._required[step]
        if stands_alone(step) and not is_scan(step):
            return f"{step.op.primitive.name} ends a kernel"
        if step in self._profit.crowded:
            return "it is one of many reductions in one expression"
        if not all(group.can_compute(step, index) for group, index in uses):
            if is_scan(step):
                return "a scan ends a kernel, unless its user goes along the same contiguous rows"
            return "its user runs over axes that cannot be mapped to its own"
        if step.op.primitive is CHECK and not any(
            covers(index, index.axes, group.extents, step.op.result.size) for group, index in uses
        ):
            return "every index must be checked, and its users need only some"
        return self._profit.objection(step, uses)

    def _place(self, step: Step, position: int) -> None:
        uses = list(self._uses.pop(step, ()))
        reason = self._reason_to_store(step, uses)
        if reason is None:
            for group, index in uses:
                self._include(group, step, index)
            return
        home = None if stands_alone(step) else self._existing_home(step, uses)
        if home is None:
            home = group_for(step, position)
            self.groups.append(home[0])
        group, index = home
        self.stored[step] = group, reason
        group.stores.append((step, index))
        group.arguments += 1 + len(group.extents)
        group.stores_folded |= not set(index.axes).isdisjoint(group.axes(Role.FOLDED))
        self._include(group, step, index)

    def _fits(self, group: Group, step: Step, index: Index) -> bool:
        if isinstance(group.last.op.primitive, Opaque) or self._profit.is_full(group, step):
            return False
        fold, folded = self._profit.fold.get(step), group.shape(Role.FOLDED)
        if not (group.can_store(step, index, fold) and group.can_compute(step, index)):
            return False
        if folded and self._profit.spread[step] - {folded}:  # Its own reductions would need kernels of their own.
            return False
        return fold is None or self._profit.suits_fold(group, step, index)

    def _existing_home(self, step: Step, uses: list[Use]) -> Use | None:
        """The first kernel that needs the step can store it on the way. So can an earlier one that reads the same."""
        first = self._first_user.get(step)
        there = [use for use in uses if use[0] is first and step not in self._profit.crowded]
        reads = {each for each in self._profit.reads[step] if is_single(step) or not is_single(each)}
        if len(there) == 1 and step not in self._loaded_by(there[0][0]) and self._fits(there[0][0], step, there[0][1]):
            return there[0]
        for group in self.groups[: -SIBLINGS_TRIED - 1 : -1]:
            if (first is None or group.position < first.position) and group.reads & reads:
                index = group.place_for(step)
                if index is not None and not group.last.writes and self._fits(group, step, index):
                    return group, index
        return None

    def _loaded_by(self, group: Group) -> set[Step]:
        """What the group can only read from memory."""
        return {
            self.originals[operand.source]
            for step in {step for step, _ in group.members}
            for position, operand in enumerate(step.operands)
            if isinstance(operand, Read) and not self.is_fusable(step, position)
        }

    def _include(self, group: Group, step: Step, index: Index) -> None:
        opaque = isinstance(step.op.primitive, Opaque)
        reads = [None] * len(step.operands) if opaque else group.include(step, index).reads
        group.cost += max(step.op.primitive.cost, 1) * written_out(group, index) * unrolled_count(step)
        group.reads |= self._profit.reads[step]
        if is_long(step) or is_scan(step) or step in group.under_fold:
            group.under_fold.update(self.originals[read.source] for read in step.reads)
        for position, (operand, place) in enumerate(zip(step.operands, reads)):
            if isinstance(operand, Scalar):
                group.arguments += 1 + (operand.dtype.kind == "c")
                continue
            source = self.originals[operand.source]
            first = self._first_user.setdefault(source, group)
            if group.position < first.position:
                self._first_user[source] = group
            if place is not None and self.is_fusable(step, position):
                self._uses[source][group, place] = None
                continue
            group.arguments += 1 + len(group.extents)
            if not source.leaf:
                self._required.setdefault(source, f"{step.op.primitive.name} reads it from memory")
