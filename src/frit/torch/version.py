"""The release whose behaviour frit follows, and the CUDA or ROCm that it compiles with."""

from typing import Any

from frit._runtime.choosing import default_name
from frit.torch import __version__ as __version__

debug = False
xpu = None


def _rocm() -> str:
    """That of the runtime that is installed. The simulator needs none, and then says the oldest that frit can use."""
    from frit._toolchain.hip import FIRST_HIPRTC
    from frit._toolchain.libraries import find_library

    found = find_library("hip").found if default_name().startswith("hip") else None
    version = found.version if found and found.version else FIRST_HIPRTC
    return ".".join(map(str, (*version, 0, 0)[:3]))


def __getattr__(name: str) -> Any:
    """As in PyTorch's builds, `hip` is None where `cuda` is not, and programs tell the two makes apart by that."""
    if name not in ("cuda", "hip"):
        raise AttributeError(f"module 'torch.version' has no attribute {name!r} in frit")
    is_amd = default_name().startswith(("hip", "sim:gfx"))
    if is_amd != (name == "hip"):
        return None
    if is_amd:
        return _rocm()
    from importlib.metadata import PackageNotFoundError, version

    for distribution in ("nvidia-cuda-nvrtc", "nvidia-cuda-nvrtc-cu12", "cuda-bindings"):
        try:
            return ".".join(version(distribution).split(".")[:2])
        except PackageNotFoundError:
            continue
    return None
