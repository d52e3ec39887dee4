"""The part of Module that moves and casts its tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from frit import torch
from frit.torch._tensor import Tensor
from frit.torch.nn.modules._tree import ModuleTree


def _destination(args: tuple[Any, ...], device: Any, dtype: Any) -> tuple[Any, Any]:
    for argument in args:
        if isinstance(argument, Tensor):
            device, dtype = argument.device, argument.dtype
        elif isinstance(argument, torch.dtype):
            dtype = argument
        elif argument is not None and not isinstance(argument, bool):  # A bool is non_blocking.
            device = argument
    if dtype is not None and not (isinstance(dtype, torch.dtype) and (dtype.is_floating_point or dtype.is_complex)):
        raise TypeError(f"Module.to: expected a floating-point or complex dtype, got {dtype}")
    return None if device is None else torch.device(device), dtype


class Convertible(ModuleTree):
    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Parameters stay the same objects, so ties and optimizers survive."""
        for child in self.children() if recurse else ():
            child._apply(fn)
        for parameter in self._parameters.values():
            if parameter is not None:
                gradient = parameter.grad
                for tensor in (parameter,) if gradient is None else (parameter, gradient):
                    with torch.no_grad():
                        converted = fn(tensor)
                    if converted is not tensor:
                        tensor.data = converted
        for name, buffer in self._buffers.items():
            if buffer is not None:
                self._buffers[name] = fn(buffer)
        return self

    def to(
        self, *args: Any, device: Any = None, dtype: Any = None, non_blocking: bool = False, memory_format: Any = None
    ) -> Self:
        device, dtype = _destination(args, device, dtype)

        def convert(tensor: Tensor) -> Tensor:
            castable = dtype is not None and (tensor.is_floating_point() or tensor.is_complex())
            layout = {"memory_format": memory_format} if memory_format is not None and tensor.dim() in (4, 5) else {}
            return tensor.to(device or tensor.device, dtype if castable else tensor.dtype, **layout)

        return self._apply(convert)

    def to_empty(self, *, device: Any, recurse: bool = True) -> Self:
        return self._apply(lambda tensor: torch.empty_like(tensor, device=device), recurse=recurse)

    def cuda(self, device: Any = None) -> Self:
        return self._apply(lambda tensor: tensor.cuda(device))

    def cpu(self) -> Self:
        return self._apply(lambda tensor: tensor.cpu())

    def share_memory(self) -> Self:
        return self._apply(lambda tensor: tensor.share_memory_())

    def type(self, dst_type: Any) -> Self:
        return self._apply(lambda tensor: tensor.type(dst_type))

    def _cast_floats(self, dtype: Any) -> Self:
        return self._apply(lambda tensor: tensor.to(dtype) if tensor.is_floating_point() else tensor)

    def half(self) -> Self:
        return self._cast_floats(torch.float16)

    def bfloat16(self) -> Self:
        return self._cast_floats(torch.bfloat16)

    def float(self) -> Self:
        return self._cast_floats(torch.float32)

    def double(self) -> Self:
        return self._cast_floats(torch.float64)
