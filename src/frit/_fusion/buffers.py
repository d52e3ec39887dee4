"""Gives each array of a plan a buffer, reusing those whose contents nothing needs any more."""

from collections.abc import Callable
from typing import NamedTuple

from frit._fusion.kernels.kernel import Pointer
from frit._fusion.tasks import Task

DONATED_BYTES = 1 << 20  # A smaller input is not worth taking over.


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

    def replaced_input(task: Task, written: Pointer, ending: list[Pointer]) -> int | None:
        for read in ending:
            whole = [pointer for pointer in task.reads if base(pointer) == read] == [read]
            if not (whole and task.is_elementwise and task.may_replace(read, written)):
                continue
            if read in assigned and fits(assigned[read], written):
                ending.remove(read)
                return assigned[read]
            if read.space == "step" and read.number in spare_leaves and sizes[written] >= DONATED_BYTES:
                ending.remove(read)
                slots.append(Slot(sizes[written], read.number))
                return len(slots) - 1
        return None

    for task in tasks:
        ending = [
            read for read in dict.fromkeys(map(base, task.reads)) if last_read[read] is task and read not in results
        ]
        for written in filter(sizes.__contains__, task.writes):
            slot = replaced_input(task, written, ending)
            if slot is None:
                slot = take_free(written)
            if slot is None:
                slot = len(slots)
                slots.append(Slot(sizes[written]))
            assigned[written] = slot
        for read in filter(assigned.__contains__, ending):
            free.append(assigned[read])
    return slots, assigned
