"""Hints about where a tensor's memory lies. frit stages every upload through pinned memory of its own."""

from typing import Any
from weakref import WeakValueDictionary

from frit._ops.elementwise import copy
from frit.torch._registry import method
from frit.torch._tensor import Tensor

_pinned: WeakValueDictionary[int, Tensor] = WeakValueDictionary()  # by id


def pinned(fresh: Tensor) -> Tensor:
    if fresh.is_cuda:
        raise RuntimeError(f"cannot pin a tensor on {fresh.device}: only dense CPU tensors can be pinned")
    _pinned[id(fresh)] = fresh
    return fresh


@method()
def is_pinned(self: Tensor, device: Any = None) -> bool:
    return id(self) in _pinned or (self._node is None and id(self._base) in _pinned)


@method()
def pin_memory(self: Tensor, device: Any = None) -> Tensor:
    return self if is_pinned(self) else pinned(copy(self))


@method()
def record_stream(self: Tensor, stream: Any) -> None:
    """With one stream, memory is never reused too early."""
    if not self.is_cuda:
        raise NotImplementedError("record_stream is for tensors on a GPU")
