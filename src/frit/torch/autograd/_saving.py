"""Tensors that the program's own code has saved for a backward pass."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import ref

from frit._graph.value import V, is_writable, stored
from frit._ops.autograd.backward import Leaf
from frit._ops.autograd.tape import Origin, Saved, mode, origin_of
from frit.torch._tensor import Tensor


class _SavedMemory(Saved):
    """It keeps the memory rather than its contents, so a kernel can write there without a copy being made.

    The tensor itself comes back if it still lives, with any attributes. Only a leaf is kept alive, since another
    could come to depend on the operation that saved it.
    """

    __slots__ = ("leaf", "tensor", "writable")

    def __init__(self, tensor: Tensor, origin: Origin | None) -> None:
        super().__init__(tensor, origin)
        del self.node
        self.tensor, self.writable = ref(tensor), is_writable(tensor)
        self.leaf = tensor if type(origin) is Leaf else None

    def restored(self, cls: type[V]) -> V:
        if self.storage.version != self.version:
            raise self.stale_error()
        tensor = self.tensor()
        if isinstance(tensor, cls) and tensor._storage is self.storage and origin_of(tensor) is self.origin:
            return tensor
        value = stored(cls, self.form, self.storage, self.offset, None, self.writable)
        value._origin = self.origin
        return value


def save_tensor(tensor: Tensor) -> Any:
    """`restored(Tensor)` gives it back."""
    saved = _SavedMemory(tensor, origin_of(tensor))
    return saved if mode.saver is None else mode.saver(saved)


@contextmanager
def saving_with(saver: Callable[[Saved], Any] | None) -> Iterator[None]:
    before, mode.saver = mode.saver, saver
    try:
        yield
    finally:
        mode.saver = before
