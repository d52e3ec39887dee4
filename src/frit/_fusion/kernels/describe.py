"""Turns a group of steps into a kernel's expression, over as few axes as will do."""

from frit import _dtypes as dtypes
from frit._fusion.cutting.grouping import Grouping
from frit._fusion.cutting.groups import Group, Member, Role, is_long
from frit._fusion.cutting.index import Index, counting
from frit._fusion.graph import Read, Scalar, Step
from frit._fusion.kernels.kernel import FoldUse, Kernel, Place, Pointer, Store, Term
from frit._primitives.elementwise import Elementwise
from frit._primitives.movement import CHECK, GATHER, IOTA, SCATTER
from frit._primitives.reduction import Fold, Scan


def pointer_of(read: Read, grouping: Grouping) -> Pointer:
    if read.window is None:
        return Pointer("step", grouping.originals[read.source].number)
    return Pointer("window", read.window)


class _Describer:
    def __init__(self, group: Group, grouping: Grouping) -> None:
        self.group, self.grouping = group, grouping
        self.terms: dict[Term, int] = {}
        self.made: dict[tuple[Step, Index], int] = {}
        self.aligned: set[Pointer] = set()

    def add(self, term: Term) -> int:
        return self.terms.setdefault(term, len(self.terms))

    def place(self, index: Index, start: int = 0) -> Place:
        return Place(index.start + start, tuple(index.stride(axis) for axis in range(len(self.group.extents))))

    def pointer(self, read: Read) -> Pointer:
        pointer = pointer_of(read, self.grouping)
        if read.aligned:
            self.aligned.add(pointer)
        return pointer

    def operand(self, step: Step, member: Member, position: int) -> int:
        operand, index = step.operands[position], member.reads[position]
        if isinstance(operand, Scalar):
            return self.add(Term("scalar", operand.dtype, detail=operand.position))
        assert index is not None
        made = self.made.get((self.grouping.originals[operand.source], index))
        if made is not None and self.grouping.is_fusable(step, position):
            return made
        return self.add(Term("load", operand.form.dtype, pointer=self.pointer(operand), place=self.place(index)))

    def term(self, step: Step, index: Index, member: Member) -> Term:
        op, dtype = step.op, step.op.result.dtype
        primitive = op.primitive
        if primitive is IOTA:
            return Term("position", dtype, place=self.place(index))
        if primitive is GATHER:
            block = step.reads[0]
            place = self.place(member.address, op.parameter.start + block.offset)
            return Term("load", dtype, (self.operand(step, member, 1),), None, self.pointer(block), place)
        operands = tuple(self.operand(step, member, position) for position in range(len(step.operands)))
        if isinstance(primitive, Elementwise):
            return Term("apply", dtype, operands, (primitive, op.parameter))
        if primitive is CHECK:
            return Term("check", dtype, operands, pointer=Pointer("fault"))
        assert isinstance(primitive, Fold)
        accumulator = primitive.accumulator(op.form(0).dtype, dtype)
        if isinstance(primitive, Scan):
            return Term("scan", dtype, operands, FoldUse(primitive, accumulator))
        if primitive.counts_positions:
            position = self.place(counting(member.folded, self.group.extents))
            operands += (self.add(Term("position", dtypes.int64, place=position)),)
        if is_long(step) and self.group.roles[member.folded[0]] is Role.FOLDED:
            return Term("reduce", dtype, operands, FoldUse(primitive, accumulator))
        return Term(
            "cross" if is_long(step) else "unroll", dtype, operands, FoldUse(primitive, accumulator, member.folded)
        )

    def store(self, step: Step, index: Index) -> Store:
        dtype, member = step.op.result.dtype, self.group.members[step, index]
        if not step.writes:
            self.aligned.add(Pointer("step", step.number))
            return Store(Pointer("step", step.number), dtype, self.place(index), self.made[step, index])
        value, *rest = (self.operand(step, member, position) for position in range(len(step.operands)))
        if step.op.primitive is not SCATTER:
            return Store(Pointer("target"), dtype, self.place(member.address), value)
        addressing, combine = step.op.parameter
        place = self.place(member.address, addressing.start)
        return Store(Pointer("target"), dtype, place, value, (rest[0], rest[1], combine))


def _simplified(kernel: Kernel) -> Kernel:
    """Outer axes come first, in the order of the first store's memory. Neighbours that every place agrees on merge."""
    leading = kernel.stores[0]
    outer = kernel.axes(Role.OUTER)
    if not leading.scatter:
        outer.sort(key=lambda axis: -abs(leading.place.strides[axis]))
    places = kernel.places()
    extents: list[int] = []
    old_axes: list[int] = []
    for axis in [*outer, *kernel.axes(Role.FOLDED), *kernel.axes(Role.UNROLLED)]:
        extent, role = kernel.extents[axis], kernel.roles[axis]
        if (
            old_axes
            and kernel.roles[old_axes[-1]] is role is not Role.UNROLLED
            and all(place.strides[old_axes[-1]] == place.strides[axis] * extent for place in places)
        ):
            extent *= extents.pop()
            old_axes.pop()
        extents.append(extent)
        old_axes.append(axis)
    return kernel.with_strides(extents, [kernel.roles[axis] for axis in old_axes], list(old_axes))


def describe(group: Group, grouping: Grouping, target_aligned: bool) -> Kernel:
    describer = _Describer(group, grouping)
    for (step, index), member in reversed(group.members.items()):
        if not step.writes:
            describer.made[step, index] = describer.add(describer.term(step, index, member))
    stores = tuple(describer.store(step, index) for step, index in group.stores)
    aligned = frozenset(describer.aligned | ({Pointer("target")} if target_aligned else set()))
    return _simplified(Kernel(tuple(group.extents), tuple(group.roles), tuple(describer.terms), stores, aligned))
