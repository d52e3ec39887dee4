"""Gives each array of a plan a buffer, reusing those whose contents nothing needs any more."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from frit._fusion.kernels.kernel import Pointer
from frit._fusion.tasks import Task

DONATED_BYTES = 1 << 20  # A smaller input is not worth taking over, except by the many members of a batch.


class Slot(NamedTuple):
    nbytes: int
    donor: int | None = None  # a leaf whose own buffer will do, if it has this size


def assign_buffers(
    tasks: list[Task],
    sizes: dict[Pointer, int],
    results: set[Pointer],
    spare_leaves: set[int],
    base: Callable[[Pointer], Pointer],
) -> tuple[list[Slot], dict[Pointer, int]]:
    """The buffers, and the one for each array. `base` gives the leaf that a window looks into."""
    last_read = {base(pointer): task for task in tasks for pointer in task.reads}
    slots: list[Slot] = []
    assigned: dict[Pointer, int] = {}
    free: list[int] = []

    def fits(slot: int, array: Pointer) -> bool:
        """A result outlives the plan, so it takes no more than it needs."""
        return slots[slot].nbytes == sizes[array] if array in results else slots[slot].nbytes >= sizes[array]

    def take_free(array: Pointer) -> int | None:
        slot = min((slot for slot in free if fits(slot, array)), key=lambda slot: slots[slot].nbytes, default=None)
        if slot is None:  # One that is too small can grow.
            growing = (slot for slot in free if slots[slot].donor is None and slots[slot].nbytes < sizes[array])
            slot = max(growing, key=lambda slot: slots[slot].nbytes, default=None)
            if slot is None:
                return None
            slots[slot] = Slot(sizes[array])
        free.remove(slot)
        return slot

    def replaced_input(task: Task, written: Pointer, ending: dict[Pointer, int], least: int) -> int | None:
        for read in [read for read in task.reads if ending.get(read) == 1]:
            whole = [pointer for pointer in task.reads if base(pointer) == read] == [read]
            if not (whole and task.is_elementwise and task.may_replace(read, written)):
                continue
            if read in assigned and fits(assigned[read], written):
                del ending[read]
                return assigned[read]
            if read.space == "step" and read.number in spare_leaves and sizes[written] >= least:
                del ending[read]
                slots.append(Slot(sizes[written], read.number))
                return len(slots) - 1
        return None

    for task in tasks:
        members = task.members or [task]
        reads = [read for member in members for read in dict.fromkeys(map(base, member.reads))]
        ending = Counter(read for read in reads if last_read[read] is task and read not in results)  # their readers
        for member, written in [(each, array) for each in members for array in each.writes if array in sizes]:
            slot = replaced_input(member, written, ending, 0 if task.members else DONATED_BYTES)
            if slot is None:
                slot = take_free(written)
            if slot is None:
                slot = len(slots)
                slots.append(Slot(sizes[written]))
            assigned[written] = slot
        for read in filter(assigned.__contains__, ending):
            free.append(assigned[read])
    return slots, assigned
