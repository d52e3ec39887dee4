"""Streams and events. frit issues all work on one stream in program order, so any wait between streams is met."""

import threading
from collections.abc import Callable
from typing import Any, ClassVar, Self

from frit._graph.evaluate import synchronize
from frit._graph.events import Moment
from frit._runtime.choosing import default_device
from frit.cupy._cuda.device import getDevice


class _Current(threading.local):
    def __init__(self) -> None:
        self.streams: list[Stream | None] = [None]  # one for each `with` that is open, after the thread's own


_current = _Current()


class Event:
    def __init__(self, block: bool = False, disable_timing: bool = False, interprocess: bool = False) -> None:
        if interprocess:
            raise NotImplementedError("frit does not have events that are shared between processes")
        self._is_timed = not disable_timing
        self._moment: Moment | None = None

    def record(self, stream: "Stream | None" = None) -> None:
        require_stream(stream)
        self._moment = Moment(default_device())

    @property
    def done(self) -> bool:
        return self._moment is None or self._moment.is_reached()

    def synchronize(self) -> None:
        if self._moment is not None:
            self._moment.wait()


def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    """In milliseconds."""
    if start_event._moment is None or end_event._moment is None or not (start_event._is_timed and end_event._is_timed):
        raise RuntimeError("expected two events that have been recorded, and whose timing is not disabled")
    return start_event._moment.milliseconds_until(end_event._moment)


class Stream:
    null: ClassVar["Stream"]
    ptds: ClassVar["Stream"]

    def __init__(
        self, null: bool = False, non_blocking: bool = False, ptds: bool = False, priority: int | None = None
    ) -> None:
        self._identity = "null" if null else "ptds" if ptds else id(self)
        self.is_non_blocking, self.priority = non_blocking, priority or 0

    @property
    def ptr(self) -> int:
        """The handle of frit's stream, or 0 without a card."""
        device: Any = default_device()
        return 0 if device.card is None else int(device._context.stream)

    @property
    def device_id(self) -> int:
        return getDevice() if isinstance(self._identity, int) else -1

    @property
    def done(self) -> bool:
        return self.record().done

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.ptr

    def synchronize(self) -> None:
        synchronize()

    def record(self, event: Event | None = None) -> Event:
        event = Event(disable_timing=True) if event is None else event
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        if not isinstance(event, Event):
            raise TypeError(f"expected a cupy.cuda.Event, got {type(event).__name__}")

    def launch_host_func(self, callback: Callable[[Any], object], arg: Any) -> None:
        """It waits for the work before it, and then calls on this thread."""
        synchronize()
        callback(arg)

    def add_callback(self, callback: Callable[..., object], arg: Any) -> None:
        self.launch_host_func(lambda given: callback(self, 0, given), arg)

    def is_capturing(self) -> bool:
        return False

    def begin_capture(self, mode: Any = None) -> None:
        raise NotImplementedError("frit does not have capture by a program: it replays hot work as graphs by itself")

    def use(self) -> Self:
        _current.streams[-1] = self
        return self

    def __enter__(self) -> Self:
        _current.streams.append(self)
        return self

    def __exit__(self, *exception: Any) -> None:
        _current.streams.pop()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and other._identity == self._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        return f"<Stream {self._identity} (device {self.device_id})>"


Stream.null, Stream.ptds = Stream(null=True), Stream(ptds=True)


def get_current_stream(device_id: int = -1) -> Stream:
    return _current.streams[-1] or Stream.null


def require_stream(stream: Any) -> None:
    if stream is not None and not isinstance(stream, Stream):
        raise TypeError(f"expected a cupy.cuda.Stream, got {type(stream).__name__}")
