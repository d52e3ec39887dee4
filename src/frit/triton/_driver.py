"""Triton's questions about the device, answered for the one that frit uses."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from frit._launch.placement import Placement
from frit._launch.tuning.timing import current_placement
from frit._runtime.devices import get_device
from frit.triton._bench import do_bench

_CARD_PROPERTIES = {
    "max_num_regs": "MAX_REGISTERS_PER_BLOCK",
    "sm_clock_rate": "CLOCK_RATE",
    "mem_clock_rate": "MEMORY_CLOCK_RATE",
    "mem_bus_width": "GLOBAL_MEMORY_BUS_WIDTH",
}
_REGISTERS = 1 << 16  # No limit applies without a card, so formulas for occupancy get that of a card.


@dataclass(frozen=True)
class GPUTarget:
    backend: str  # "cuda", "hip" or "cpu"
    arch: int | str
    warp_size: int


def get_device_properties(device: int) -> dict[str, int]:
    placement = current_placement()
    if placement.device.driver is not None:
        placement = Placement(get_device(f"{placement.device.target.language}:{device}"))
    target, card = placement.device.target, placement.card
    return {
        "max_shared_mem": max(target.shared_bytes, 1),
        "multiprocessor_count": placement.device.processors,
        "warpSize": target.lanes,
        "max_num_regs": _REGISTERS,
        **({} if card is None else {key: card.attribute(name) for key, name in _CARD_PROPERTIES.items()}),
    }


class Driver:
    utils = SimpleNamespace(get_device_properties=get_device_properties)

    def get_current_target(self) -> GPUTarget:
        device = current_placement().device
        target = device.target
        arch = target.name if target.language == "hip" else target.capability
        return GPUTarget("cpu" if device.is_host else target.language, arch, target.lanes)

    def get_current_device(self) -> int:
        device = current_placement().device
        return 0 if device.driver is None else int(device.name.partition(":")[2])

    def get_current_stream(self, device: int | None = None) -> int:
        if device not in (None, self.get_current_device()):
            raise NotImplementedError(f"frit knows the stream of the current device only, and that is not {device}")
        placement = current_placement()
        return 0 if placement.card is None else int(placement.card.streams.of(placement.stream))

    def get_active_torch_device(self) -> Any:
        torch = import_module("torch")
        is_frit = torch.__name__ == "frit.torch"  # Its tensors can be on the simulator too.
        if not torch.cuda.is_available() or (current_placement().card is None and not is_frit):
            return torch.device("cpu")
        return torch.device("cuda", self.get_current_device())

    def get_benchmarker(self) -> Callable[..., Any]:
        return do_bench


driver = SimpleNamespace(active=Driver())
