"""Turns texts into binaries: from the disk cache where it can, else by running compilers side by side."""

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from frit._records import counts
from frit._toolchain import cache
from frit._toolchain.machine import usable_cores


class CompileError(RuntimeError):
    """A compiler is missing, or refused a text."""


class Compiler(Protocol):
    identity: str  # all but the text that decides the binary: program, version, flags and target

    def compile(self, name: str, text: str) -> bytes: ...


class Job(NamedTuple):
    compiler: Compiler
    name: str  # for messages
    text: str

    @property
    def key(self) -> str:
        return cache.key(self.compiler.identity, self.text)


def is_cached(job: Job) -> bool:
    return cache.read(job.key) is not None


def build(jobs: Sequence[Job]) -> list[bytes]:
    keys = [job.key for job in jobs]
    binaries: dict[str, bytes] = {}
    missing: dict[str, Job] = {}
    for key, job in dict(zip(keys, jobs)).items():
        if (binary := cache.read(key)) is None:
            missing[key] = job
        else:
            binaries[key] = binary
    if missing:
        start = time.perf_counter()
        try:
            binaries |= _compile_all(missing)
        finally:
            counts.compiles += len(missing)
            counts.compile_seconds += time.perf_counter() - start
    return [binaries[key] for key in keys]


def _compile_all(jobs: dict[str, Job]) -> dict[str, bytes]:
    """Plain threads, because an executor is slow to import and refuses work from `atexit` handlers."""
    waiting = sorted(jobs.items(), key=lambda item: len(item[1].text))  # The longest is taken first.
    binaries: dict[str, bytes] = {}
    errors: list[Exception] = []

    def work() -> None:
        while True:
            try:
                key, job = waiting.pop()
            except IndexError:
                return
            try:
                binaries[key] = job.compiler.compile(job.name, job.text)
            except Exception as error:
                errors.append(error)
            else:
                cache.write(key, binaries[key])

    helpers = []
    try:
        for _ in range(min(len(jobs), usable_cores()) - 1):
            helper = threading.Thread(target=work, name="frit-compile")
            try:
                helper.start()
            except RuntimeError:  # The system has no thread to spare, or Python is exiting.
                break
            helpers.append(helper)
        work()
    finally:
        waiting.clear()  # After an interrupt, the helpers start nothing new.
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[0]
    return binaries
