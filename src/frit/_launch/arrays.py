"""What a launch needs to know of an array, whoever made it. No array library is imported but NumPy."""

import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._runtime.choosing import gpu_count

ALIGNMENT = 16
Span = tuple[int, int]  # the address of the first byte, and that just past the last
ANYWHERE: Span = (1, 2**63 - 1)
HOST = "cpu"

_ELEMENTS = {dtype.name: dtype.name for dtype in dtypes.ALL if dtype.kind != "c"}
_ELEMENTS |= dict.fromkeys(("float8_e4m3fn", "float8e4nv"), "float8e4nv")
_ELEMENTS |= dict.fromkeys(("float8_e5m2", "float8e5"), "float8e5")


@lru_cache(256)
def element_of(dtype: Any) -> str:
    """The tile language's name for a dtype of its own, or of frit, NumPy or PyTorch."""
    name = getattr(dtype, "long_name", None) or str(dtype).removeprefix("torch.")
    if name not in _ELEMENTS:
        raise TypeError(f"kernels cannot take elements of dtype {dtype}")
    return _ELEMENTS[name]


def span_of(address: int, shape: Sequence[int], byte_strides: Sequence[int], itemsize: int) -> Span:
    if 0 in shape:
        return address, address
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, byte_strides)]
    return address + sum(min(reach, 0) for reach in reaches), address + sum(max(r, 0) for r in reaches) + itemsize


class Array:
    """An argument that becomes a pointer. It is made, and used, while the device lock is held."""

    element: str
    address: int
    place: str | None = None  # the name of its device; None if any will do
    stream: int | None = None  # on a card, the handle of its owner's current stream; None for frit's own
    writable = True
    is_lent = False  # whether it is frit's, and another library may use it on any stream

    def is_aligned(self) -> bool:
        return self.address % ALIGNMENT == 0

    def claim(self) -> None:
        """Comes before a launch that may write to it, and may change the address of any array of the same memory."""

    def span(self) -> Span:
        return ANYWHERE


class BareAddress(Array):
    def __init__(self, element: str, address: int) -> None:
        self.element, self.address = element, address


class _NumPyArray(Array):
    place = HOST

    def __init__(self, array: numpy.ndarray) -> None:
        self.element, self._array = element_of(array.dtype), array
        if not array.flags.aligned:
            raise ValueError(f"expected elements that are aligned in memory to their {array.itemsize} bytes")
        self.address, self.writable = array.ctypes.data, array.flags.writeable

    def span(self) -> Span:
        return span_of(self.address, self._array.shape, self._array.strides, self._array.itemsize)


def torch_stream_getter() -> Callable[[int], int] | None:
    """PyTorch's function from a card's number to the current stream, if the program has loaded a build with one."""
    return getattr(sys.modules.get("torch._C"), "_cuda_getCurrentRawStream", None)


def _card_at(address: int) -> int | None:
    if not gpu_count():
        return None
    from frit._runtime.cuda.streams import card_at

    return card_at(address)


class _Tensor(Array):
    """One of PyTorch's, or anything else with `data_ptr()` and `dtype`."""

    def __init__(self, tensor: Any) -> None:
        self.element, self.address, self._tensor = element_of(tensor.dtype), tensor.data_ptr(), tensor
        device: Any = getattr(tensor, "device", None)
        kind = getattr(device, "type", None)
        if kind not in (None, "cpu", "cuda"):
            raise ValueError(f"expected a tensor on the CPU or on an NVIDIA card, got one on {device}")
        if self.address or kind == "cuda":
            card = _card_at(self.address) if kind is None else device.index if kind == "cuda" else None
            self.place = HOST if card is None else f"cuda:{card}"
            if card is not None:
                current_stream = torch_stream_getter()
                self.stream = current_stream(card) if current_stream else 0

    def span(self) -> Span:
        if not all(hasattr(self._tensor, name) for name in ("shape", "stride", "element_size")):
            return ANYWHERE
        size = self._tensor.element_size()
        return span_of(self.address, self._tensor.shape, [size * stride for stride in self._tensor.stride()], size)


class _CudaArray(Array):
    """Anything with `__cuda_array_interface__`, such as CuPy's."""

    def __init__(self, array: Any) -> None:
        self._interface = interface = array.__cuda_array_interface__
        self._dtype = dtype = numpy.dtype(getattr(array, "dtype", interface["typestr"]))
        self.element = element_of(dtype)
        self.address, read_only = interface["data"]
        self.writable, self.stream = not read_only, interface.get("stream") or 0
        if self.address:
            card = _card_at(self.address)
            if card is None:
                raise ValueError("its __cuda_array_interface__ gives an address that is on no card")
            self.place = f"cuda:{card}"

    def span(self) -> Span:
        shape, strides = self._interface["shape"], self._interface.get("strides")
        if strides is None:
            shape, strides = (int(numpy.prod(shape)),), (self._dtype.itemsize,)
        return span_of(self.address, shape, strides, self._dtype.itemsize)


# By class. `stand_ins` adds one, and the door adds frit's own arrays, which this layer cannot see.
readers: dict[type, Callable[[Any], Array]] = {
    numpy.ndarray: _NumPyArray,
    BareAddress: lambda array: array,
}


def reader_of(value: Any) -> Callable[[Any], Array] | None:
    for cls in type(value).__mro__:
        if cls in readers:
            return readers[cls]
    if hasattr(value, "data_ptr") and hasattr(value, "dtype"):
        return _Tensor
    return _CudaArray if hasattr(value, "__cuda_array_interface__") else None


def array_of(value: Any) -> Array | None:
    reader = reader_of(value)
    return None if reader is None else reader(value)
