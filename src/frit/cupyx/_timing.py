"""Times a function on the host and on the device."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy

from frit._graph.events import Moment
from frit._runtime.choosing import default_device
from frit.cupy._cuda.device import Device, getDevice


@dataclass(repr=False, eq=False)
class Timings:
    """In seconds. `gpu_times` has a row for each device."""

    name: str
    cpu_times: Any
    gpu_times: Any
    _devices: Sequence[int]

    def to_str(self, show_gpu: bool = False) -> str:
        rows = [("CPU", self.cpu_times), *zip((f"GPU-{each}" for each in self._devices), self.gpu_times)]
        text = f"{self.name:<20}:"
        for place, seconds in rows if show_gpu else rows[:1]:
            times = seconds * 1e6
            text += f"    {place}: {times.mean():9.3f} us"
            if times.size > 1:
                text += f"   +/- {times.std():6.3f} (min: {times.min():9.3f} / max: {times.max():9.3f}) us"
        return text

    def __repr__(self) -> str:
        return self.to_str(show_gpu=True)


def benchmark(
    func: Callable[..., Any],
    args: tuple[Any, ...] = (),
    kwargs: Mapping[str, Any] | None = None,
    n_repeat: int = 10000,
    *,
    name: str | None = None,
    n_warmup: int = 10,
    max_duration: float = math.inf,
    devices: tuple[int, ...] | None = None,
) -> Timings:
    """Each call's result is held until its work has been issued, so the times are those of computing it."""
    if not callable(func) or not isinstance(args, tuple) or n_repeat < 1:
        raise ValueError("expected a function, a tuple of arguments, and n_repeat of at least 1")
    numbers = [getDevice()] if devices is None else [Device(each).use().id for each in devices]

    def once() -> tuple[float, float]:
        start, began = Moment(default_device()), perf_counter()
        _held = func(*args, **kwargs or {})
        end, on_the_host = Moment(default_device()), perf_counter() - began
        end.wait()
        return on_the_host, start.milliseconds_until(end) / 1000

    for _ in range(n_warmup):
        once()
    deadline, times = perf_counter() + max_duration, [once()]
    while len(times) < n_repeat and perf_counter() < deadline:
        times.append(once())
    host, device = numpy.array(times).T
    return Timings(name or getattr(func, "__name__", "function"), host, numpy.tile(device, (len(numbers), 1)), numbers)
