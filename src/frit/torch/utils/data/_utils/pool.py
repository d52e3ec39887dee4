"""A loader's worker processes, as the parent sees them."""

import multiprocessing
import os
import signal
import time
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import wait
from typing import IO, Any, NoReturn

from frit._graph.evaluate import synchronize
from frit.torch.utils.data._utils import parcels
from frit.torch.utils.data._utils.fetch import Source
from frit.torch.utils.data._utils.worker import BATCH, END, ERROR, WorkerInfo, serve

GRACE_SECONDS = 1.0  # for a worker to end by itself
CHECK_SECONDS = 1.0  # A dead worker's own children can hold its socket open, so its status is looked at this often.


class _Text(str):
    """KeyError shows the repr of its argument, which would put a traceback on one line."""

    def __repr__(self) -> str:
        return str(self)


def _error(cls: type[Exception], text: str) -> Exception:
    try:
        return RuntimeError(text) if issubclass(cls, StopIteration) else cls(_Text(text))
    except Exception:  # It takes other arguments.
        return RuntimeError(text)


class _Worker:
    """It answers in the order asked."""

    def __init__(self, context: Any, source: Source, info: WorkerInfo, prepare: Any) -> None:
        self.id, self.stale, self.has_ended = info.id, 0, False  # `stale` replies are due from an earlier epoch.
        self.channel, theirs = context.Pipe()
        with theirs:
            self.process = context.Process(target=serve, args=(theirs, source, info, prepare), daemon=True)
            self.process.start()


def _stop(workers: list[_Worker], owner: int, grace: float = GRACE_SECONDS) -> None:
    if os.getpid() != owner:  # A fork has inherited the pool.
        return
    for worker in workers:
        os.set_blocking(worker.channel.fileno(), False)
        with suppress(OSError):
            worker.channel.send(None)
        worker.channel.close()
    deadline = time.monotonic() + grace
    while workers:
        process = workers.pop().process
        process.join(max(0, deadline - time.monotonic()))
        process.kill()
        process.join()


class Pool:
    """Deals keys to the workers in turn, and yields their batches."""

    def __init__(self, loader: Any, source: Source, seed: int) -> None:
        if loader.prefetch_factor < 1:
            raise AssertionError(f"DataLoader: prefetch_factor must be at least 1, got {loader.prefetch_factor}")
        self._ahead, self._timeout, self._in_order = loader.prefetch_factor, loader.timeout, loader.in_order
        self._is_persistent = loader.persistent_workers
        self._epoch = 0
        self._due: deque[_Worker] = deque()  # one entry for each key that is out, in the order of the keys
        self._workers: list[_Worker] = []
        self._close = weakref.finalize(self, _stop, self._workers, os.getpid())
        context = loader.multiprocessing_context or multiprocessing
        synchronize()  # Otherwise each fork would compute a pending data set for itself.
        for index in range(loader.num_workers):
            info = WorkerInfo(index, loader.num_workers, seed + index, source.dataset)
            self._workers.append(_Worker(context, source, info, loader.worker_init_fn))

    @property
    def is_open(self) -> bool:
        return self._close.alive

    def begin(self, keys: Iterator[Any]) -> None:
        self._keys, self._epoch = keys, self._epoch + 1
        while self._due:
            self._due.pop().stale += 1
        for worker in self._workers * self._ahead:
            worker.has_ended = False
            self._ask(worker)

    def __next__(self) -> Any:
        while self._due:
            worker, parcel = self._receive()
            self._due.remove(worker)
            try:
                kind, content = parcels.unpack(parcel)
                worker.has_ended |= kind == END
            finally:
                self._ask(worker)
            if kind == BATCH:
                return content
            if kind == ERROR:
                raise _error(*content)
        if not self._is_persistent:
            self._close()
        raise StopIteration

    def _ask(self, worker: _Worker) -> None:
        if not worker.has_ended:
            for key in self._keys:
                with suppress(ConnectionError):  # Its death is reported when its batch is due.
                    worker.channel.send((self._epoch, key))
                self._due.append(worker)
                return

    def _receive(self) -> tuple[_Worker, IO[bytes]]:
        deadline = time.monotonic() + (self._timeout or float("inf"))
        wanted = {worker.channel: worker for worker in ([self._due[0]] if self._in_order else self._due)}
        while True:
            for channel in wait(list(wanted), min(CHECK_SECONDS, deadline - time.monotonic())):
                worker = wanted[channel]
                try:
                    parcel = parcels.receive(channel)
                except (EOFError, ConnectionError):
                    self._report_death(worker)
                if not worker.stale:
                    return worker, parcel
                worker.stale -= 1
                parcel.close()
            for worker in self._workers:
                if not worker.process.is_alive():
                    self._report_death(worker)
            if time.monotonic() >= deadline:
                self._fail(f"DataLoader timed out after {self._timeout} seconds")

    def _report_death(self, worker: _Worker) -> NoReturn:
        worker.process.join(GRACE_SECONDS)
        status = worker.process.exitcode
        cause = f"signal {-status}, {signal.strsignal(-status)}" if status and status < 0 else f"status {status}"
        self._fail(f"DataLoader worker {worker.id} (pid {worker.process.pid}) exited unexpectedly, with {cause}")

    def _fail(self, message: str) -> NoReturn:
        self._due.clear()
        self._close.detach()
        _stop(self._workers, os.getpid(), grace=0)
        raise RuntimeError(message)
