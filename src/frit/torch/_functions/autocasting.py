"""Asks for and sets the state that `torch.autocast` switches."""

import threading

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit.torch._autocast import state
from frit.torch._device import device
from frit.torch._dtype import dtype, dtype_of, element_of
from frit.torch._registry import function


class _Choices(threading.local):
    # What each type of device works in whenever autocast is on there. Replace it: threads share the first.
    elements: dict[str, DType] = {"cpu": dtypes.bfloat16}
    caching = True  # only a hint: a cast is recorded, not run


_choices = _Choices()


@function()
def is_autocast_enabled(device_type: str = "cuda") -> bool:
    return device(device_type).type in state.active


@function()
def get_autocast_dtype(device_type: str) -> dtype:
    return dtype_of(_choices.elements.get(device(device_type).type, dtypes.float16))


@function()
def set_autocast_enabled(device_type: str | bool, enabled: bool | None = None) -> None:
    if enabled is None:
        device_type, enabled = "cuda", device_type  # type: ignore[assignment]
    if not isinstance(enabled, bool):
        raise TypeError(f"set_autocast_enabled(): argument 'enabled' must be bool, not {type(enabled).__name__}")
    kind = device(device_type).type
    others = {other: element for other, element in state.active.items() if other != kind}
    state.active = others | {kind: get_autocast_dtype(kind)._element} if enabled else others


@function()
def set_autocast_dtype(device_type: str, dtype: dtype) -> None:
    kind, element = device(device_type).type, element_of(dtype)
    _choices.elements = _choices.elements | {kind: element}
    if kind in state.active:
        state.active = state.active | {kind: element}


@function()
def is_autocast_cache_enabled() -> bool:
    return _choices.caching


@function()
def set_autocast_cache_enabled(enabled: bool) -> None:
    _choices.caching = enabled


@function()
def clear_autocast_cache() -> None:
    """frit keeps no casts between calls."""


@function()
def is_autocast_cpu_enabled() -> bool:
    return is_autocast_enabled("cpu")


@function()
def set_autocast_cpu_enabled(enabled: bool) -> None:
    set_autocast_enabled("cpu", enabled)


@function()
def get_autocast_cpu_dtype() -> dtype:
    return get_autocast_dtype("cpu")


@function()
def get_autocast_gpu_dtype() -> dtype:
    return get_autocast_dtype("cuda")


@function()
def set_autocast_cpu_dtype(dtype: dtype) -> None:
    set_autocast_dtype("cpu", dtype)


@function()
def set_autocast_gpu_dtype(dtype: dtype) -> None:
    set_autocast_dtype("cuda", dtype)


Snapshot = tuple[dict[str, DType], dict[str, DType], bool]


def snapshot() -> Snapshot:
    return state.active, _choices.elements, _choices.caching


def restore(taken: Snapshot) -> None:
    state.active, _choices.elements, _choices.caching = taken
