"""The release whose behaviour frit follows, and the CUDA that it compiles with."""

from typing import Any

from frit.torch import __version__ as __version__

debug = False
hip = xpu = None


def __getattr__(name: str) -> Any:
    if name != "cuda":
        raise AttributeError(f"module 'torch.version' has no attribute {name!r} in frit")
    from importlib.metadata import PackageNotFoundError, version

    for distribution in ("nvidia-cuda-nvrtc", "nvidia-cuda-nvrtc-cu12", "cuda-bindings"):
        try:
            return ".".join(version(distribution).split(".")[:2])
        except PackageNotFoundError:
            continue
    return None
