"""The CuPy door's array class, and the ways between it and the host."""

from typing import Any

import numpy

from frit._graph.exchange import to_host
from frit._ops.elementwise import assign, laid_out
from frit._ops.exchange.cuda_interface import interface_of
from frit._ops.exchange.dlpack import imported, placed
from frit._primitives.node import Array
from frit._runtime.choosing import default_device
from frit.cupy._cuda.device import Device, number_of
from frit.cupy._cuda.memory import MemoryPointer, array_at, pointer_to
from frit.cupy._cuda.streams import require_stream
from frit.cupy._dask import Unmistakable, introduce
from frit.numpy._arguments import integers, order_letter, shape_of
from frit.numpy._array import BaseArray, equip
from frit.numpy._door import Door, dtype_of, overrides
from frit.numpy._functions.creation import empty
from frit.numpy._grids import subscripted
from frit.numpy._protocols import array_function, array_ufunc
from frit.numpy._registry import Native, published
from frit.numpy._tracking import off_tape

_METHODS = """
    all any argmax argmin argpartition argsort astype choose clip compress conj conjugate copy cumprod cumsum diagonal
    dot dump dumps fill flatten item max mean min nonzero partition prod put ravel repeat reshape round searchsorted
    sort squeeze std sum swapaxes take tobytes tofile tolist trace transpose var view
"""


class ndarray(BaseArray, metaclass=Unmistakable):
    __slots__ = ()
    __module__ = "frit.cupy"
    __array_priority__ = 100

    def __new__(cls, shape: Any, dtype: Any = float, memptr: Any = None, strides: Any = None, order: Any = "C") -> Any:
        if cls is not ndarray or (memptr is None and strides is not None):
            raise NotImplementedError("frit does not have subclasses of cupy.ndarray, or `strides` without `memptr`")
        if memptr is None:
            return _empty(shape, dtype, order)
        shape, element = shape_of(shape), dtype_of(dtype)
        axes = range(len(shape))
        form = laid_out(default_device(), element, shape, axes[::-1] if order_letter(order, "C") == "F" else axes)
        if strides is not None:
            if len(strides := integers(strides)) != len(shape) or any(step % element.itemsize for step in strides):
                raise ValueError(f"expected {len(shape)} strides that are multiples of {element.itemsize}: {strides}")
            form = form.viewed(shape, tuple(step // element.itemsize for step in strides))
        return array_at(cls, form, memptr)

    @property
    def device(self) -> Device:
        return Device(number_of(self._form.device))

    @property
    def data(self) -> MemoryPointer:
        return pointer_to(off_tape(self))

    def get(self, stream: Any = None, order: Any = "C", out: Array | None = None, blocking: bool = True) -> Array:
        """A copy on the host. It always waits, so `blocking=False` is only a hint that goes unused."""
        require_stream(stream)
        off_tape(self, "a copy to the host")
        if out is None:
            return numpy.asarray(to_host(self), order=("F" if self.flags.fnc else "C") if order == "A" else order)
        self._require_match(out)
        out[...] = to_host(self)
        return out

    def set(self, arr: Array, stream: Any = None) -> None:
        require_stream(stream)
        self._require_match(arr)
        assign(self, DOOR.adopt(numpy.asarray(arr), own=False))

    def _require_match(self, host: Any) -> None:
        if not isinstance(host, numpy.ndarray | BaseArray) or type(host) is ndarray:
            raise TypeError(f"expected a numpy.ndarray, got {type(host).__name__}")
        if host.dtype != self.dtype:
            raise TypeError(f"expected a host array of dtype {self.dtype}, got {host.dtype}")
        if host.shape != self.shape:
            raise ValueError(f"expected a host array of shape {self.shape}, got {host.shape}")

    def __reduce__(self) -> Any:
        return _unpickle, (to_host(off_tape(self)),)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return interface_of(self if self._form.device.card is None else off_tape(self))

    def __buffer__(self, flags: int) -> memoryview:
        if not self._form.device.is_host:
            raise TypeError(f"an array on {self._form.device.name} has no buffer on the host; copy it with .get()")
        return super().__buffer__(flags)

    def toDlpack(self) -> Any:
        return self.__dlpack__()

    def to_device(self, device: Any, /, *, stream: Any = None) -> Any:
        """There is one device, and nothing to copy on any stream."""
        DOOR.require_device(device)
        return self

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        import frit.cupy

        numpy.empty(0).__array_namespace__(api_version=api_version)  # type: ignore[arg-type]  # NumPy checks it.
        return frit.cupy

    def __array_ufunc__(self, ufunc: numpy.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if any(overrides(type(operand), "__array_ufunc__") for operand in (*inputs, *kwargs.get("out", ()))):
            return NotImplemented
        return array_ufunc(DOOR, ufunc, method, inputs, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if any(overrides(kind, "__array_function__") for kind in types):
            return NotImplemented
        return array_function(DOOR, function, args, kwargs)


def _unpickle(array: Array) -> Any:
    return DOOR.adopt(array, own=False)


def fromDlpack(dltensor: Any) -> Any:
    return placed(imported(ndarray, dltensor, None), default_device(), None)


def asnumpy(a: Any, stream: Any = None, order: Any = "C", out: Array | None = None, *, blocking: bool = True) -> Array:
    if type(a) is ndarray:
        return a.get(stream, order, out, blocking)
    host = numpy.asarray(a, order=order)
    if out is None:
        return host
    out[...] = host
    return out


def get_array_module(*args: Any) -> Any:
    import frit.cupy

    return frit.cupy if ndarray in map(type, args) else numpy


DOOR = Door("cupy", ndarray, is_numpy=False, device_label=Device)
_empty = published(DOOR, "ndarray", numpy.empty, Native(empty, always=True))
equip(DOOR, _METHODS.split())
introduce(ndarray)
mgrid, ogrid, r_, c_ = subscripted(DOOR)
