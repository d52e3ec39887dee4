"""Streams and events. frit issues all of a card's work in program order, so any wait between streams is already met."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Self

from frit._graph.events import Moment
from frit.torch import _device
from frit.torch.cuda._cards import card, number_of, set_device, synchronize

__all__ = ["Event", "Stream", "current_stream", "default_stream", "is_current_stream_capturing", "set_stream", "stream"]


class _Current(threading.local):
    streams: "dict[int, Stream]" = {}  # by card; replace it, since threads share the first


_current = _Current()


class Stream:
    def __init__(self, device: Any = None, priority: int = 0) -> None:
        self.device, self.priority = _device.device("cuda", number_of(device)), priority
        self._scopes: list[Any] = []

    def synchronize(self) -> None:
        synchronize(self.device)

    def query(self) -> bool:
        return self.record_event().query()

    def record_event(self, event: "Event | None" = None) -> "Event":
        event = Event() if event is None else event
        event.record(self)
        return event

    def wait_event(self, event: "Event") -> None:
        pass

    def wait_stream(self, stream: "Stream") -> None:
        pass

    def __enter__(self) -> Self:
        self._scopes.append(stream(self))
        self._scopes[-1].__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self._scopes.pop().__exit__(None, None, None)

    def __repr__(self) -> str:
        return f"<torch.cuda.Stream device={self.device}>"


_default_of = cache(Stream)


def default_stream(device: Any = None) -> Stream:
    return _default_of(number_of(device))


def current_stream(device: Any = None) -> Stream:
    return _current.streams.get(number_of(device)) or default_stream(device)


def set_stream(stream: Stream | None) -> None:
    if stream is not None:
        set_device(stream.device)
        _current.streams = _current.streams | {number_of(stream.device): stream}


@contextmanager
def stream(stream: Stream | None) -> Iterator[None]:
    before = _current.streams, _device.chosen.card
    set_stream(stream)
    try:
        yield
    finally:
        _current.streams, _device.chosen.card = before


def is_current_stream_capturing() -> bool:
    """A program cannot capture graphs: frit does that itself."""
    return False


class Event:
    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False, external: bool = False
    ) -> None:
        if interprocess:
            raise NotImplementedError("frit's events cannot be shared between processes")
        self.device: _device.device | None = None
        self._is_timed = enable_timing
        self._mark: Moment | None = None

    def record(self, stream: Stream | None = None) -> None:
        self.device = (stream or current_stream()).device
        self._mark = Moment(card(self.device))

    def wait(self, stream: Stream | None = None) -> None:
        pass

    def query(self) -> bool:
        return self._mark is None or self._mark.is_reached()

    def synchronize(self) -> None:
        if self._mark is not None:
            self._mark.wait()

    def elapsed_time(self, end_event: "Event") -> float:
        """In milliseconds."""
        if not (self._is_timed and end_event._is_timed):
            raise ValueError("Both events must be created with argument 'enable_timing=True'.")
        if self._mark is None or end_event._mark is None:
            raise ValueError("Both events must be recorded before calculating elapsed time.")
        return self._mark.milliseconds_until(end_event._mark)
