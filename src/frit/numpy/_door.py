"""A door: an array class and its manners. Every function is written once, and takes the door as its first argument."""

from collections.abc import Callable
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.exchange import borrow, from_host, peek
from frit._graph.value import Value, alias
from frit._ops.autograd.tape import is_tracked, tape
from frit._ops.elementwise import assign, copy, full, spelled
from frit._ops.exchange.cuda_interface import from_interface, has_interface
from frit._ops.exchange.dlpack import placed
from frit._ops.joining import stack
from frit._primitives.form import form_of
from frit._primitives.node import Array
from frit._runtime.choosing import default_device
from frit._runtime.device import lock
from frit.numpy._tracking import as_scalar, holds_tracked

PYTHON_NUMBERS = frozenset({bool, int, float, complex})
NUMBERS = PYTHON_NUMBERS | {numpy.dtype(code).type for code in "?bhilqBHILQefdFD"}
_SNAPSHOT_BYTES = 1 << 16  # A host operand up to this size is copied, so that the work on it can wait.
_ARRAY_HOOKS = ("__array_ufunc__", "__array_function__", "__array_priority__", "__array_wrap__")


class Foreign(Exception):
    """The call involves something that only NumPy holds, such as strings or a masked array, so NumPy serves it."""


class Unsupported(Exception):
    """frit has no version of the call with these arguments, so it takes the fallback."""


def numpy_dtype(dtype: Any) -> "numpy.dtype[Any]":
    return dtypes.bfloat16.numpy if isinstance(dtype, str) and dtype == "bfloat16" else numpy.dtype(dtype)


def dtype_of(dtype: Any) -> DType:
    """The element type for anything that NumPy takes as a dtype."""
    dtype = numpy_dtype(dtype)
    found = dtypes.from_numpy(dtype)
    if found is None:
        raise Foreign(f"Unsupported dtype {dtype}")
    return found


def promoted(*operands: Any) -> DType:
    """The common type of arrays and numbers, in which Python's numbers are weak."""
    kinds = [operand._form.dtype.numpy if isinstance(operand, Value) else operand for operand in operands]
    return dtype_of(numpy.result_type(*kinds))


def require_cast(source: DType, target: DType, casting: Any) -> None:
    if not numpy.can_cast(source.numpy, target.numpy, casting):
        raise TypeError(
            f"Cannot cast array data from {source.numpy!r} to {target.numpy!r} according to the rule {casting!r}"
        )


def overrides(kind: type, hook: str) -> bool:
    """Whether it is an array type, such as Dask's or xarray's, that wraps other arrays and so serves calls on them."""
    is_plain = issubclass(kind, Value | numpy.ndarray) or hasattr(kind, "__cuda_array_interface__")
    return hasattr(kind, hook) and not is_plain


def scalar_of(value: Value) -> Any:
    """The NumPy scalar in a value with no axes."""
    with lock:
        return peek(value)[()]


class Door:
    """With `is_numpy`, a result with no axes is a NumPy scalar, and host data mixes with arrays; without, as in CuPy,
    such a result stays a lazy array, and host data must be converted first.
    """

    def __init__(self, name: str, cls: Any, is_numpy: bool, device_label: Callable[[], Any]) -> None:
        self.name, self.cls, self.is_numpy = name, cls, is_numpy
        self.device_label = device_label  # what the default device is called in `device=`
        self.ufuncs: dict[str, Any] = {}  # by name, as they are first used
        self.reports_errors = False  # whether `errstate` asks to hear of floating-point errors at the call
        self.on_new_errstate: list[Callable[[], None]] = []

    def adopt(self, array: Array, own: bool = True) -> Any:
        """A host array as one of this door's. It is the door's `own` if NumPy has just made it."""
        dtype_of(array.dtype)
        if own or self.is_numpy:
            return borrow(self.cls, array, default_device(), own)
        return from_host(self.cls, array, default_device())

    def require_device(self, device: Any) -> None:
        if device is not None and device != self.device_label():
            raise ValueError(f"expected the device {self.device_label()!r}, got {device!r}")

    def from_gpu(self, data: Any) -> Any:
        """Another library's array on a GPU, as one of this door's with the same memory; None for anything else."""
        if isinstance(data, Value):  # A tensor of the PyTorch door can be on one.
            if not getattr(data, "is_cuda", False):
                return None
            if is_tracked(data):
                raise RuntimeError("a tensor that requires grad cannot become an array; use tensor.detach()")
            return placed(alias(self.cls, data), default_device(), None)
        return placed(from_interface(self.cls, data), default_device(), None) if has_interface(data) else None

    def is_stack(self, data: Any) -> bool:
        """Whether it is a list or tuple of this door's arrays, all of one shape."""
        if type(data) not in (list, tuple) or not data:
            return False
        if tape.in_use and holds_tracked(data):  # Then the rest must become arrays too.
            return True
        if type(data[0]) is not self.cls:
            return False
        return all(type(piece) is self.cls and piece._form.shape == data[0]._form.shape for piece in data)

    def convert(self, data: Any) -> Any:
        """Anything that NumPy takes as an array, as one of this door's."""
        kind = type(data)
        if kind is self.cls:
            return data
        if kind is numpy.ndarray:
            return self.adopt(data, own=False)
        if kind in NUMBERS or isinstance(data, numpy.generic):
            number = numpy.asarray(data)
            return full(self.cls, form_of(default_device(), dtype_of(number.dtype), ()), number[()])
        if self.is_stack(data):
            data = list(map(self.convert, data))
            return stack(data, 0, promoted(*data), range(len(data[0]._form.shape) + 1))
        if any(hasattr(kind, hook) for hook in _ARRAY_HOOKS):
            raise Foreign(f"Unsupported type {kind}")
        return self.adopt(numpy.asarray(data), own=kind in (list, tuple))

    def operand(self, data: Any) -> Any:
        """An array of this door, or a number."""
        kind = type(data)
        if kind is self.cls or kind in NUMBERS:
            return data
        if isinstance(data, numpy.generic | int | float | complex) or (kind is numpy.ndarray and not data.ndim):
            number = numpy.asarray(data)
            dtype_of(number.dtype)
            return number[()]
        if not self.is_numpy:
            if (shared := self.from_gpu(data)) is None:
                raise Foreign(f"Unsupported type {kind}")
            return shared
        if kind is numpy.ndarray and data.nbytes <= _SNAPSHOT_BYTES:
            dtype_of(data.dtype)
            return from_host(self.cls, data, default_device())
        return self.convert(data)

    def array(self, data: Any) -> Any:
        """An operand, as an array even if it is a number."""
        return data if type(data) is self.cls else self.convert(self.operand(data))

    def target(self, out: Any) -> Any:
        """An array to write to. NumPy writes to its own."""
        if type(out) is tuple and len(out) == 1:
            out = out[0]
        if type(out) is not self.cls:
            raise Foreign(f"Unsupported type {type(out)} for the output")
        return out

    def result(self, value: Any, out: Any = None, casting: str = "unsafe") -> Any:
        """What the user gets for a computed value: `out` once it is filled, else a scalar where NumPy gives one."""
        if out is None or (type(out) is tuple and out[0] is None):
            if not self.is_numpy or not isinstance(value, Value) or value._form.shape:
                return value
            return as_scalar(copy(value)) if tape.in_use and is_tracked(value) else scalar_of(value)
        out, value = self.target(out), self.array(value)
        if out._form.shape != value._form.shape:
            raise ValueError(
                f"expected an output of shape {spelled(value._form.shape)}, got {spelled(out._form.shape)}"
            )
        require_cast(value._form.dtype, out._form.dtype, casting)
        assign(out, value)
        return out
