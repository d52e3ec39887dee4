"""The checks and result types that many of these functions share."""

from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._ops.autograd.tape import is_tracked, snapshot
from frit.torch._arguments import require_tensor, same_device
from frit.torch._autocast import state
from frit.torch._device import device_of
from frit.torch._promotion import result_type
from frit.torch._tensor import Tensor


def require_floats(given: Any, function: str, argument: str = "input") -> Tensor:
    if not isinstance(given, Tensor) or given._form.dtype.kind != "f":
        element = require_tensor(given, function, argument)._form.dtype
        raise RuntimeError(f"{function} is not implemented for {element} tensors")
    return given


def require_constant(given: Tensor | None, function: str, argument: str) -> None:
    if given is not None and is_tracked(require_tensor(given, function, argument)):
        raise RuntimeError(f"{function} is not differentiable with respect to its argument {argument!r}")


def is_autocast(tensor: Tensor, cpu: bool = False) -> bool:
    """Whether autocast is on for a tensor that is on a GPU, or with `cpu` anywhere."""
    if not state.active:
        return False
    kind = device_of(tensor._form.device).type
    return kind in state.active and (cpu or kind != "cpu")


def widened_element(tensor: Tensor, cpu: bool = False) -> DType:
    """The type that `widened` would give it. A formula that reads the tensor as it is has no copy to save."""
    element = tensor._form.dtype
    return dtypes.float32 if element.is_half and is_autocast(tensor, cpu) else element


def as_if_widened(*arguments: Any) -> Any:
    """Where PyTorch saves wider copies and frit the tensors themselves, a program is still free to change them."""
    if not state.active:
        return arguments
    return [snapshot(each) if isinstance(each, Tensor) and each._form.dtype.is_half else each for each in arguments]


def common_element(function: str, *tensors: Tensor, cpu: bool = True) -> DType:
    """The promoted type of tensors on one device, for a function that autocast runs in float32."""
    same_device(*[require_tensor(each, function) for each in tensors])
    element = result_type(*tensors)
    return dtypes.float32 if element.is_half and is_autocast(tensors[0], cpu) else element
