"""DLPack, both ways. The simulator's memory is the host's, and says so."""

from operator import index
from typing import Any

from frit._graph.capsules import VERSION, Description, is_capsule, packed, unpacked
from frit._graph.evaluate import buffer_of
from frit._graph.record import allocate
from frit._graph.sharing import Loan, at_address, is_aligned
from frit._graph.value import V, Value, alias, is_writable, view
from frit._ops.elementwise import copy as copied
from frit._ops.exchange.transfer import moved
from frit._primitives.form import form_of
from frit._runtime.device import Buffer, Device, lock
from frit._runtime.devices import get_device

CPU, CUDA, CUDA_HOST, ROCM, ROCM_HOST, CUDA_MANAGED = 1, 2, 3, 10, 11, 13  # DLPack's numbers


def place_of(device: Device) -> tuple[int, int]:
    if device.driver is None:
        return CPU, 0
    return (ROCM, int(device.name.removeprefix("hip:"))) if device.card is None else (CUDA, device.card)


def _device_at(place: tuple[int, int]) -> Device:
    kind, number = place
    if kind in (CPU, CUDA_HOST, ROCM_HOST):
        return get_device("cpu")
    if kind in (CUDA, CUDA_MANAGED):
        return get_device(f"cuda:{number}")
    if kind == ROCM:
        return get_device(f"hip:{number}")
    raise BufferError(f"expected memory of the CPU or of an NVIDIA or AMD card, got DLPack's device type {int(kind)}")


def placed(value: V, device: Device, copy: bool | None) -> V:
    """On that device. It is copied always, if need be (None) or never, as `copy` says."""
    if value._form.device is device:
        return copied(value) if copy else value
    if value._form.device.is_host and device.is_host and not copy:  # One of them stands in for a GPU.
        form, loan = value._form, Loan(value)
        form = form_of(device, form.dtype, form.shape, form.strides)
        return at_address(type(value), form, loan.address, loan, is_writable(value))
    if copy is not None and not copy:
        raise BufferError(f"an array on {value._form.device.name} cannot go to {device.name} without a copy")
    return moved(value, device)


def exported(value: Value, stream: Any, max_version: Any, dl_device: Any, copy: bool | None) -> Any:
    """`__dlpack__`. The loan orders every stream of the card after frit's, so the consumer's is among them."""
    if stream is not None and (isinstance(stream, bool) or index(stream) < -1):
        raise ValueError(f"expected None, -1 or the handle of a stream, got {stream!r}")
    value = original = alias(Value, value)
    device = value._form.device
    if dl_device is not None and tuple(dl_device) != place_of(device):
        if dl_device[0] not in (CPU, place_of(device)[0]):
            raise BufferError(f"an array on {device.name} cannot be exported to DLPack's device {tuple(dl_device)}")
        device = _device_at(dl_device)
    value = placed(value, device, copy)
    form, loan = value._form, Loan(value)
    memory = Description(
        loan.address if form.size else 0, place_of(device), form.dtype, form.shape, form.strides, is_writable(value)
    )
    return packed(memory, loan, max_version, value is not original)


def _capsule_of(source: Any, copy: bool | None) -> Any:
    export, options = source.__dlpack__, {}
    if hasattr(source, "__dlpack_device__"):
        device: Any = _device_at(source.__dlpack_device__())
        if device.card is not None:
            options["stream"] = device.streams.handle
    try:
        return export(**options, max_version=VERSION, **({"copy": False} if copy is False else {}))
    except TypeError:  # The producer is older than those keywords.
        return export(**options)


def imported(cls: type[V], source: Any, copy: bool | None) -> V:
    """A value of the memory of a capsule, or of anything with `__dlpack__`. `copy` only says if it may be a copy."""
    if isinstance(source, Value):  # frit's own need no loan, and stay lazy.
        return alias(cls, source)
    memory, owner, loan = unpacked(source if is_capsule(source) else _capsule_of(source, copy))
    if loan is not None:
        return alias(cls, loan.value)
    form = form_of(_device_at(memory.place), memory.dtype, memory.shape, memory.strides)
    if not form.size or is_aligned(form, memory.address):
        return at_address(cls, form, memory.address, owner, memory.writable)
    if copy is False:
        raise BufferError(f"elements of {form.dtype} that are not aligned in memory cannot be taken without a copy")
    stretch = allocate(cls, form.viewed((form.high - form.low,)))
    with lock, form.device.in_step():
        start = memory.address + form.low * form.dtype.itemsize
        form.device.copy(buffer_of(stretch)[0], Buffer(start, stretch._form.nbytes))
    return view(stretch, form, -form.low)
