"""The device, and what `cupy.cuda.runtime` says of it."""

from typing import Any

from frit._config import settings
from frit._graph.evaluate import synchronize
from frit._runtime import facts
from frit._runtime.choosing import card_count, card_kind, default_device
from frit._runtime.device import Device as EngineDevice
from frit._runtime.modules.module import SHARED_BYTES_BY_DEFAULT

_STAND_IN_CAPABILITY = 90


def number_of(device: EngineDevice) -> int:
    kind, _, number = device.name.partition(":")
    return int(number) if kind in ("cuda", "hip") else 0


def getDevice() -> int:
    return number_of(default_device())


get_device_id = getDevice


def getDeviceCount() -> int:
    """`cpu` and `sim` stand in for one card."""
    return card_count() if card_kind() else 1


def deviceSynchronize() -> None:
    synchronize()


def setDevice(device: int) -> None:
    Device(device).use()


def memGetInfo() -> tuple[int, int]:
    return facts.free_and_total_bytes(default_device())


def getDeviceProperties(device: int) -> dict[str, Any]:
    found = Device(device).attributes
    return {
        "name": facts.model_name(default_device()).encode(),
        "totalGlobalMem": memGetInfo()[1],
        **{key: found[f"ComputeCapability{key.title()}"] for key in ("major", "minor")},
        **{key[0].lower() + key[1:]: found[key] for key in ("MultiProcessorCount", "WarpSize", "MaxThreadsPerBlock")},
        **{f"sharedMemPerBlock{end}": found[f"MaxSharedMemoryPerBlock{end}"] for end in ("", "Optin")},
    }


def is_available() -> bool:
    """True with a GPU, and when `cpu` or `sim` has been named to stand in for one."""
    return settings.device is not None or not default_device().is_host


class Device:
    def __init__(self, device: Any = None) -> None:
        self.id = getDevice() if device is None else int(device)

    def use(self) -> "Device":
        if self.id != getDevice() and (kind := card_kind()):
            raise NotImplementedError(f"frit uses one card in a process: choose it with FRIT_DEVICE={kind}:{self.id}")
        return self

    @property
    def compute_capability(self) -> str:
        """The CPU answers as the simulator does, which runs its raw kernels."""
        self.use()
        return str(facts.capability_of(default_device().target) or _STAND_IN_CAPABILITY)

    @property
    def mem_info(self) -> tuple[int, int]:
        self.use()
        return memGetInfo()

    @property
    def attributes(self) -> dict[str, int]:
        self.use()
        target, (major, minor) = default_device().target, divmod(int(self.compute_capability), 10)
        return {
            **{"ComputeCapabilityMajor": major, "ComputeCapabilityMinor": minor, "WarpSize": max(target.lanes, 32)},
            **{"MultiProcessorCount": default_device().processors, "MaxThreadsPerBlock": 1024},
            "MaxSharedMemoryPerBlock": SHARED_BYTES_BY_DEFAULT,
            "MaxSharedMemoryPerBlockOptin": target.shared_bytes or SHARED_BYTES_BY_DEFAULT,
        }

    def synchronize(self) -> None:
        self.use()
        synchronize()

    def __enter__(self) -> "Device":
        return self.use()

    def __exit__(self, *exception: Any) -> None:
        """The current device never changes, so there is none to restore."""

    def __int__(self) -> int:
        return self.id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and other.id == self.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"<CUDA Device {self.id}>"
