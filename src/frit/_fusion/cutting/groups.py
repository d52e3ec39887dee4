"""Groups of steps that become one kernel, and what may legally join them.

A group has axes. Outer ones enumerate its results, folded ones are those of its long reductions or its scan, and an
unrolled one belongs to short reductions, which are written out term by term. A reduction may also cross a group: at
each place along the folded axes, it folds the only outer one. A member is a step together with the index at which the
kernel needs it; the same step may be a member at several.
"""

from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from math import prod
from typing import NamedTuple

from frit._fusion.cutting.index import Index, along, collapsed, combined, coordinates, counting, covers
from frit._fusion.graph import Read, Step
from frit._primitives.form import Form, Shape
from frit._primitives.library import Opaque
from frit._primitives.movement import GATHER, SCATTER, WRITE
from frit._primitives.node import Operation
from frit._primitives.reduction import Reduction, Scan

SHORT = 16  # Extents up to this are part of a kernel's source, and reductions this short are unrolled.


class Role(Enum):
    OUTER = "outer"
    FOLDED = "folded"
    UNROLLED = "unrolled"
    PIECE = "piece"  # which piece of the folded axes a program takes, in a kernel that is split


def folded_shape(step: Step) -> Shape:
    """The extents that a reduction folds, without those of 1."""
    shape = step.op.form(0).shape
    return tuple(extent for extent in shape[len(shape) - step.op.parameter :] if extent > 1)


def is_long(step: Step) -> bool:
    return not step.leaf and isinstance(step.op.primitive, Reduction) and prod(folded_shape(step)) > SHORT


def is_scan(step: Step) -> bool:
    return isinstance(step.op.primitive, Scan)


def stands_alone(step: Step) -> bool:
    """Whether it needs a kernel of its own to be stored."""
    return isinstance(step.op.primitive, Opaque | Scan) or step.writes


def domain(op: Operation) -> Shape:
    """The shape that its kernel's outer axes run over."""
    return op.form(1).shape if op.primitive is SCATTER else op.result.shape


@lru_cache(4096)
def _positions(op: Operation, index: Index, extents: Shape) -> tuple[Index, ...] | None:
    """Where a kernel with those extents reads each operand, and then the address; None if one is not affine."""
    shape = domain(op)
    views = [form.strides[: len(shape)] for form in op.operands if isinstance(form, Form)]
    if op.primitive is GATHER:
        views = [(0,) * len(shape), views[1], op.parameter.strides]
    elif op.primitive is SCATTER:
        views.append(op.parameter[0].strides)
    elif op.primitive is WRITE:
        views.append(op.result.strides)
    walked, strides = collapsed(shape, views)
    found = coordinates(index, walked, extents)
    return None if found is None else tuple(combined(0, zip(found, each)) for each in strides)


class Member(NamedTuple):
    reads: list[Index | None]  # where it reads each operand; None for a scalar
    folded: tuple[int, ...] = ()  # the axes that a reduction folds
    address: Index = Index()  # the static part of the position that it gathers from or writes to


@dataclass(eq=False)
class Group:
    last: Step  # the step that it was made for; groups run in the order of these
    position: int
    extents: list[int] = field(default_factory=list)
    roles: list[Role] = field(default_factory=list)
    members: dict[tuple[Step, Index], Member] = field(default_factory=dict)  # users before what they use
    stores: list[tuple[Step, Index]] = field(default_factory=list)
    cost: int = 0
    arguments: int = 0
    reads: set[Step] = field(default_factory=set)  # the steps whose data its members start from
    under_fold: set[Step] = field(default_factory=set)  # the steps that its long reductions and scans use
    stores_folded: bool = False  # whether it stores something for each element of the folded axes
    is_crossed: bool = False  # whether a reduction crosses it
    uses_scan: bool = False  # whether it goes on from a scan without storing it

    def axes(self, *roles: Role) -> list[int]:
        return [axis for axis, role in enumerate(self.roles) if role in roles]

    def shape(self, *roles: Role) -> Shape:
        return tuple(self.extents[axis] for axis in self.axes(*roles))

    def add_axis(self, extent: int, role: Role) -> int:
        self.extents.append(extent)
        self.roles.append(role)
        return len(self.extents) - 1

    def place_for(self, step: Step) -> Index | None:
        """An index at which the group could compute and store all of a step that it does not use."""
        shape = tuple(extent for extent in domain(step.op) if extent > 1)
        for roles in ((Role.OUTER,), (Role.OUTER, Role.FOLDED)):
            if shape == self.shape(*roles):
                return counting(self.axes(*roles), self.extents)
        return None

    def can_store(self, step: Step, index: Index, fold: Step | None) -> bool:
        """`fold` is the long reduction that the step finishes, which may turn outer axes into folded ones."""
        folding = (fold and self.folding_axes(fold, index)) or ()
        options = ([axis for axis in self.axes(Role.OUTER) if axis not in folding], self.axes(Role.OUTER, Role.FOLDED))
        return any(covers(index, axes, self.extents, step.op.result.size) for axes in options)

    def folding_axes(self, step: Step, index: Index) -> list[int] | None:
        """The axes that a long reduction would fold here: its own, outer ones, or none if it must add them."""
        if is_scan(self.last) or not set(index.axes) <= set(self.axes(Role.OUTER)):
            return None
        unused = [axis for axis in self.axes(Role.OUTER) if axis not in index.axes]
        folded = self.axes(Role.FOLDED)
        if folded and unused:
            return None
        axes = folded or unused
        return axes if not axes or tuple(self.extents[axis] for axis in axes) == folded_shape(step) else None

    def crossing_axis(self, step: Step, index: Index) -> int | None:
        """The outer axis that a long reduction would fold here, if it is needed at each place along the folded ones."""
        outer, folded = self.axes(Role.OUTER), self.axes(Role.FOLDED)
        if not folded or self.uses_scan or stands_alone(self.last) or len(outer) != 1:
            return None
        fits = self.shape(Role.OUTER) == folded_shape(step) and covers(index, folded, self.extents, step.op.result.size)
        return outer[0] if fits else None

    def scanning_axis(self, step: Step, index: Index) -> int | None:
        """The axis that runs along a scan's rows, if those are contiguous and the group needs each element once."""
        shape, axes = step.op.result.shape, self.axes(Role.OUTER, Role.FOLDED)
        axis = next((axis for axis in axes if index.stride(axis) == 1), None)
        folded = self.axes(Role.FOLDED)
        may_fold = folded == [axis] or not (folded or is_scan(self.last))  # A scan along an extent of 1 has no axis.
        if axis is None or not may_fold or self.last.writes or self.is_crossed:
            return None
        is_row = self.extents[axis] == shape[step.op.parameter] == prod(shape[step.op.parameter :])
        return axis if is_row and covers(index, axes, self.extents, step.op.result.size) else None

    def _turn_folded(self, axes: list[int]) -> None:
        for axis in axes:
            self.stores_folded |= self.roles[axis] is Role.OUTER
            self.roles[axis] = Role.FOLDED

    def _fold_axes(self, step: Step, index: Index) -> tuple[int, ...]:
        if not is_long(step):
            taken = index.axes
            for extent in folded_shape(step):
                free = (a for a in self.axes(Role.UNROLLED) if self.extents[a] == extent and a not in taken)
                found = next(free, None)
                taken.append(self.add_axis(extent, Role.UNROLLED) if found is None else found)
            return tuple(taken[len(index.axes) :])
        if (crossed := self.crossing_axis(step, index)) is not None:
            self.is_crossed = True
            return (crossed,)
        axes = self.folding_axes(step, index)
        assert axes is not None
        self._turn_folded(axes)
        return tuple(axes or [self.add_axis(extent, Role.FOLDED) for extent in folded_shape(step)])

    def can_compute(self, step: Step, index: Index) -> bool:
        if _positions(step.op, index, tuple(self.extents)) is None:
            return False
        if is_long(step):
            return self.folding_axes(step, index) is not None or self.crossing_axis(step, index) is not None
        return not is_scan(step) or self.scanning_axis(step, index) is not None

    def include(self, step: Step, index: Index) -> Member:
        positions = _positions(step.op, index, tuple(self.extents))
        assert positions is not None
        views = iter(positions)
        reads = [next(views).shifted(each.offset) if isinstance(each, Read) else None for each in step.operands]
        member = Member(reads, address=next(views, Index()))
        if isinstance(step.op.primitive, Reduction):
            form, axes = step.op.form(0), self._fold_axes(step, index)
            rank = len(step.op.result.shape)
            strides = [stride for extent, stride in zip(form.shape[rank:], form.strides[rank:]) if extent > 1]
            assert reads[0] is not None
            member = Member([combined(0, [(reads[0], 1), (along(axes, strides), 1)])], axes)
        elif is_scan(step) and step is not self.last:
            axis = self.scanning_axis(step, index)
            assert axis is not None
            self._turn_folded([axis])
            self.uses_scan = True
        self.members[step, index] = member
        return member


def group_for(step: Step, position: int) -> tuple[Group, Index]:
    """A new group whose axes are the step's, and the index that runs over it."""
    group = Group(step, position)
    scanned = step.op.parameter if is_scan(step) else None
    for dimension, extent in enumerate(domain(step.op)):
        if extent > 1:
            group.add_axis(extent, Role.FOLDED if dimension == scanned else Role.OUTER)
    return group, counting(range(len(group.extents)), group.extents)
