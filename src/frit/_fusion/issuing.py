"""Issues a plan's tasks: one by one at first, and on a GPU, once the plan is hot, as graphs of the device."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy

from frit._fusion.graph import Scalar
from frit._fusion.kernels import binaries
from frit._fusion.kernels.arguments import table_layout
from frit._fusion.kernels.kernel import Pointer
from frit._fusion.picking import picker
from frit._fusion.tasks import Task
from frit._memo import Memo
from frit._primitives.library import Opaque
from frit._runtime.device import Captured, Device

REPLAY_AFTER_RUNS = 3
REPLAY_FROM_KERNELS = 4
CAPTURE_FROM_TASKS = 16
QUICK_BYTES = 1 << 24  # A task that moves less takes a GPU about as long as it takes the host to issue.
CAPTURES_KEPT = 8  # Buffers that take turns give a loop a few sets of addresses.
RUNS_PER_CAPTURE = 32  # After the first few, since a capture costs as much as that many save.

# Issues some tasks, given the list of all addresses, scalars and integers of one run.
Issue = Callable[[list[Any]], None]


def _waits(task: Task) -> bool:
    op = task.group.last.op
    return isinstance(op.primitive, Opaque) and op.primitive.waits(op)


class Issuer:
    """A run's numbers lie in one list: addresses, each at its place in `where`, then the scalars, the parts of the
    complex ones, and `integers`. Each task picks its arguments from it."""

    def __init__(self, tasks: list[Task], device: Device, where: dict[Pointer, int], scalars: list[Scalar]) -> None:
        self._tasks, self._device, self._where = tasks, device, where
        self._first_scalar = max(where.values()) + 1
        self._first_part = self._first_scalar + len(scalars)
        self._constants = [scalar.constant for scalar in scalars if scalar.constant is not None]
        self._complex = [self._first_scalar + scalar.position for scalar in scalars if scalar.dtype.kind == "c"]
        self._integers: list[int] = []
        self._tables: list[Issue] = []
        calls = {task: task.call for task in tasks if task.call}
        sources = [binaries.source_of(call.signature, device.target) for call in calls.values()]
        kernels = binaries.load([source for source, _ in sources], device)
        self._launches = {
            task: (kernel, call.programs, layout.pack, self._arguments_of(task))
            for (task, call), kernel, (_, layout) in zip(calls.items(), kernels, sources)
        }
        self.singly = [self._issue_of(task) for task in tasks]
        self._issues = list(enumerate(self.singly))  # each with the place of its first task
        self._runs = self._captures_made = 0
        are_quick = len(tasks) >= CAPTURE_FROM_TASKS and sum(task.nbytes for task in tasks) < QUICK_BYTES * len(tasks)
        self._may_capture = are_quick and len(calls) < len(tasks) and device.can_capture
        self._may_capture &= not any(map(_waits, tasks))
        self._seen: Memo[int, bool] = Memo(4 * CAPTURES_KEPT)
        self._captures: Memo[tuple[Any, ...], Captured] = Memo(CAPTURES_KEPT)

    def _places_of_integers(self, integers: Sequence[int]) -> range:
        first = self._first_part + 2 * len(self._complex) + len(self._integers)
        self._integers += integers
        return range(first, first + len(integers))

    def _places(self, task: Task) -> list[int]:
        assert task.call is not None
        places = [self._where[pointer] for pointer in task.call.pointers]
        for position, dtype in task.call.scalars:
            place = self._first_scalar + position
            part = self._first_part + 2 * self._complex.index(place) if dtype.kind == "c" else None
            places += [place] if part is None else [part, part + 1]
        return [*places, *self._places_of_integers(task.call.integers)]

    def _arguments_of(self, task: Task) -> Callable[[list[Any]], Any]:
        if not task.members:
            return picker(self._places(task))
        assert task.call is not None
        rows = zip(self._places_of_integers(task.call.integers), map(self._places, task.members))
        pick = picker([place for first, row in rows for place in (first, *row)])
        layout, upload = table_layout(task.call.signature, len(task.members)), self._device.upload
        table, uploaded = self._device.allocate(layout.size), b""

        def fill_table(numbers: list[Any]) -> None:
            nonlocal uploaded
            packed = layout.pack(*pick(numbers))
            if packed != uploaded:
                uploaded = b""  # Unknown, should the upload be interrupted.
                upload(table, 0, numpy.frombuffer(packed, numpy.uint8))
                uploaded = packed

        self._tables.append(fill_table)
        return lambda numbers: (table.address, len(task.members))

    def _library_issue_of(self, task: Task) -> Issue:
        op, device = task.group.last.op, self._device
        assert isinstance(op.primitive, Opaque)
        routine = op.primitive.routine(op)
        addresses = zip(map(self._where.__getitem__, [*task.reads, *task.writes]), [*task.shifts, 0])
        places = [
            (self._first_scalar + operand.position, 0) if isinstance(operand, Scalar) else next(addresses)
            for operand in [*task.group.last.operands, None]
        ]

        def issue(numbers: list[Any]) -> None:
            launched = device.launched  # An interrupted run finds its place by the count of the plan's own kernels.
            try:
                routine(*[numbers[place] + shift for place, shift in places])
            finally:
                device.launched = launched

        return issue

    def _issue_of(self, task: Task) -> Issue:
        if task.call is None:
            return self._library_issue_of(task)
        kernel, programs, pack, pick = self._launches[task]
        launch = self._device.launch
        return lambda numbers: launch(kernel, programs, pack(*pick(numbers)))

    def _replay_of(self, tasks: Sequence[Task]) -> Issue:
        replay, launches = self._device.replayer(), [self._launches[task] for task in tasks]
        return lambda numbers: replay(
            [(kernel, programs, pack(*pick(numbers))) for kernel, programs, pack, pick in launches]
        )

    def _with_replays(self) -> list[tuple[int, Issue]]:
        issues: list[tuple[int, Issue]] = []
        for is_kernel, run in groupby(enumerate(self.singly), lambda pair: self._tasks[pair[0]].call is not None):
            each = list(run)
            if is_kernel and len(each) >= REPLAY_FROM_KERNELS:
                each = [(each[0][0], self._replay_of([self._tasks[place] for place, _ in each]))]
            issues += each
        return issues

    def complete(self, numbers: list[Any]) -> None:
        """Given the addresses and the trace's scalars, adds the rest of the numbers, and fills the batches' tables."""
        numbers += self._constants
        for place in self._complex:
            numbers += (numbers[place].real, numbers[place].imag)
        numbers += self._integers
        for fill_table in self._tables:
            fill_table(numbers)

    def _issue_from(self, first: int, numbers: list[Any]) -> None:
        for issue in self.singly[first:]:
            issue(numbers)

    def _captured(self, numbers: list[Any]) -> Captured | None:
        """A graph for exactly these numbers, once they have come twice."""
        key = tuple(numbers[: self._first_scalar])
        key += (repr(numbers[self._first_scalar : self._first_part - len(self._constants)]),)  # It tells 0.0 from -0.0.
        if key in self._captures:
            return self._captures[key]
        if hash(key) not in self._seen or self._captures_made >= CAPTURES_KEPT + self._runs // RUNS_PER_CAPTURE:
            self._seen.keep(hash(key), True)
            return None
        self._captures_made += 1
        captured = self._device.capture(partial(self._issue_from, 0, numbers))
        self._may_capture = captured is not None
        return captured and self._captures.keep(key, captured)

    def issue(self, numbers: list[Any], settle: Callable[[], None]) -> None:
        """A kernel may overwrite an input, so a run that is interrupted must finish: it cannot start again."""
        self._runs += 1
        if self._runs == REPLAY_AFTER_RUNS and not self._device.is_host:
            self._issues = self._with_replays()
        captured = self._captured(numbers) if self._may_capture else None
        device, before, reached = self._device, self._device.launched, 0
        try:
            if captured is not None and captured.is_ready():
                reached = len(self._tasks)
                captured.launch()
            else:
                for reached, issue in self._issues:  # noqa: B007
                    issue(numbers)
            settle()
        except BaseException as error:
            if device.launched > before and not isinstance(error, RuntimeError | MemoryError):
                if reached < len(self._tasks):  # Only the latest library call is sure to have its inputs still.
                    kernels = [place for place, task in enumerate(self._tasks) if task.call]
                    self._issue_from(max(kernels[device.launched - before - 1] + 1, reached), numbers)
                settle()
            raise
