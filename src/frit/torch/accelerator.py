"""`torch.cuda`, under the names that do not say which kind of accelerator there is."""

from frit.torch import _device
from frit.torch.cuda import current_device as current_device_index  # noqa: F401
from frit.torch.cuda import (  # noqa: F401
    current_stream,
    device_count,
    empty_cache,
    is_available,
    max_memory_allocated,
    max_memory_reserved,
    memory_allocated,
    memory_reserved,
    memory_stats,
    reset_peak_memory_stats,
    set_stream,
    synchronize,
)
from frit.torch.cuda import device as device_index  # noqa: F401
from frit.torch.cuda import set_device as set_device_index  # noqa: F401


def current_accelerator(check_available: bool = False) -> _device.device | None:
    return _device.device("cuda") if is_available() else None
