"""The functions that deal in classes such as `torch.FloatTensor`."""

from typing import Any

from frit.torch._dtype import dtype as Dtype
from frit.torch._functions.defaults import set_default_device, set_default_dtype
from frit.torch._legacy import CPU_TYPES, constructed, type_name, type_named
from frit.torch._registry import NAMESPACE, function, method
from frit.torch._tensor import Tensor

NAMESPACE.update(CPU_TYPES)


@method("type")
def of_type(self: Tensor, dtype: Any = None, non_blocking: bool = False) -> Any:
    if dtype is None:
        return type_name(self)
    if isinstance(dtype, Dtype):
        return self.to(dtype)
    wanted = type_named(dtype)
    place = self.device if wanted.is_cuda == self.is_cuda else "cuda" if wanted.is_cuda else "cpu"
    return self.to(place, wanted.dtype)


@method()
def new(self: Tensor, *args: Any, device: Any = None) -> Tensor:
    return constructed(self._form.dtype, args, self.device if device is None else device)


@function()
def typename(obj: Any) -> str:
    if isinstance(obj, Tensor):
        return type_name(obj)
    named = obj if hasattr(obj, "__qualname__") else type(obj)
    module = (getattr(obj, "__module__", None) or "builtins").removeprefix("frit.")
    return named.__qualname__ if module == "builtins" else f"{module}.{named.__qualname__}"


@function()
def set_default_tensor_type(t: Any) -> None:
    wanted = type_named(t)
    set_default_dtype(wanted.dtype)
    set_default_device("cuda" if wanted.is_cuda else None)
