"""What frit offers of `cupy.cuda`: one device, its one stream, and the figures of its memory pool."""

from typing import Any, ClassVar

from frit._config import settings
from frit._graph.evaluate import synchronize
from frit._runtime.device import Device as EngineDevice
from frit._runtime.devices import default_device, gpu_count


def number_of(device: EngineDevice) -> int:
    kind, _, number = device.name.partition(":")
    return int(number) if kind == "cuda" else 0


def getDevice() -> int:
    return number_of(default_device())


get_device_id = getDevice


def getDeviceCount() -> int:
    """`cpu` and `sim` stand in for one card."""
    return gpu_count() if default_device().name.startswith("cuda") else 1


def deviceSynchronize() -> None:
    synchronize()


def is_available() -> bool:
    """True with a GPU, and when `cpu` or `sim` has been named to stand in for one."""
    return settings.device is not None or not default_device().is_host


class Device:
    def __init__(self, device: Any = None) -> None:
        self.id = getDevice() if device is None else int(device)

    def use(self) -> "Device":
        if self.id != getDevice() and default_device().name.startswith("cuda"):
            raise NotImplementedError(f"frit uses one card in a process: choose it with FRIT_DEVICE=cuda:{self.id}")
        return self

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


class Stream:
    null: ClassVar["Stream"]

    def __init__(self, null: bool = False, non_blocking: bool = False, ptds: bool = False) -> None:
        if not null or non_blocking or ptds:
            raise NotImplementedError("frit does not have streams other than cupy.cuda.Stream.null yet")

    def synchronize(self) -> None:
        synchronize()

    def use(self) -> "Stream":
        return self

    __enter__ = use

    def __exit__(self, *exception: Any) -> None:
        """It is the only stream, so there is none to restore."""


Stream.null = Stream(null=True)


def get_current_stream() -> Stream:
    return Stream.null


class MemoryPool:
    """The default device's pool. Arrays that are still pending take no memory."""

    def used_bytes(self) -> int:
        return default_device().pool.used_bytes

    def total_bytes(self) -> int:
        return default_device().pool.held_bytes

    def free_bytes(self) -> int:
        return self.total_bytes() - self.used_bytes()

    def free_all_blocks(self) -> None:
        default_device().pool.release()

    def get_limit(self) -> int:
        return default_device().pool.limit or 0

    def set_limit(self, size: int | None = None, fraction: float | None = None) -> None:
        if fraction is not None:
            raise NotImplementedError("frit's memory pool takes its limit as `size`, not yet as `fraction`")
        if size is not None and size < 0:
            raise ValueError(f"expected a limit of at least 0 bytes, got {size}")
        default_device().pool.limit = size or None


_POOL = MemoryPool()


def get_default_memory_pool() -> MemoryPool:
    return _POOL
