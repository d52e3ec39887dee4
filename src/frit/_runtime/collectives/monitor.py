"""A thread that asks after unfinished requests. That moves MPI's data, and finds a card that waits in vain."""

import threading
import time
from collections.abc import Callable

from frit._runtime.collectives.communicator import Request


class Monitor:
    def __init__(self, give_up: Callable[[str], None]) -> None:
        self._give_up = give_up
        self._requests: list[Request] = []
        self._added = threading.Event()
        self._turn = threading.Lock()
        self._thread: threading.Thread | None = None
        self._is_stopped = False

    def add(self, request: Request) -> None:
        self._requests.append(request)
        self._added.set()
        if self._thread is None:
            self._thread = threading.Thread(target=self._run, name="frit collectives", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        with self._turn:
            self._is_stopped = True
            self._added.set()

    def _run(self) -> None:
        while self._added.wait() and not self._is_stopped:
            time.sleep(0.0005 if any(request.blocks_host for request in self._requests[-1:]) else 0.05)
            self._added.clear()
            with self._turn:
                reason = None if self._is_stopped else self._look()
            if reason:
                self._give_up(reason)
            if self._requests or self._is_stopped:
                self._added.set()

    def _look(self) -> str | None:
        count, unfinished = len(self._requests), []  # Other threads may append meanwhile.
        for request in self._requests[:count]:
            try:
                if not request.is_done():
                    unfinished.append(request)
                    if not request.blocks_host and (reason := request.hindrance()):
                        return reason
            except RuntimeError as error:
                if not request.blocks_host:
                    return str(error)
        self._requests[:count] = unfinished
        return None
