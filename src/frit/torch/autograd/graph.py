"""The graph's nodes, and control over what they save."""

from collections.abc import Callable
from typing import Any

from frit._graph.value import V, alias
from frit._ops.autograd.tape import Saved, mode, switched
from frit.torch._inplace import note_change
from frit.torch._nodes import Node
from frit.torch._tensor import Tensor
from frit.torch.autograd._saving import saving_with

__all__ = ["Node", "increment_version", "save_on_cpu", "saved_tensors_hooks"]


class _Packed:
    __slots__ = ("origin", "packed", "unpack")

    def __init__(self, saved: Saved, pack: Callable[[Tensor], Any], unpack: Callable[[Any], Tensor]) -> None:
        self.origin, self.unpack = saved.origin, unpack
        with switched(False), saving_with(None):
            self.packed = pack(saved.restored(Tensor))

    def restored(self, cls: type[V]) -> V:
        tensor = self.unpack(self.packed)
        if not isinstance(tensor, Tensor):
            raise TypeError(f"expected a Tensor from a saved tensor's unpack_hook, got {type(tensor).__name__}")
        value = alias(cls, tensor)
        value._origin = self.origin
        return value


class saved_tensors_hooks:
    def __init__(self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]) -> None:
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook
        self._before: list[Any] = []

    def __enter__(self) -> None:
        self._before.append(mode.saver)
        mode.saver = lambda saved: _Packed(saved, self.pack_hook, self.unpack_hook)

    def __exit__(self, *error: object) -> None:
        mode.saver = self._before.pop()


class save_on_cpu(saved_tensors_hooks):
    def __init__(self, pin_memory: bool = False, device_type: str = "cuda") -> None:
        super().__init__(lambda tensor: (tensor.device, tensor.detach().cpu()), lambda packed: packed[1].to(packed[0]))


def increment_version(tensor: Any) -> None:
    """Says that memory has been changed by other means, such as a kernel."""
    for each in [tensor] if isinstance(tensor, Tensor) else tensor:
        note_change(each)
