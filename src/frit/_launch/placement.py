"""Decides from a launch's arrays where it runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple, cast

from frit._config import settings
from frit._launch.arrays import HOST
from frit._launch.specialise import Call
from frit._runtime.choosing import default_device
from frit._runtime.device import Device
from frit._runtime.devices import get_device

if TYPE_CHECKING:
    from frit._runtime.cuda.device import CudaDevice


class Placement(NamedTuple):
    device: Device
    stream: int | None = None  # another library's, on a card; None is frit's own
    others: tuple[int | None, ...] = ()  # the streams of the remaining arrays, which must be kept in step
    is_shared: bool = False  # whether an array is lent, so that all of the card's streams must be

    @property
    def card(self) -> "CudaDevice | None":
        return cast("CudaDevice", self.device) if self.device.card is not None else None


def is_simulator(name: str) -> bool:
    """It takes host arrays as well as its own."""
    return name.startswith("sim")


def _device_name(call: Call) -> str | None:
    chosen = next((path for path, array in call.arrays.items() if array.place not in (None, HOST)), None)
    if chosen is None:
        if not any(array.place for array in call.arrays.values()):
            return None
        return settings.device if settings.device and is_simulator(settings.device) else HOST
    name = call.arrays[chosen].place
    assert name is not None
    for path, array in call.arrays.items():
        if array.place not in (None, name) and not (array.place == HOST and is_simulator(name)):
            where = "in host memory" if array.place == HOST else f"on {array.place}"
            raise ValueError(f"{call.name_of(path)} is {where}, but {call.name_of(chosen)} is on {name}")
    return name


@contextmanager
def placed(call: Call) -> Iterator[Placement]:
    name = _device_name(call)
    streams = dict.fromkeys(array.stream for array in call.arrays.values() if array.place)
    foreign = next((stream for stream in streams if stream is not None), None)
    is_shared = any(array.is_lent for array in call.arrays.values())
    if name is None or foreign is None:
        yield Placement(get_device(name) if name else default_device(), is_shared=is_shared)
        return
    from frit._runtime.cuda.streams import keeping_context

    with keeping_context():
        yield Placement(get_device(name), foreign, tuple(stream for stream in streams if stream != foreign), is_shared)
