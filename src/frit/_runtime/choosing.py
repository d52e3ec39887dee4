"""Chooses the default device from the settings and the machine's cards."""

import warnings
from functools import cache
from typing import TYPE_CHECKING

from frit._config import settings
from frit._runtime.device import lock
from frit._runtime.devices import CUDA_EXTRA, get_device, has_cuda_extra
from frit._toolchain import bundle

if TYPE_CHECKING:
    from frit._runtime.pooled import PooledDevice


@cache
def default_device() -> "PooledDevice":
    with lock:
        return get_device(default_name())


def default_name() -> str:
    """Opens no device, so a child forked afterwards can still use a card."""
    return settings.device or _best_name()


def card_kind() -> str | None:
    """`cuda` or `hip`, if the default device is a card. A program's requests for "cuda" go to cards of that kind."""
    kind = default_name().partition(":")[0]
    return kind if kind in ("cuda", "hip") else None


def card_count() -> int:
    """The cards of that kind."""
    return amd_count() if card_kind() == "hip" else gpu_count()


def _amd_or_cpu() -> str:
    if not amd_count():
        return "cpu"
    from frit._toolchain.build import CompileError
    from frit._toolchain.hip import find_hip_compiler

    try:
        if not bundle.active():
            find_hip_compiler()
    except CompileError as error:
        warnings.warn(f"this machine has an AMD GPU, but {error}; using the CPU", stacklevel=3)
        return "cpu"
    return "hip"


@cache
def _best_name() -> str:
    if not gpu_count():
        return _amd_or_cpu()
    if has_cuda_extra():
        return "cuda"
    warnings.warn(f"this machine has an NVIDIA GPU, but frit needs {CUDA_EXTRA} for it; using the CPU", stacklevel=2)
    return "cpu"


@cache
def gpu_count() -> int:
    """The NVIDIA cards that this process may use. A child forked afterwards can still open them."""
    from frit._runtime.cuda.census import count_cards

    return count_cards()


@cache
def amd_count() -> int:
    """The same for AMD's."""
    from frit._runtime.hip.census import count_cards

    return count_cards()
