"""The ranks of one run. They meet in a store, and go on listening there, so that all end when one fails."""

import atexit
import json
import os
import signal
import socket
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from typing import Any, NoReturn

from frit._runtime.collectives.environment import HOSTED
from frit._runtime.collectives.notes import describe, leave_note, on_uncaught
from frit._runtime.collectives.store import Client, ClosedError, Server

# A supervisor knows the first cause best, so the other ranks give it time to act before they end themselves.
GRACE_SECONDS = 2.5
_LINGER_SECONDS = 1.0

_servers: dict[int, Server] = {}  # by port; each stays until the process ends, as the ranks may meet there again


def host_store(host: str, port: int) -> int:
    """Makes sure that a store is on this machine's port, and returns the port's number."""
    if port in _servers:
        return port
    try:
        server = Server(host, port)
    except OSError as error:
        raise RuntimeError(f"cannot listen on {host}:{port} ({error}); choose another with MASTER_PORT") from None
    _servers[server.port] = server
    return server.port


def end_process(reason: str) -> NoReturn:
    """From any thread, as the main one may be stuck in a native call. The program's SIGTERM handler gets its turn."""
    with suppress(AttributeError, OSError, ValueError):
        print(f"frit: {reason}", file=sys.stderr, flush=True)
        sys.stdout.flush()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


class Job:
    """`facts` has what each rank said of itself. `departed` has, for each that has left, its counts and the time."""

    current: "Job | None" = None  # the latest

    def __init__(self, host: str, port: int, rank: int, size: int, seconds: float, **facts: Any) -> None:
        self.rank, self.size, self.seconds = rank, size, seconds
        self.counts: Counter[str] = Counter()  # of the collectives and messages issued
        self.departed: dict[int, tuple[dict[str, int], float]] = {}
        self.failure: str | None = None
        self._is_over = False
        self._will, self._listener, self.store = (Client(host, port, seconds) for _ in range(3))
        self._prefix = f"job {self.store.add(f'meetings of rank {rank}', 1)}"
        self._news = f"{self._prefix}/news"
        # That connection never waits for a key, so the server sees its end at once.
        self._will.bequeath(self._news, json.dumps([rank, "died without a word, as when it is killed"]).encode())
        if Job.current is not None:
            Job.current._will.close()
        Job.current = self
        threading.Thread(target=self._listen, name="frit job", daemon=True).start()
        try:
            self.facts = self.gather("facts", {"size": size, "machine": socket.gethostname(), **facts})
            if (sizes := sorted({each["size"] for each in self.facts})) != [size]:
                raise ValueError(f"the ranks disagree on the size of the world: {sizes}")
        except BaseException:
            self.leave()
            raise

    def publish(self, name: str, value: bytes) -> None:
        self.store.set(f"{self._prefix}/{name}", value)

    def look_up(self, name: str, deadline: float) -> bytes | None:
        return self.store.get(f"{self._prefix}/{name}", deadline - time.monotonic())

    def gather(self, name: str, value: Any) -> list[Any]:
        """Every rank's value, which must be fit for JSON."""
        self.publish(f"{name}/{self.rank}", json.dumps(value).encode())
        deadline = time.monotonic() + self.seconds
        found = [self.look_up(f"{name}/{rank}", deadline) for rank in range(self.size)]
        if missing := [rank for rank, each in enumerate(found) if each is None]:
            place = f"{self.store.host}:{self.store.port}"
            raise TimeoutError(f"ranks {missing} of {self.size} did not come to {place} within {self.seconds:g} s")
        return [json.loads(each or b"") for each in found]

    def _tell(self, news: str | dict[str, int]) -> None:
        """The cause of a failure, or the counts with which this rank leaves."""
        self._is_over = True
        with suppress(ConnectionError):
            self._will.post(self._news, json.dumps([self.rank, news]).encode())
            self._will.bequeath(self._news, b"")

    def fail(self, cause: str) -> None:
        """Also after it has left, since programs leave in a `finally`."""
        if self.failure is None:
            self.failure = f"rank {self.rank} {cause}"
            leave_note(cause)
            self._tell(cause)

    def leave(self) -> None:
        if not self._is_over:
            self._tell(dict(self.counts))
        self._listener.close()
        self.store.close()

    def _listen(self) -> None:
        heard = 0
        try:
            while self.failure is None:
                if (message := self._listener.get(f"{self._news}/{heard + 1}", 3600)) is None:
                    continue
                heard += 1
                rank, news = json.loads(message)
                if isinstance(news, str):
                    self.failure = self.failure or f"rank {rank} {news}"
                else:
                    self.departed[rank] = news, time.monotonic()
        except ConnectionError as error:
            if self._is_over or 0 in self.departed or isinstance(error, ClosedError):
                return
            keeper = "the first launcher" if HOSTED in os.environ else "rank 0"
            self.failure = f"{keeper}, which kept the rendezvous, is gone"
        if not self._is_over:
            time.sleep(GRACE_SECONDS)
            end_process(f"rank {self.rank} stops, because {self.failure}")


def report_error(error: BaseException | None) -> None:
    if Job.current is not None and error is not None:
        Job.current.fail(f"raised {describe(error)}")


def wind_up() -> None:
    if Job.current is not None:
        Job.current.leave()
        Job.current._will.close()
    for server in _servers.values():
        server.close(_LINGER_SECONDS, is_well=not (Job.current and Job.current.failure))


def _forget() -> None:
    Job.current = None
    _servers.clear()


os.register_at_fork(after_in_child=_forget)
atexit.register(wind_up)
on_uncaught(report_error)
