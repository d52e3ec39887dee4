"""The dtype and the device that new tensors get."""

from typing import Any

from frit.torch._device import chosen, default_place, device, device_of, open_device
from frit.torch._dtype import defaults, dtype, dtype_of
from frit.torch._registry import function


@function()
def get_default_dtype() -> dtype:
    return dtype_of(defaults.floating)


@function()
def set_default_dtype(d: dtype) -> None:
    if not isinstance(d, dtype) or not d.is_floating_point:
        raise TypeError(f"only floating-point types are supported as the default type; got {d!r}")
    defaults.floating = d._element


@function()
def get_default_device() -> device:
    return device_of(open_device(default_place()))


@function()
def set_default_device(place: Any) -> None:
    chosen.default = None if place is None else device(place)
