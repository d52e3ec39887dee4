"""The switches of convolution on a GPU. `benchmark` and its limit are speed hints."""

import sys as _sys
from collections.abc import Iterator as _Iterator
from contextlib import contextmanager as _contextmanager
from types import ModuleType as _ModuleType

from frit._runtime.choosing import default_device as _default_device
from frit.torch.backends._switches import precision as _precision
from frit.torch.backends._switches import switch as _switch


class _Convolution:
    __slots__ = ()
    fp32_precision = _precision("cudnn_tf32")


conv = _Convolution()
benchmark, benchmark_limit = False, 10


def is_available() -> bool:
    return getattr(_default_device(), "dnn", None) is not None


def version() -> int | None:
    if not is_available():
        return None
    import cudnn

    return cudnn.backend_version()


@_contextmanager
def flags(
    enabled: bool = False,
    benchmark: bool = False,
    benchmark_limit: int = 10,
    deterministic: bool = False,
    allow_tf32: bool = True,
) -> _Iterator[None]:
    module, names = _sys.modules[__name__], ("enabled", "benchmark", "benchmark_limit", "deterministic", "allow_tf32")
    before = [getattr(module, name) for name in names]
    try:
        for name, wanted in zip(names, (enabled, benchmark, benchmark_limit, deterministic, allow_tf32)):
            setattr(module, name, wanted)
        yield
    finally:
        for name, earlier in zip(names, before):
            setattr(module, name, earlier)


class _Module(_ModuleType):
    enabled = _switch("cudnn_enabled")
    allow_tf32 = _switch("cudnn_tf32")
    deterministic = _switch("cudnn_deterministic")
    fp32_precision = _precision("cudnn_tf32")


_sys.modules[__name__].__class__ = _Module
