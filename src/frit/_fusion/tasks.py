"""The launches and library calls that compute a graph, in order."""

from dataclasses import dataclass, field
from functools import cached_property

from frit._fusion.cutting.grouping import Grouping
from frit._fusion.cutting.groups import Group, Role
from frit._fusion.graph import Step
from frit._fusion.kernels.describe import describe, pointer_of
from frit._fusion.kernels.kernel import Kernel, Place, Pointer
from frit._fusion.kernels.signature import Call, call_of
from frit._fusion.kernels.splitting import scheduled
from frit._primitives.library import Opaque
from frit._runtime.device import Target


@dataclass(eq=False)
class Task:
    group: Group
    reads: list[Pointer]
    writes: list[Pointer]
    nbytes: int  # the least that it must move
    kernel: Kernel | None = None  # None for a library call, and for a batch
    call: Call | None = None
    shifts: list[int] = field(default_factory=list)  # a library call's operands start this many bytes on
    members: "list[Task]" = field(default_factory=list)  # of a batch, whose call's integers are their first programs

    def places_read(self, pointer: Pointer) -> set[tuple[int, Place | None]]:
        """The size of the elements read through a pointer, and where; None where that depends on data."""
        assert self.kernel is not None
        loads = (term for term in self.kernel.terms if term.pointer == pointer)
        return {(term.dtype.itemsize, None if term.operands else term.place) for term in loads}

    def may_replace(self, read: Pointer, written: Pointer) -> bool:
        """Whether both may be the same address: each element is read only by the thread that then overwrites it."""
        if self.kernel is None:
            return False
        # Spare threads of a GPU repeat the loads of others, perhaps after the store. They must follow no such index.
        derived: set[int] = set()
        for number, term in enumerate(self.kernel.terms):
            if term.pointer == read or not derived.isdisjoint(term.operands):
                if term.kind == "load" and term.operands:
                    return False
                derived.add(number)
        store = next(store for store in self.kernel.stores if store.pointer == written)
        is_once = not store.scatter and all(store.place.strides[axis] for axis in self.kernel.axes(Role.OUTER))
        return is_once and self.places_read(read) == {(store.dtype.itemsize, store.place)}

    @cached_property
    def heaviest(self) -> Step:
        """The step that does the most work, by which the user would know the kernel."""
        steps = (step for step, _ in self.group.members)
        return max(steps, key=lambda step: step.op.primitive.cost * step.elements, default=self.group.last)

    @property
    def is_elementwise(self) -> bool:
        return self.kernel is not None and not self.kernel.axes(Role.FOLDED)


def _library_task(group: Group, grouping: Grouping) -> Task:
    step = group.last
    reads = [pointer_of(read, grouping) for read in step.reads]
    shifts = [read.offset * read.form.dtype.itemsize for read in step.reads]
    return Task(group, reads, [Pointer("step", step.number)], step.traffic, shifts=shifts)


def tasks_of(grouping: Grouping, target: Target, target_aligned: bool) -> tuple[list[Task], dict[Pointer, int]]:
    """The tasks, and the bytes of each array that they fill."""
    tasks = []
    sizes = {Pointer("step", step.number): step.nbytes for step in grouping.stored if not step.writes}

    def new_scratch(nbytes: int) -> Pointer:
        pointer = Pointer("scratch", len(sizes))
        sizes[pointer] = nbytes
        return pointer

    for group in grouping.groups:
        if isinstance(group.last.op.primitive, Opaque):
            tasks.append(_library_task(group, grouping))
            continue
        for kernel, schedule in scheduled(describe(group, grouping, target_aligned), target, new_scratch):
            reads = list(dict.fromkeys(term.pointer for term in kernel.terms if term.pointer))
            reaches = [(kernel.reach(place) * dtype.itemsize, pointer) for pointer, dtype, place in kernel.accesses()]
            moved = {pointer: nbytes for nbytes, pointer in sorted(reaches)}  # the most, for each
            writes = [store.pointer for store in kernel.stores]
            tasks.append(Task(group, reads, writes, sum(moved.values()), kernel, call_of(kernel, schedule, target)))
    return tasks, sizes
