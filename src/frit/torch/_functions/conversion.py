"""Copies of tensors: to other dtypes, devices and orders in memory."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import Value, alias, locate, storage_of, stored
from frit._ops.autograd.tape import recast, switched
from frit._ops.elementwise import assign, cast, copy
from frit._ops.exchange.transfer import moved
from frit._ops.views import reshape
from frit._runtime.device import Device
from frit.torch._arguments import broadcast_shape, require_tensor
from frit.torch._device import open_device
from frit.torch._dtype import dtype, element_of
from frit.torch._inplace import counts_versions, note_change, require_changeable
from frit.torch._layout import contiguous_format, order_of, preserve_format
from frit.torch._promotion import NUMBERS
from frit.torch._registry import method, operation
from frit.torch._tensor import Tensor


def converted(tensor: Tensor, device: Device, element: DType, memory_format: Any = None, fresh: bool = False) -> Tensor:
    """The tensor itself if it is already as asked, unless it must be `fresh`."""
    result = tensor
    if tensor._form.device is not device:  # The narrower type travels.
        result = moved(cast(tensor, element) if element.itemsize < tensor._form.dtype.itemsize else tensor, device)
    order = None if memory_format in (None, preserve_format) else order_of(memory_format, tensor._form)
    is_in_order = order is None or result._form.permuted(order).contiguous
    if result._form.dtype is element and is_in_order and not (fresh and result is tensor):
        return result
    return copy(result, element, order)


def parse_to(args: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `to`, by name."""
    names: tuple[str, ...] = ("device", "dtype", "non_blocking", "copy")
    if not args and "tensor" in keywords:
        args = (keywords.pop("tensor"),)
    if args and isinstance(args[0], Tensor):
        args = (args[0].device, args[0].dtype, *args[1:])
    elif args and isinstance(args[0], dtype | type):
        names = names[1:]
    given = dict(zip(names, args))
    known = {"device", "memory_format", *names} - given.keys()
    if len(args) > len(names) or not keywords.keys() <= known:
        raise TypeError(f"to() received an invalid combination of arguments: {args} and {list(keywords)}")
    return given | keywords


@method()
def to(self: Tensor, *args: Any, **keywords: Any) -> Tensor:
    if len(args) == 1 and type(args[0]) is dtype and not keywords:
        return cast(self, args[0]._element)
    get, form = parse_to(args, keywords).get, self._form
    device, element = open_device(get("device"), form.device), element_of(get("dtype"), form.dtype)
    return converted(self, device, element, get("memory_format"), get("copy", False))


@method()
def cpu(self: Tensor, memory_format: Any = None) -> Tensor:
    return converted(self, open_device("cpu"), self._form.dtype, memory_format)


@method()
def cuda(self: Tensor, device: Any = None, non_blocking: bool = False, memory_format: Any = None) -> Tensor:
    target = open_device("cuda" if device is None else device)
    if target is open_device("cpu"):
        raise RuntimeError("Invalid device, must be cuda device")
    return converted(self, target, self._form.dtype, memory_format)


@method()
def type_as(self: Tensor, other: Tensor) -> Tensor:
    form = require_tensor(other, "type_as", "other")._form
    return converted(self, form.device, form.dtype)


def _caster(element: DType) -> Callable[..., Tensor]:
    def caster(self: Tensor, *, memory_format: Any = None) -> Tensor:
        return converted(self, self._form.device, element, memory_format)

    return caster


_CASTS = {
    **{"half": "float16", "bfloat16": "bfloat16", "float": "float32", "double": "float64", "bool": "bool"},
    **{"byte": "uint8", "char": "int8", "short": "int16", "int": "int32", "long": "int64"},
    **{"cfloat": "complex64", "cdouble": "complex128"},
}
for _method, _name in _CASTS.items():
    method(_method)(_caster(dtypes.BY_NAME[_name]))


@method()
def contiguous(self: Tensor, memory_format: Any = contiguous_format) -> Tensor:
    if memory_format is contiguous_format and self._form.contiguous:
        return self
    return converted(self, self._form.device, self._form.dtype, memory_format)


@operation(out=False)
def clone(input: Tensor, *, memory_format: Any = None) -> Tensor:
    return copy(input, None, None if memory_format is None else order_of(memory_format, input._form))


@operation(out=False)
def detach(input: Tensor) -> Tensor:
    detached = alias(Tensor, input)
    if not counts_versions(input):
        detached._counts_versions = False
    return detached


def assignable(target: Tensor, source: Any) -> Any:
    """A number, or a tensor on the target's device that broadcasts to it once any leading axes of 1 are dropped."""
    if not isinstance(source, Value):
        if not isinstance(source, NUMBERS):
            raise TypeError(f"can't assign a {type(source).__name__} to a tensor")
        return source
    shape, given = target._form.shape, source._form.shape
    if given != shape:
        extra = max(len(given) - len(shape), 0)
        if set(given[:extra]) - {1} or broadcast_shape([shape, given[extra:]]) != shape:
            raise RuntimeError(f"a tensor of shape {list(given)} cannot be broadcast to the shape {list(shape)}")
        source = reshape(source, given[extra:]) if extra else source
    return source if source._form.device is target._form.device else moved(source, target._form.device)


@method()
def copy_(self: Tensor, other: Any, non_blocking: bool = False) -> Tensor:
    require_changeable(self)
    if isinstance(other, Value) and len(other._form.shape) > len(self._form.shape):
        raise RuntimeError(f"output with shape {list(self.shape)} doesn't match the shape {list(other._form.shape)}")
    assign(self, assignable(self, other))
    note_change(self)
    return self


def _plain_subclass(cls: type[Tensor]) -> type[Tensor]:
    if hasattr(cls, "__torch_function__") or hasattr(cls, "__torch_dispatch__"):
        raise NotImplementedError(f"frit cannot hand calls over to {cls.__name__}: it has no __torch_function__")
    return cls


@method()
def as_subclass(self: Tensor, cls: type[Tensor]) -> Tensor:
    return recast(_plain_subclass(cls), self)


def make_subclass(cls: type[Tensor], data: Tensor, require_grad: bool = False) -> Any:
    made = alias(_plain_subclass(cls), require_tensor(data, "_make_subclass", "data"))
    made.requires_grad = require_grad
    return made


Tensor._make_subclass = staticmethod(make_subclass)  # type: ignore[attr-defined]


@method()
def __copy__(self: Tensor) -> Tensor:
    made = make_subclass(type(self), self, self.requires_grad)
    vars(made).update(vars(self))
    return made


@method()
def __deepcopy__(self: Tensor, memo: dict[Any, Any]) -> Tensor:
    """Tensors that shared a storage share the new one."""
    if not self.is_leaf:
        raise RuntimeError("Only Tensors created explicitly by the user (graph leaves) support the deepcopy protocol")
    form, storage = self._form, storage_of(self)
    if storage not in memo:
        everything = form.viewed((storage.nbytes // form.dtype.itemsize,))
        with switched(False):
            memo[storage] = storage_of(copy(stored(Tensor, everything, storage, 0, None, True)))
    made = memo[id(self)] = stored(type(self), form, memo[storage], locate(self)[1], None, True)
    made.requires_grad = self.requires_grad
    vars(made).update(deepcopy(vars(self), memo))
    return made
