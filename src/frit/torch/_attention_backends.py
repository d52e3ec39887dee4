"""Which of PyTorch's implementations of attention a program allows.

frit's own kernels stand in for every one of them, so the choice matters in two ways: cuDNN can be ruled out, and
allowing none is an error.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum

__all__ = [
    "cudnn_sdp_enabled",
    "enable_cudnn_sdp",
    "enable_flash_sdp",
    "enable_math_sdp",
    "enable_mem_efficient_sdp",
    "flash_sdp_enabled",
    "math_sdp_enabled",
    "mem_efficient_sdp_enabled",
    "sdp_kernel",
]


class SDPBackend(Enum):
    __module__ = "frit.torch.nn.attention"

    ERROR = -1
    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3
    OVERRIDEABLE = 4

    def __int__(self) -> int:
        return self.value


allowed = {"MATH", "FLASH_ATTENTION", "EFFICIENT_ATTENTION", "CUDNN_ATTENTION"}


def _allow(name: str, enabled: bool) -> None:
    (allowed.add if enabled else allowed.discard)(name)


@contextmanager
def allowing_only(names: set[str]) -> Iterator[dict[str, bool]]:
    before = set(allowed)
    allowed.clear()
    allowed.update(names - {"ERROR", "OVERRIDEABLE"})
    try:
        yield {}
    finally:
        allowed.clear()
        allowed.update(before)


def enable_math_sdp(enabled: bool) -> None:
    _allow("MATH", enabled)


def enable_flash_sdp(enabled: bool) -> None:
    _allow("FLASH_ATTENTION", enabled)


def enable_mem_efficient_sdp(enabled: bool) -> None:
    _allow("EFFICIENT_ATTENTION", enabled)


def enable_cudnn_sdp(enabled: bool) -> None:
    _allow("CUDNN_ATTENTION", enabled)


def math_sdp_enabled() -> bool:
    return "MATH" in allowed


def flash_sdp_enabled() -> bool:
    return "FLASH_ATTENTION" in allowed


def mem_efficient_sdp_enabled() -> bool:
    return "EFFICIENT_ATTENTION" in allowed


def cudnn_sdp_enabled() -> bool:
    return "CUDNN_ATTENTION" in allowed


@contextmanager
def sdp_kernel(
    enable_flash: bool = True, enable_math: bool = True, enable_mem_efficient: bool = True, enable_cudnn: bool = True
) -> Iterator[dict[str, bool]]:
    """The older spelling of `torch.nn.attention.sdpa_kernel`."""
    wanted = {
        "FLASH_ATTENTION": enable_flash,
        "MATH": enable_math,
        "EFFICIENT_ATTENTION": enable_mem_efficient,
        "CUDNN_ATTENTION": enable_cudnn,
    }
    with allowing_only({name for name, enabled in wanted.items() if enabled}) as context:
        yield context
