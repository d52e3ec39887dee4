"""Joins independent launches of one kernel into a single launch, as an optimizer's over all parameters should be."""

from collections import Counter
from itertools import accumulate

from frit._fusion.kernels.kernel import Pointer
from frit._fusion.kernels.signature import MOST_BATCHED, Call, Signature
from frit._fusion.tasks import Task

FEWEST = 4  # Fewer launches cost less than uploading their table.
SMALL_BYTES = 1 << 20  # A temporary no larger than this may be made before it is needed.
MOST_PROGRAMS = 1 << 30


def _joined(members: list[Task]) -> Task:
    calls = [task.call for task in members if task.call]
    *firsts, programs = accumulate((call.programs for call in calls), initial=0)
    call = Call(calls[0].signature._replace(batched=True), programs, [], [], firsts)
    reads = list(dict.fromkeys(pointer for task in members for pointer in task.reads))
    writes = [pointer for task in members for pointer in task.writes]
    return Task(members[0].group, reads, writes, sum(task.nbytes for task in members), None, call, members=members)


def batched(tasks: list[Task], sizes: dict[Pointer, int], results: set[Pointer]) -> list[Task]:
    """A task moves up to the last like it, if what it reads is ready by then."""
    counts = Counter(task.call.signature for task in tasks if task.call)
    launches: list[list[Task]] = []
    latest: dict[Signature, int] = {}
    made_at: dict[Pointer, int] = {}
    for task in tasks:
        place, call = len(launches), task.call
        if call and counts[call.signature] >= FEWEST and call.programs < MOST_PROGRAMS // MOST_BATCHED:
            ready = max((made_at.get(pointer, -1) for pointer in task.reads), default=-1)
            earlier = latest.get(call.signature, -1)
            if all(pointer in results or sizes.get(pointer, 2 * SMALL_BYTES) <= SMALL_BYTES for pointer in task.writes):
                place = earlier if ready < earlier and len(launches[earlier]) < MOST_BATCHED else place
                latest[call.signature] = place
        if place == len(launches):
            launches.append([])
        launches[place].append(task)
        made_at.update(dict.fromkeys(task.writes, place))
    return [task for members in launches for task in (members if len(members) < FEWEST else [_joined(members)])]
