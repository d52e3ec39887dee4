"""A graph's plan: everything about running it that does not depend on its data, worked out once."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy

from frit._fusion.batching import batched
from frit._fusion.buffers import assign_buffers
from frit._fusion.cutting.grouping import Grouping
from frit._fusion.graph import Scalar, Step, scalars_of
from frit._fusion.holding import kept_steps
from frit._fusion.interpret import Destination
from frit._fusion.kernels import binaries
from frit._fusion.kernels.arguments import table_layout
from frit._fusion.kernels.kernel import Pointer
from frit._fusion.overlap import Footprint, footprint, solid
from frit._fusion.relaying import Relaying
from frit._fusion.tasks import Task, tasks_of
from frit._fusion.trace import Trace
from frit._primitives.library import Opaque
from frit._records import counts, profile
from frit._runtime.device import Device

REPLAY_AFTER_RUNS = 3
REPLAY_FROM_KERNELS = 4

# Issues some tasks, given the list of all addresses, scalars and integers of one run.
Issue = Callable[[list[Any]], None]


class Plan:
    """A run's numbers lie in one list: the addresses of leaves, windows, buffers, the target and the fault cell, then
    the scalars, the parts of the complex ones, and the plan's own integers. Each task picks its arguments from it."""

    def __init__(self, steps: list[Step], device: Device, target_aligned: bool, loose: bool = False) -> None:
        counts.plans += 1
        self.device = device
        relaying = Relaying(steps, loose)
        steps = relaying.steps
        kept = kept_steps(steps)
        self.grouping = Grouping(steps, kept, device.target)
        self.tasks, sizes = tasks_of(self.grouping, device.target, target_aligned)
        self.settlement = relaying.settlement(set(self.grouping.stored))
        self.leaves = [step.number for step in steps if step.leaf]

        reads = [read for step in steps for read in step.reads if read.source.leaf]
        self._windowed = {read.window: read.source.number for read in reads if read.window is not None}
        spare = {step.number for step in steps if step.leaf and not (step.held or step.root)} - self.settlement.needed
        spare -= {read.source.number for read in reads if not read.aligned}
        results = {Pointer("step", number) for number in self.settlement.stored}
        self.tasks = batched(self.tasks, sizes, results)
        self.slots, assigned = assign_buffers(self.tasks, sizes, results, spare, self._base)
        self._stored_slots = [assigned[Pointer("step", number)] for number in self.settlement.stored]

        where = {Pointer("step", number): place for place, number in enumerate(self.leaves)}
        where |= {Pointer("window", window): len(self.leaves) + window for window in self._windowed}
        first = len(where)
        where |= {pointer: first + slot for pointer, slot in assigned.items()}
        first += len(self.slots)
        self._where = where | {Pointer("target"): first, Pointer("fault"): first + 1}
        scalars = scalars_of(steps)
        self._constants = [scalar.constant for scalar in scalars if scalar.constant is not None]
        self._complex = [scalar.position for scalar in scalars if scalar.dtype.kind == "c"]
        self._first_scalar, self._first_part = first + 2, first + 2 + len(scalars)
        self._integers: list[int] = []
        self._hazards = self._find_hazards() if any(step.writes for step in kept) else []
        self._singly: list[Issue] | None = None
        self._issues: list[Issue] = []
        self._launches: dict[Task, tuple[Any, int, Callable[..., bytes], Callable[[list[Any]], Any]]] = {}
        self._runs = 0

    def _base(self, pointer: Pointer) -> Pointer:
        return Pointer("step", self._windowed[pointer.number]) if pointer.space == "window" else pointer

    def _find_hazards(self) -> list[tuple[Pointer, Footprint | None, Footprint, bool]]:
        """What the writing kernel reads of leaves: the pointer, its footprint unless that depends on data, the target's
        footprint, and whether reading the target itself would be safe."""
        task = next(task for task in self.tasks if Pointer("target") in task.writes)
        assert task.kernel is not None
        extents, form = task.kernel.extents, task.group.last.op.result
        itemsize = form.dtype.itemsize
        store = next(store for store in task.kernel.stores if store.pointer.space == "target")
        written = solid(0, form.nbytes) if store.scatter else footprint(store.place, extents, itemsize)
        return [
            (pointer, place and footprint(place, extents, size), written, task.may_replace(pointer, store.pointer))
            for pointer in task.reads
            if self._base(pointer).space == "step" and self._base(pointer).number in self.leaves
            for size, place in task.places_read(pointer)
        ]

    def overlaps(self, trace: Trace, destination: Destination) -> bool:
        """Whether writing to the destination could change something that the writing kernel has yet to read."""
        target = destination[0].address + destination[1]
        for pointer, read, written, safe_in_place in self._hazards:
            number, start = trace.windows[pointer.number] if pointer.space == "window" else (pointer.number, 0)
            buffer = trace.nodes[number].buffer
            assert buffer is not None
            distance = buffer.address + start - target
            if (distance or not safe_in_place) and written.meets(read or solid(-start, buffer.nbytes), distance):
                return True
        return False

    def _places_of_integers(self, integers: Sequence[int]) -> range:
        first = self._first_part + 2 * len(self._complex) + len(self._integers)
        self._integers += integers
        return range(first, first + len(integers))

    def _places(self, task: Task) -> list[int]:
        assert task.call is not None
        if task.members:
            rows = zip(self._places_of_integers(task.call.integers), map(self._places, task.members))
            return [place for first, row in rows for place in (first, *row)]
        places = [self._where[pointer] for pointer in task.call.pointers]
        for position, dtype in task.call.scalars:
            part = self._first_part + 2 * self._complex.index(position) if dtype.kind == "c" else None
            places += [self._first_scalar + position] if part is None else [part, part + 1]
        return [*places, *self._places_of_integers(task.call.integers)]

    def _picker(self, task: Task) -> Callable[[list[Any]], Any]:
        places = self._places(task)
        pick = itemgetter(*places) if len(places) > 1 else lambda numbers: (numbers[places[0]],)
        if not task.members:
            return pick
        assert task.call is not None
        layout, upload = table_layout(task.call.signature, len(task.members)), self.device.upload
        table, rows = self.device.allocate(layout.size), len(task.members)

        def fill_table(numbers: list[Any]) -> tuple[int, int]:
            upload(table, 0, numpy.frombuffer(layout.pack(*pick(numbers)), numpy.uint8))
            return table.address, rows

        return fill_table

    def _issue_of(self, task: Task) -> Issue:
        if task.call is None:
            op = task.group.last.op
            assert isinstance(op.primitive, Opaque)
            routine = op.primitive.routine(op)
            addresses = zip(map(self._where.__getitem__, [*task.reads, *task.writes]), [*task.shifts, 0])
            places = [
                (self._first_scalar + operand.position, 0) if isinstance(operand, Scalar) else next(addresses)
                for operand in [*task.group.last.operands, None]
            ]
            return lambda numbers: routine(*[numbers[place] + shift for place, shift in places])
        kernel, programs, pack, pick = self._launches[task]
        launch = self.device.launch
        return lambda numbers: launch(kernel, programs, pack(*pick(numbers)))

    def _replay_of(self, tasks: Sequence[Task]) -> Issue:
        replay, launches = self.device.replayer(), [self._launches[task] for task in tasks]
        return lambda numbers: replay(
            [(kernel, programs, pack(*pick(numbers))) for kernel, programs, pack, pick in launches]
        )

    def _load(self) -> list[Issue]:
        calls = {task: task.call for task in self.tasks if task.call}
        sources = [binaries.source_of(call.signature, self.device.target) for call in calls.values()]
        kernels = binaries.load([source for source, _ in sources], self.device)
        for (task, call), kernel, (_, layout) in zip(calls.items(), kernels, sources):
            self._launches[task] = kernel, call.programs, layout.pack, self._picker(task)
        return [self._issue_of(task) for task in self.tasks]

    def _with_replays(self, singly: list[Issue]) -> list[Issue]:
        issues: list[Issue] = []
        for is_kernel, run in groupby(zip(self.tasks, singly), lambda pair: pair[0].call is not None):
            tasks, each = zip(*run)
            issues += [self._replay_of(tasks)] if is_kernel and len(tasks) >= REPLAY_FROM_KERNELS else each
        return issues

    def is_compiled(self) -> bool:
        """Whether it can run without waiting for a compiler."""
        signatures = {task.call.signature for task in self.tasks if task.call}
        return all(self.device.is_cached(binaries.source_of(each, self.device.target)[0]) for each in signatures)

    def name_of(self, task: Task) -> str:
        if task.call is None:
            return task.group.last.op.primitive.name
        return binaries.source_of(task.call.signature, self.device.target)[0].name

    def run(self, trace: Trace, destination: Destination | None) -> None:
        """All memory is taken before the first launch, so running out of it leaves the graph as it was."""
        if self._singly is None:
            self._singly = self._issues = self._load()
        self._runs += 1
        if self._runs == REPLAY_AFTER_RUNS and not self.device.is_host:
            self._issues = self._with_replays(self._singly)
        nodes: list[Any] = trace.nodes
        allocate = self.device.allocate
        buffers = [
            allocate(nbytes) if donor is None or nodes[donor].buffer.nbytes != nbytes else nodes[donor].buffer
            for nbytes, donor in self.slots
        ]
        numbers = [nodes[number].buffer.address for number in self.leaves]
        for number, start in trace.windows:
            numbers.append(nodes[number].buffer.address + start)
        for buffer in buffers:
            numbers.append(buffer.address)
        numbers += (destination[0].address + destination[1] if destination else 0, self.device.fault_address)
        numbers += trace.scalars
        numbers += self._constants
        for position in self._complex:
            number = numbers[self._first_scalar + position]
            numbers += (number.real, number.imag)
        numbers += self._integers
        results = [buffers[slot] for slot in self._stored_slots]
        before = self.device.launched
        try:
            if profile.enabled:
                self._issue_timed(nodes, numbers)
            else:
                for issue in self._issues:
                    issue(numbers)
            self.settlement.apply(nodes, results)
        except BaseException as error:
            # A kernel may have overwritten an input, so a plan that is interrupted must finish: it cannot start again.
            if self.device.launched > before and not isinstance(error, RuntimeError | MemoryError):
                kernels = [place for place, task in enumerate(self.tasks) if task.call]
                for issue in self._singly[kernels[self.device.launched - before - 1] + 1 :]:
                    issue(numbers)
                self.settlement.apply(nodes, results)
            raise
        counts.launches += len(self.tasks)

    def _issue_timed(self, nodes: list[Any], numbers: list[Any]) -> None:
        for task, issue in zip(self.tasks, self._singly or ()):
            line = getattr(nodes[task.heaviest.node_number], "line", "")
            profile.book(self.name_of(task), line, self.device.timed(partial(issue, numbers)), task.nbytes)
