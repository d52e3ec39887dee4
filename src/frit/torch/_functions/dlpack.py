"""Tensors and other libraries' arrays of the same memory: DLPack, and the CUDA array interface."""

from enum import IntEnum
from typing import Any

from frit._config import settings
from frit._graph.capsules import is_capsule
from frit._graph.value import Value
from frit._ops.autograd.tape import is_tracked
from frit._ops.exchange.cuda_interface import from_interface, has_interface, interface_of
from frit._ops.exchange.dlpack import exported, imported, place_of, placed
from frit.torch._device import open_device
from frit.torch._registry import attribute, function, method
from frit.torch._tensor import Tensor


class DLDeviceType(IntEnum):
    __module__ = "frit.torch.utils.dlpack"
    kDLCPU, kDLCUDA, kDLCUDAHost, kDLOpenCL = 1, 2, 3, 4
    kDLVulkan, kDLMetal, kDLVPI, kDLROCM, kDLROCMHost, kDLExtDev = 7, 8, 9, 10, 11, 12
    kDLCUDAManaged, kDLOneAPI, kDLWebGPU, kDLHexagon, kDLMAIA = 13, 14, 15, 16, 17


def _require_untracked(value: Value) -> None:
    if is_tracked(value):
        raise BufferError("Can't export tensors that require gradient, use tensor.detach()")


@method()
def __dlpack__(
    self: Tensor, *, stream: Any = -1, max_version: Any = None, dl_device: Any = None, copy: bool | None = None
) -> Any:
    _require_untracked(self)
    if stream is not None and type(stream) is not int:
        raise TypeError(f"expected an int or None for the stream, got {type(stream).__name__}")
    if not self.is_cuda and stream not in (None, -1):
        raise AssertionError(f"expected no stream for a tensor on the CPU, got {stream}")
    return exported(self, stream, max_version, dl_device, copy)


@method()
def __dlpack_device__(self: Tensor) -> tuple[DLDeviceType, int]:
    kind, number = place_of(self._form.device)
    return DLDeviceType(kind), number


@attribute()
def __cuda_array_interface__(self: Tensor) -> dict[str, Any]:
    if self._form.device.card is not None and is_tracked(self):
        raise RuntimeError("Can't get __cuda_array_interface__ of a tensor that requires grad; use tensor.detach()")
    return interface_of(self)


@function()
def to_dlpack(tensor: Tensor) -> Any:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"expected a Tensor, got {type(tensor).__name__}")
    return exported(tensor, None, None, None, None)


def _without_reversal(tensor: Tensor) -> Tensor:
    form = tensor._form
    if form.size and any(stride < 0 and extent > 1 for stride, extent in zip(form.strides, form.shape)):
        raise ValueError("tensors with negative strides are not supported; make a copy with array.copy()")
    return tensor


def _is_cupys(source: Any) -> bool:
    """Whether it is an array of frit's CuPy door, which is on "cuda" even where the CPU stands in for that."""
    return isinstance(source, Value) and type(source).__module__ == "frit.cupy"


@function()
def from_dlpack(ext_tensor: Any, *, device: Any = None, copy: bool | None = None) -> Tensor:
    if isinstance(ext_tensor, Value):
        _require_untracked(ext_tensor)
    elif not (hasattr(ext_tensor, "__dlpack__") or is_capsule(ext_tensor)):
        raise RuntimeError(f"expected a DLPack capsule or an object with __dlpack__, got {type(ext_tensor).__name__}")
    if device is None and settings.device == "cpu" and _is_cupys(ext_tensor):
        device = "cuda"
    tensor = imported(Tensor, ext_tensor, copy)
    return _without_reversal(placed(tensor, open_device(device, tensor._form.device), copy))


def from_gpu_array(source: Any) -> Tensor | None:
    """A tensor of the same memory, if it is another library's array on a GPU."""
    if _is_cupys(source):
        return from_dlpack(source)
    return _without_reversal(from_interface(Tensor, source)) if has_interface(source) else None
