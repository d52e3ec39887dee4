"""Between tensors and Python's or NumPy's data."""

import operator
import warnings
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.exchange import borrow, from_host, lend, peek
from frit._graph.sharing import address_for_good
from frit._graph.value import Value, alias
from frit._ops.autograd.tape import is_tracked
from frit._ops.elementwise import cast, full
from frit._primitives.form import form_of
from frit._primitives.node import Array
from frit._runtime.device import Device, lock
from frit.torch._device import default_place, open_device
from frit.torch._dtype import defaults, element_of
from frit.torch._functions.conversion import converted
from frit.torch._functions.dlpack import from_gpu_array
from frit.torch._functions.pinning import pinned
from frit.torch._promotion import NUMBERS, element_of_number, promote
from frit.torch._registry import function, method
from frit.torch._tensor import Tensor


def elements(tensor: Value) -> Array:
    """To be read at once. bfloat16 comes as float32, since teaching NumPy the type takes long."""
    return peek(cast(alias(Value, tensor), dtypes.float32) if tensor._form.dtype is dtypes.bfloat16 else tensor)


@method()
def tolist(self: Tensor) -> Any:
    with lock:
        return elements(self).tolist()


@method()
def item(self: Tensor) -> Any:
    if self._form.size != 1:
        raise RuntimeError(f"a Tensor with {self._form.size} elements cannot be converted to Scalar")
    with lock:
        return elements(self).item()


def _only(tensor: Tensor) -> Any:
    if tensor._form.size != 1:
        raise ValueError("only one element tensors can be converted to Python scalars")
    return item(tensor)


method("__float__")(lambda self: float(_only(self)))
method("__int__")(lambda self: int(_only(self)))
method("__complex__")(lambda self: complex(_only(self)))


@method("__bool__", "is_nonzero")
def truth(self: Tensor) -> bool:
    if self._form.size != 1:
        amount = "more than one value" if self._form.size else "no values"
        raise RuntimeError(f"Boolean value of Tensor with {amount} is ambiguous")
    return bool(item(self))


@method()
def __index__(self: Tensor) -> int:
    if self._form.size != 1 or self._form.dtype.kind in "fc":
        raise TypeError("only integer tensors of a single element can be converted to an index")
    return operator.index(int(item(self)))


@method("numpy")
def to_numpy(self: Tensor, *, force: bool = False) -> Array:
    if force:
        self = self.detach().cpu()
    if self.is_cuda:
        raise TypeError(f"can't convert {self.device} device type tensor to numpy. Use Tensor.cpu() to copy it first.")
    if is_tracked(self):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad. Use tensor.detach().numpy() instead.")
    if self._form.dtype is dtypes.bfloat16:
        raise TypeError("Got unsupported ScalarType BFloat16")
    return lend(self)


@method()
def __array__(self: Tensor, dtype: Any = None, copy: bool | None = None) -> Array:
    return numpy.array(to_numpy(self), dtype, copy=copy)


@method()
def __array_wrap__(self: Tensor, array: Any, context: Any = None, return_scalar: bool = False) -> Tensor:
    return from_numpy(numpy.asarray(array, numpy.uint8 if array.dtype == bool else None))


@method()
def data_ptr(self: Tensor) -> int:
    return address_for_good(self)


def _element_of_array(array: Array | numpy.generic) -> DType:
    element = dtypes.from_numpy(array.dtype)
    if element is None:
        if array.dtype.kind in "biufc" and not array.dtype.isnative:
            raise ValueError("given numpy array has byte order different from the native byte order")
        raise TypeError(f"can't convert np.ndarray of type {array.dtype}: tensors hold booleans and numbers only")
    return element


@function()
def from_numpy(ndarray: Any) -> Tensor:
    if isinstance(ndarray, Value) and not isinstance(ndarray, Tensor):
        return alias(Tensor, ndarray)
    if not isinstance(ndarray, numpy.ndarray):
        raise TypeError(f"expected np.ndarray (got {type(ndarray).__name__})")
    _element_of_array(ndarray)
    if any(stride < 0 and extent > 1 for stride, extent in zip(ndarray.strides, ndarray.shape)):
        raise ValueError("tensors with negative strides are not supported; make a copy with array.copy()")
    return borrow(Tensor, numpy.asarray(ndarray), open_device("cpu"))


_PLAIN = {bool, int, float, complex}


def _plain(data: Any, found: set[DType]) -> Any:
    """Nested sequences of what NumPy can read. Notes the type of each element."""
    if isinstance(data, Value):
        found.add(data._form.dtype)
        with lock:
            return elements(data).item() if data._form.size == 1 else elements(data).copy()
    if isinstance(data, numpy.ndarray | numpy.generic):
        found.add(_element_of_array(data))
        return data
    if isinstance(data, NUMBERS):
        found.add(element_of_number(data))
        return data
    if isinstance(data, str | bytes):
        raise TypeError(f"new(): invalid data type {type(data).__name__!r}")
    if isinstance(data, dict) or not (hasattr(data, "__getitem__") and hasattr(data, "__len__")):
        raise RuntimeError(f"Could not infer dtype of {type(data).__name__}")
    kinds = set(map(type, data))
    if kinds <= _PLAIN:
        found.update(element_of_number(kind()) for kind in kinds)
        return data
    return [_plain(each, found) for each in data]


def from_data(data: Any, element: DType | None, device: Device) -> Tensor:
    """A copy of a number, an array, or nested sequences of those and of tensors."""
    found: set[DType] = set()
    data = _plain(data, found)
    if element is None:
        element = found.pop() if found else defaults.floating
        for other in found:
            element = promote(element, other)
    elif element.kind not in "cb" and any(each.kind == "c" for each in found):
        raise TypeError(f"a tensor of {element} cannot be made from complex numbers")
    if type(data) is float and element.kind == "f":
        return full(Tensor, form_of(device, element, ()), data)
    host = dtypes.float32 if element is dtypes.bfloat16 else element
    try:
        with numpy.errstate(all="ignore"):
            array = numpy.asarray(data, host.numpy)
    except OverflowError as error:
        raise RuntimeError(f"value cannot be converted to type {element} without overflow: {error}") from None
    return cast(from_host(Tensor, array, device), element)


def _given_device(device: Any, tensor: Tensor) -> Device:
    return open_device(device, tensor._form.device if default_place().type == "cpu" else None)


@function()
def tensor(
    data: Any, *, dtype: Any = None, device: Any = None, requires_grad: bool = False, pin_memory: bool = False
) -> Tensor:
    if isinstance(data, Tensor):
        warnings.warn("To copy construct from a tensor, use sourceTensor.detach().clone()", stacklevel=3)
    elif (shared := from_gpu_array(data)) is not None:
        data = shared
    if isinstance(data, Tensor):
        made = converted(data.detach(), _given_device(device, data), element_of(dtype, data._form.dtype), fresh=True)
    else:
        made = from_data(data, None if dtype is None else element_of(dtype), open_device(device))
    if requires_grad:
        made.requires_grad = True
    return pinned(made) if pin_memory and not made.is_cuda else made


@function()
def frombuffer(buffer: Any, *, dtype: Any, count: int = -1, offset: int = 0, requires_grad: bool = False) -> Tensor:
    element = element_of(dtype)
    is_brain = element is dtypes.bfloat16
    array = numpy.frombuffer(buffer, numpy.int16 if is_brain else element.numpy, count, offset)
    if not array.size:
        raise ValueError("frombuffer: expected at least one element")
    return (from_numpy(array).view(dtype) if is_brain else from_numpy(array)).requires_grad_(requires_grad)


@function()
def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    if (shared := from_gpu_array(data)) is not None:
        data = shared
    elif isinstance(data, numpy.ndarray) or (isinstance(data, Value) and not isinstance(data, Tensor)):
        data = from_numpy(data)
    if not isinstance(data, Tensor):
        return tensor(data, dtype=dtype, device=device)
    return converted(data, _given_device(device, data), element_of(dtype, data._form.dtype))
