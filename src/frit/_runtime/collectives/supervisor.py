"""Starts the ranks of one machine and watches them. When one fails, or the supervisor is told to stop, all end."""

import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from frit._runtime.collectives.notes import NOTES

PATIENCE_SECONDS = 3.0  # between the request to end and SIGKILL
_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_PR_SET_PDEATHSIG = 1


class Rank(NamedTuple):
    number: int
    command: Sequence[str]
    environment: Mapping[str, str]


class Outcome(NamedTuple):
    status: int  # as a shell would give it
    reason: str = ""
    stopped_by: int | None = None  # the signal that the supervisor got


def dying_with_parent() -> Callable[[], None]:
    """A function for a new child to call. Then even SIGKILL to its parent leaves no orphan."""
    prctl = getattr(ctypes.CDLL(None), "prctl", None)

    def arrange() -> None:
        if prctl is not None:
            prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))

    return arrange


def signal_name(number: int) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")


def shell_status(status: int) -> int:
    return 128 - status if status < 0 else status


def cause_of(status: int) -> str:
    return f"was killed by {signal_name(-status)}" if status < 0 else f"exited with status {status}"


@contextmanager
def _catching(numbers: Sequence[int]) -> Iterator[list[int]]:
    """One that is ignored, as under `nohup`, stays so."""
    caught: list[int] = []
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in heeded}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _Ranks:
    """Each leads a session, so that a signal reaches its own children too, and the terminal's only the supervisor."""

    def __init__(self, notes: str) -> None:
        self._notes = notes
        self.processes: dict[int, subprocess.Popen[bytes]] = {}

    def start(self, rank: Rank) -> None:
        self.processes[rank.number] = subprocess.Popen(
            rank.command,
            env={**rank.environment, NOTES: f"{os.getpid()} {self._notes}"},
            stdin=subprocess.DEVNULL if self.processes else None,
            start_new_session=True,
            preexec_fn=dying_with_parent(),
        )

    def are_running(self) -> bool:
        return None in [process.poll() for process in self.processes.values()]

    def failure(self) -> Outcome | None:
        """The first cause. A rank killed from outside comes before any that raised, as those may have missed it."""
        found = []
        for number, process in self.processes.items():
            status, note = process.poll(), os.path.join(self._notes, str(process.pid))
            if os.path.exists(note):
                with open(note, errors="replace") as file:
                    found.append((os.stat(note).st_mtime_ns, Outcome(1, f"rank {number} {file.read()}")))
            elif status:
                outcome = Outcome(shell_status(status), f"rank {number} {cause_of(status)}")
                found.append((int(status > 0), outcome))
        return min(found, key=lambda each: each[0])[1] if found else None

    def send(self, number: int, to_children: bool = True) -> None:
        for process in self.processes.values():
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, number) if to_children else process.send_signal(number)

    def end(self, number: int, is_hurried: Callable[[], bool]) -> None:
        """A rank that has raised is left to finish its exit handlers."""
        for process in self.processes.values():
            if not os.path.exists(os.path.join(self._notes, str(process.pid))):
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, number)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.are_running() and time.monotonic() < deadline and not is_hurried():
            time.sleep(0.02)
        self.send(signal.SIGKILL)
        for process in self.processes.values():
            process.wait()


def supervise(
    ranks: Sequence[Rank],
    news: Callable[[], str | None] = lambda: None,
    tell: Callable[[Outcome], None] = lambda outcome: None,
) -> Outcome:
    """`news` is of a failure on another machine, and `tell` informs those."""
    with (
        tempfile.TemporaryDirectory(prefix="frit-ranks-") as notes,
        _catching(_STOPPING) as stops,
        _catching((signal.SIGUSR1, signal.SIGUSR2)) as passed_on,
    ):
        running, outcome = _Ranks(notes), None
        try:
            for rank in ranks:
                running.start(rank)
            while outcome is None:
                time.sleep(0.02)
                while passed_on:
                    running.send(passed_on.pop(0), to_children=False)
                is_over = not running.are_running()
                if stops:
                    outcome = Outcome(shell_status(-stops[0]), f"got {signal_name(stops[0])}", stops[0])
                elif (outcome := running.failure()) is None and is_over:
                    outcome = Outcome(0)
                elif outcome is None and (reason := news()):
                    outcome = Outcome(1, reason)
            tell(outcome)
        finally:
            if outcome is None or outcome.status:
                running.end(stops[0] if stops else signal.SIGTERM, lambda: len(stops) > 1)
    return outcome


def report(outcome: Outcome) -> int:
    if outcome.status:
        print(f"frit: the job has ended: {outcome.reason}", file=sys.stderr, flush=True)
    return outcome.status
