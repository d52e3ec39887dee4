"""Opens devices by name, each once. Importing this module touches none of them."""

import os
import re
from importlib.util import find_spec
from typing import TYPE_CHECKING

from frit._runtime.device import lock
from frit._toolchain import bundle, recording

if TYPE_CHECKING:
    from frit._runtime.pooled import PooledDevice

CUDA_EXTRA = "the `cuda` extra (pip install 'frit[cuda]')"
_ALIASES = {"cuda": "cuda:0", "hip": "hip:0", "sim": "sim:sm_90"}
_SIMULATED = [f"sim:{kind}" for kind in ("sm_75", "sm_80", "sm_89", "sm_90", "gfx90a", "gfx942", "gfx1100")]
_STAND_IN = "cpu, as a GPU"
_opened: "dict[str, PooledDevice]" = {}

# A fork waits for other threads' work, so that the child inherits neither a held lock nor a half-made change.
os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


def get_device(name: str) -> "PooledDevice":
    """`cuda` is `cuda:0`, `hip` is `hip:0` and `sim` is `sim:sm_90`; a device's `name` is the long form."""
    name = _ALIASES.get(name, name)
    if name not in _opened:
        with lock:
            if name not in _opened:
                _opened[name] = _ready(name)
    return _opened[name]


def stand_in_device() -> "PooledDevice":
    """A second CPU device. Values on it can say that they are on a GPU, while those on the first say otherwise."""
    with lock:
        return _opened.get(_STAND_IN) or _opened.setdefault(_STAND_IN, _ready("cpu"))


def _ready(name: str) -> "PooledDevice":
    device = _open(name)
    if bundle.active() or recording.is_on():
        from frit._runtime.bundled import adapted

        return adapted(device)
    return device


def _open(name: str) -> "PooledDevice":
    if name == "cpu":
        from frit._runtime.cpu.device import CpuDevice

        return CpuDevice()
    if name in _SIMULATED:
        from frit._runtime.sim.device import SimDevice

        return SimDevice(name)
    if match := re.fullmatch(r"cuda:(0|[1-9][0-9]*)", name):
        return _open_card(int(match[1]))
    if match := re.fullmatch(r"hip:(0|[1-9][0-9]*)", name):
        return _open_amd_card(int(match[1]))
    raise ValueError(
        f"expected a device named cpu, cuda, cuda:N, sim or sim:sm_90; got {name!r}. "
        "For AMD there are hip, hip:N, sim:gfx90a, sim:gfx942 and sim:gfx1100"
    )


def _open_amd_card(index: int) -> "PooledDevice":
    from frit._runtime.hip.api import runtime
    from frit._runtime.hip.device import HipDevice

    try:
        runtime()
    except OSError as error:
        raise RuntimeError(f"cannot open hip:{index}: {error}") from None
    return HipDevice(index)


def _open_card(index: int) -> "PooledDevice":
    from frit._runtime.cuda.census import DRIVER, has_driver

    if not has_driver():
        raise RuntimeError(f"cannot open cuda:{index}: found no NVIDIA driver ({DRIVER}); run `frit doctor`")
    if not has_cuda_extra():
        raise RuntimeError(f"cannot open cuda:{index} without {CUDA_EXTRA}; run `frit doctor`")
    from frit._runtime.cuda.device import CudaDevice

    return CudaDevice(index)


def has_cuda_extra() -> bool:
    from frit._toolchain import nvrtc

    if bundle.active():  # It may have every kernel, and then NVRTC is not needed.
        return find_spec("cuda") is not None and find_spec("cuda.bindings") is not None
    return nvrtc.is_installed()


def opened_devices() -> "list[PooledDevice]":
    """Leaves out the GPUs that were opened before a fork, since the child can do nothing with them."""
    return [device for device in list(_opened.values()) if device.is_usable]
