"""The CPU, under the names that `torch.cuda` has, for programs that run on either."""

from typing import Any

from frit._graph import evaluate as _evaluate
from frit.torch.cpu import amp

__all__ = ["amp", "current_device", "device_count", "is_available", "is_initialized", "set_device", "synchronize"]


def is_available() -> bool:
    return True


is_initialized = is_available


def device_count() -> int:
    return 1


def current_device() -> str:
    return "cpu"


def set_device(device: Any) -> None:
    """There is only one to choose."""


def synchronize(device: Any = None) -> None:
    _evaluate.synchronize()
