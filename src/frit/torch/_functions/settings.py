"""Switches for the whole process: precision, determinism and threads."""

from operator import index

from frit._config import settings
from frit._runtime.devices import get_device
from frit.torch._flags import flags
from frit.torch._registry import function

_DEBUG_MODES = ("default", "warn", "error")


class _Asked:
    """What the program asked for, where frit tells fewer cases apart."""

    matmul_precision = "high"
    warn_only = False
    interop_threads = 1


@function()
def set_float32_matmul_precision(precision: str) -> None:
    if precision not in ("highest", "high", "medium"):
        raise RuntimeError(f"expected 'highest', 'high' or 'medium' for the precision, got {precision!r}")
    flags.matmul_tf32 = precision != "highest"
    _Asked.matmul_precision = precision if flags.matmul_tf32 else "high"


@function()
def get_float32_matmul_precision() -> str:
    return _Asked.matmul_precision if flags.matmul_tf32 else "highest"


@function()
def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Every operation has such a route, so there is never anything to warn of."""
    if not isinstance(mode, bool):
        raise TypeError(f"use_deterministic_algorithms(): argument 'mode' must be bool, not {type(mode).__name__}")
    flags.deterministic = settings.ordered_sums = mode
    _Asked.warn_only = warn_only


@function()
def are_deterministic_algorithms_enabled() -> bool:
    return flags.deterministic


@function()
def is_deterministic_algorithms_warn_only_enabled() -> bool:
    return _Asked.warn_only


@function()
def set_deterministic_debug_mode(debug_mode: int | str) -> None:
    level = _DEBUG_MODES.index(debug_mode) if debug_mode in _DEBUG_MODES else debug_mode
    if level not in (0, 1, 2):
        raise RuntimeError(f"expected 0, 1, 2 or one of {_DEBUG_MODES} for debug_mode, got {debug_mode!r}")
    use_deterministic_algorithms(level != 0, warn_only=level == 1)


@function()
def get_deterministic_debug_mode() -> int:
    return 0 if not flags.deterministic else 1 if _Asked.warn_only else 2


def _thread_count(given: int) -> int:
    if not hasattr(given, "__index__") or index(given) < 1:
        raise RuntimeError(f"expected a positive integer for the number of threads, got {given!r}")
    return index(given)


@function()
def set_num_threads(count: int) -> None:
    """It applies to frit's kernels, and not to NumPy's BLAS."""
    get_device("cpu")._threads = _thread_count(count)  # type: ignore[attr-defined]


@function()
def get_num_threads() -> int:
    return get_device("cpu")._threads  # type: ignore[attr-defined]


@function()
def set_num_interop_threads(count: int) -> None:
    _Asked.interop_threads = _thread_count(count)


@function()
def get_num_interop_threads() -> int:
    return _Asked.interop_threads
