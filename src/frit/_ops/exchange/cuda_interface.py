"""`__cuda_array_interface__`, both ways. Only memory that really is on a card has one."""

from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.sharing import address_for_good, at_address, is_aligned
from frit._graph.value import V, Value, is_writable
from frit._primitives.form import form_of
from frit._runtime.choosing import default_device, gpu_count
from frit._runtime.devices import get_device


def interface_of(value: Value) -> dict[str, Any]:
    """It names no stream, since the loan has ordered every one of the card's after frit's."""
    form = value._form
    if form.device.card is None:
        raise AttributeError(f"an array on {form.device.name} has no __cuda_array_interface__")
    itemsize = form.dtype.itemsize
    typestr = "<V2" if form.dtype is dtypes.bfloat16 else form.dtype.numpy.str
    return {
        "version": 3,
        "shape": form.shape,
        "strides": None if form.contiguous else tuple(stride * itemsize for stride in form.strides),
        "typestr": typestr,
        "descr": [("", typestr)],
        "data": (address_for_good(value), not is_writable(value)),
        "stream": None,
    }


def has_interface(item: Any) -> bool:
    """For other libraries' objects. Asking one of frit's would lend it."""
    return not isinstance(item, Value) and hasattr(item, "__cuda_array_interface__")


def _card_at(address: int) -> int:
    card = None
    if gpu_count():
        from frit._runtime.cuda.streams import card_at

        card = card_at(address)
    if card is None:
        raise ValueError("its __cuda_array_interface__ gives an address that is on no card")
    return card


def from_interface(cls: type[V], source: Any) -> V:
    """A value of the same memory. Each use of it waits for all of the card's streams, so also for the one named."""
    interface = source.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise ValueError("frit cannot take a __cuda_array_interface__ that has a mask")
    typestr, shape, (address, read_only) = interface["typestr"], tuple(map(int, interface["shape"])), interface["data"]
    is_bfloat16 = typestr[1:] == "V2" and "bfloat16" in str(getattr(source, "dtype", ""))
    dtype = dtypes.bfloat16 if is_bfloat16 else dtypes.from_numpy(numpy.dtype(typestr))
    if dtype is None:
        raise TypeError(f"frit arrays cannot hold elements of dtype {numpy.dtype(typestr)}")
    strides = interface.get("strides")
    if min(shape, default=0) < 0 or (strides is not None and len(strides) != len(shape)):
        raise ValueError(f"expected extents of at least 0, each with a stride; got {shape} and {strides}")
    device = default_device() if 0 in shape else get_device(f"cuda:{_card_at(address)}")
    form = form_of(device, dtype, shape, strides and tuple(int(stride) // dtype.itemsize for stride in strides))
    if any(stride % dtype.itemsize for stride in strides or ()) or not is_aligned(form, address or 0):
        raise ValueError(f"expected elements that are aligned in memory to their {dtype.itemsize} bytes")
    return at_address(cls, form, address, source, not read_only)
