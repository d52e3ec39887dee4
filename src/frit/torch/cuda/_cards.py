"""Which cards there are, and which is current. Counting and choosing open none, so the program may still fork."""

import sys
from dataclasses import dataclass
from typing import Any

from frit._config import settings
from frit._graph import evaluate
from frit._runtime import facts
from frit._runtime.choosing import card_count, card_kind, default_name
from frit._runtime.devices import opened_devices
from frit._runtime.pooled import PooledDevice
from frit.torch import _device
from frit.torch._device import chosen, device_of, open_device

_STAND_IN_CAPABILITY = 80  # The CPU has bfloat16, which programs infer from this.


def is_available() -> bool:
    return default_name() != "cpu"


def accepts_requests() -> bool:
    """Whether tensors can be put on "cuda": also when the CPU has been named to stand in for a card."""
    return settings.device is not None or is_available()


def device_count() -> int:
    return card_count() if card_kind() else int(is_available())


def current_device() -> int:
    if not accepts_requests():
        open_device("cuda")  # It explains.
    if not card_kind():
        return 0
    return int(default_name().partition(":")[2] or 0) if chosen.card is None else chosen.card


def number_of(given: Any) -> int:
    """None and a bare "cuda" mean the current card."""
    if given is None:
        return current_device()
    place = _device.device(given)
    if place.type != "cuda":
        raise ValueError(f"Expected a cuda device, but got: {given}")
    return current_device() if place.index is None else place.index


def card(given: Any) -> PooledDevice:
    return open_device(number_of(given))  # type: ignore[return-value]


def opened_cards() -> list[PooledDevice]:
    return [each for each in opened_devices() if device_of(each).type == "cuda"]


def _is_negative(given: Any) -> bool:
    return isinstance(given, int) and given < 0


def set_device(device: Any) -> None:
    if _is_negative(device):
        return
    number = number_of(device)
    if not accepts_requests() or (card_kind() and number >= card_count()):
        open_device(number)  # It explains.
    chosen.card = number


class device:
    """Makes a card current for a block."""

    def __init__(self, device: Any) -> None:
        self.idx = device if _is_negative(device) else number_of(device)

    def __enter__(self) -> None:
        self._before = chosen.card
        set_device(self.idx)

    def __exit__(self, *error: object) -> None:
        chosen.card = self._before


class device_of_tensor(device):
    def __init__(self, obj: Any) -> None:
        super().__init__(obj.device if obj.device.type == "cuda" else -1)


def init() -> None:
    card(None)


def is_initialized() -> bool:
    return bool(opened_cards())


def synchronize(device: Any = None) -> None:
    """Does the pending work of every device, and waits for it."""
    number_of(device)
    if in_flight := sys.modules.get("frit._ops.exchange.in_flight"):
        in_flight.finish_all(lambda transfer: device_of(transfer.home).type == "cuda")
    evaluate.synchronize()


@dataclass(frozen=True)
class _CudaDeviceProperties:
    name: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int
    warp_size: int
    shared_memory_per_block_optin: int
    gcnArchName: str

    def __getattr__(self, name: str) -> int:
        raise AttributeError(f"frit's device properties lack {name!r}")


def get_device_capability(device: Any = None) -> tuple[int, int]:
    return divmod(facts.capability_of(card(device).target) or _STAND_IN_CAPABILITY, 10)


def get_device_name(device: Any = None) -> str:
    return facts.model_name(card(device))


def get_device_properties(device: Any = None) -> _CudaDeviceProperties:
    target, total = card(device).target, facts.free_and_total_bytes(card(device))[1]
    sizes = total, card(device).processors, target.lanes, target.shared_bytes
    architecture = target.name if target.language == "hip" else get_device_name(device)
    return _CudaDeviceProperties(get_device_name(device), *get_device_capability(device), *sizes, architecture)


def is_bf16_supported(including_emulation: bool = True) -> bool:
    return accepts_requests() and (including_emulation or get_device_capability() >= (8, 0))


def is_tf32_supported() -> bool:
    return is_available() and get_device_capability() >= (8, 0)
