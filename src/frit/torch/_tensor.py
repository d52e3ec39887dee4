"""`Tensor` and `Size`. Most methods are defined with the functions of the same name, and attached by `_registry`."""

from math import prod
from typing import TYPE_CHECKING, Any

from frit._graph.value import Value, alias, storage_of
from frit._ops.autograd.backward import Leaf, start_tracking
from frit._ops.autograd.tape import origin_of
from frit.torch._device import device, device_of
from frit.torch._dtype import dtype, dtype_of


class Size(tuple[int, ...]):
    __slots__ = ()
    __module__ = "frit.torch"

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"

    def __getitem__(self, key: Any) -> Any:
        found = tuple.__getitem__(self, key)
        return Size(found) if type(key) is slice else found

    def __add__(self, other: Any) -> Any:
        return Size((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return Size((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, times: Any) -> "Size":
        return Size(tuple(self) * times)

    __rmul__ = __mul__

    def __reduce__(self) -> tuple[Any, ...]:
        return Size, (tuple(self),)

    def numel(self) -> int:
        return prod(self)


class Tensor(Value):
    __slots__ = ("__dict__", "_leaf")  # The second keeps a leaf's place on the tape while it needs no gradient.
    __module__ = "frit.torch"
    __array_priority__ = 1000  # so that NumPy's operators leave the work to it
    __hash__ = object.__hash__

    _grad: "Tensor | None" = None
    _counts_versions = True  # False for what `data` gives, whose changes the tape does not notice

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

        def __getitem__(self, key: Any) -> Any: ...

    def __init_subclass__(cls) -> None:
        """What is computed from a subclass, such as Parameter, is a plain tensor."""

    def __new__(cls, *args: Any, device: Any = None) -> "Tensor":
        from frit.torch._legacy import constructed

        made = constructed(None, args, device)
        return made if cls is Tensor else made.as_subclass(cls)

    def __init__(self, *args: Any, **keywords: Any) -> None:
        pass

    @property
    def shape(self) -> Size:
        return Size(self._form.shape)

    @property
    def ndim(self) -> int:
        return len(self._form.shape)

    @property
    def dtype(self) -> dtype:
        return dtype_of(self._form.dtype)

    @property
    def device(self) -> device:
        return device_of(self._form.device)

    @property
    def requires_grad(self) -> bool:
        return origin_of(self) is not None

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if not isinstance(wanted, bool):
            raise RuntimeError("requires_grad must be a bool")
        if not self.is_leaf:
            raise RuntimeError("you can only change requires_grad flags of leaf variables; use detach() on others")
        if wanted and self._form.dtype.kind not in "fc":
            raise RuntimeError("only Tensors of floating point and complex dtype can require gradients")
        if wanted and not self.requires_grad:
            start_tracking(self)
            if (earlier := getattr(self, "_leaf", None)) is not None:
                self._origin, earlier.form = earlier, self._form
        elif self.requires_grad and not wanted:
            self._leaf, self._origin = self._origin, None

    @property
    def is_leaf(self) -> bool:
        origin = origin_of(self)
        return origin is None or type(origin) is Leaf

    @property
    def grad(self) -> "Tensor | None":
        return self._grad

    @grad.setter
    def grad(self, gradient: "Tensor | None") -> None:
        if gradient is not None:
            if not isinstance(gradient, Tensor):
                raise TypeError(f"assigned grad expected to be a Tensor or None but got {type(gradient).__name__}")
            own, given = self._form, gradient._form
            if gradient is self or (own.shape, own.dtype, own.device) != (given.shape, given.dtype, given.device):
                raise RuntimeError(
                    f"expected as the gradient another {own} on {self.device}, got a {given} on {gradient.device}"
                )
        self._grad = gradient

    @grad.deleter
    def grad(self) -> None:
        self._grad = None

    @property
    def data(self) -> "Tensor":
        data = alias(Tensor, self)
        data._counts_versions = False
        return data

    @data.setter
    def data(self, other: "Tensor") -> None:
        if not isinstance(other, Tensor):
            raise TypeError(f"Variable data has to be a tensor, but got {type(other).__name__}")
        if self.requires_grad and other._form.dtype.kind not in "fc":
            raise RuntimeError("data set to a tensor that requires gradients must be floating point or complex dtype")
        origin = origin_of(self)
        rebind(self, other)
        self._origin = origin
        if origin is not None:
            origin.form = other._form

    def __reduce_ex__(self, protocol: Any) -> Any:
        from frit.torch._pickling import reduce_tensor

        return reduce_tensor(self, protocol)


def rebind(tensor: Tensor, other: Value) -> None:
    """Makes the tensor another name for the other's memory, with its form, and at its place on the tape."""
    storage, origin = storage_of(other), origin_of(other)
    tensor._form, tensor._storage, tensor._offset = other._form, storage, other._offset
    tensor._writable, tensor._origin, tensor._history = other._writable, origin, storage.history
    tensor._node = tensor._base = None
