"""`torch.device`, and which of frit's devices each one is."""

import re
import threading
from functools import cache
from operator import index as as_integer
from typing import Any

from frit._config import settings
from frit._runtime.choosing import card_count, card_kind, default_device
from frit._runtime.device import Device
from frit._runtime.devices import get_device, stand_in_device

_TYPES = ("cpu", "cuda", "meta", "mps", "xpu", "xla", "hip", "hpu", "mtia")


class _Chosen(threading.local):
    card: int | None = None  # what "cuda" means, after `torch.cuda.set_device`
    default: "device | None" = None  # where tensors are made, after `torch.set_default_device`
    entered: "tuple[device, ...]" = ()  # the same, inside `with device:`


chosen = _Chosen()


class device:
    __slots__ = ("index", "type")
    __module__ = "frit.torch"

    type: str
    index: int | None

    def __init__(self, type: "str | int | device", index: int | None = None) -> None:
        if isinstance(type, device) and index is None:
            kind, index = type.type, type.index
        elif isinstance(type, str):
            match = re.fullmatch(r"([a-z]+)(?::(0|[1-9][0-9]*))?", type)
            if match is None or match[1] not in _TYPES:
                raise RuntimeError(f"Expected a device string such as 'cpu', 'cuda' or 'cuda:0', got {type!r}")
            if match[2] and index is not None:
                raise RuntimeError(f"the device's index is given twice: in {type!r}, and as {index}")
            kind, index = match[1], int(match[2]) if match[2] else index
        elif isinstance(type, bool) or not hasattr(type, "__index__") or index is not None:
            raise TypeError(f"expected a torch.device, a string or an index for the device, got {type!r}")
        else:
            kind, index = "cuda", as_integer(type)
        if index is not None and as_integer(index) < 0:
            raise RuntimeError("Device index must not be negative")
        object.__setattr__(self, "type", kind)
        object.__setattr__(self, "index", index)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"attribute {name!r} of 'torch.device' objects is not writable")

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        return f"device(type={self.type!r}{'' if self.index is None else f', index={self.index}'})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device) and self.type == other.type and self.index == other.index

    def __hash__(self) -> int:
        return hash((self.type, self.index))

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (self.type,) if self.index is None else (self.type, self.index)

    def __enter__(self) -> "device":
        chosen.entered += (self,)
        return self

    def __exit__(self, *error: object) -> None:
        chosen.entered = chosen.entered[:-1]


_CPU = device("cpu")
_parsed = cache(device)


def default_place() -> device:
    return chosen.entered[-1] if chosen.entered else chosen.default or _CPU


def _card(number: int | None) -> Device:
    if (settings.device or "").startswith(("cpu", "sim")):
        return stand_in_device() if settings.device == "cpu" else default_device()
    if default_device().is_host:
        raise RuntimeError("Found no NVIDIA GPU that frit can use. With `--device cpu`, the CPU stands in for one")
    number = chosen.card if number is None else number
    if number is None:
        return default_device()
    if number >= card_count():
        raise RuntimeError(f"CUDA error: invalid device ordinal {number}; this process can use {card_count()} cards")
    return get_device(f"{card_kind()}:{number}")


def open_device(given: Any, otherwise: Device | None = None) -> Device:
    """The device that a `device` argument names. None names `otherwise`, or else where new tensors go."""
    if given is None:
        if otherwise is not None:
            return otherwise
        given = default_place()
    place = given if type(given) is device else _parsed(given) if type(given) is str else device(given)
    if place.type == "cpu":
        return get_device("cpu")
    if place.type != "cuda":
        raise NotImplementedError(f"frit has no {place.type!r} device")
    return _card(place.index)


@cache
def device_of(opened: Device) -> device:
    if opened.driver is not None:  # As under ROCm's PyTorch, an AMD card is "cuda" too.
        return device("cuda", int(opened.name.partition(":")[2]))
    return _CPU if opened is get_device("cpu") else device("cuda", 0)
