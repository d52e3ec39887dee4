"""The NumPy door's array class, and how it meets the real NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy

from frit._graph.evaluate import buffer_of
from frit._graph.exchange import lend, peek, to_host
from frit._graph.value import is_lent, locate
from frit._ops.access.slicing import sliced
from frit._ops.autograd.tape import is_tracked
from frit.numpy._array import BaseArray, equip
from frit.numpy._door import Door
from frit.numpy._functions.creation import empty
from frit.numpy._host import on_host
from frit.numpy._libraries import apparent_class, is_library_calling
from frit.numpy._mirror import address_of
from frit.numpy._protocols import array_function, array_ufunc
from frit.numpy._registry import Native, published
from frit.numpy._tracking import off_tape

_CHUNK = 1 << 16  # elements downloaded at a time by an iterator


def _view_of_subclass(self: Any, *args: Any, **kwargs: Any) -> Any:
    """`view` for the user's subclasses, where `view(np.ndarray)` must mean NumPy's class."""
    args = tuple(numpy.ndarray if given is ndarray else given for given in args)
    kwargs = {name: numpy.ndarray if given is ndarray else given for name, given in kwargs.items()}
    return numpy.ndarray.view(self, *args, **kwargs)


class _StandsForNumPys(type):
    """Makes the class answer for NumPy's own too: in `isinstance`, and as the base of a subclass."""

    def __new__(metaclass, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any) -> Any:
        if not any(isinstance(base, metaclass) for base in bases):
            return super().__new__(metaclass, name, bases, namespace, **options)
        bases = tuple(numpy.ndarray if isinstance(base, metaclass) else base for base in bases)
        return type(name, bases, {"view": _view_of_subclass, **namespace}, **options)

    def __instancecheck__(cls, instance: Any) -> bool:
        return type(instance) is cls or isinstance(instance, numpy.ndarray)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return subclass is cls or issubclass(subclass, numpy.ndarray)


class ndarray(BaseArray, metaclass=_StandsForNumPys):
    __slots__ = ()
    __module__ = "frit.numpy"
    __array_priority__ = 0.0
    device = "cpu"  # the only one that NumPy names

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is not ndarray:
            return numpy.ndarray.__new__(cls, *args, **kwargs)  # type: ignore[type-var]
        return _construct(*args, **kwargs)

    __class__ = property(apparent_class)
    data = property(lambda self: lend(off_tape(self)).data)
    ctypes = property(lambda self: lend(off_tape(self), for_good=True).ctypes)

    def to_device(self, device: Any, /, *, stream: Any = None) -> Any:
        numpy.empty(0).to_device(device, stream=stream)  # NumPy checks the arguments.
        return self

    def __iter__(self) -> Iterator[Any]:
        if len(self._form.shape) != 1 or is_tracked(self):
            return super().__iter__()
        return iter(lend(self)) if self._form.device.is_host else _downloaded_elements(self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Pickles as NumPy's array, so that the files a program writes can be read without frit."""
        return to_host(off_tape(self)).__reduce_ex__(protocol)

    def __bytes__(self) -> bytes:
        return bytes(lend(off_tape(self)))

    def _describable(self, for_good: bool) -> Any:
        if self._form.dtype.name == "bfloat16":
            raise AttributeError("the array interface cannot describe bfloat16")
        return lend(off_tape(self), for_good)

    @property
    def __array_struct__(self) -> Any:
        """What NumPy looks for first. Unlike an address, the capsule tells when the loan is over."""
        return self._describable(for_good=False).__array_struct__

    @property
    def __array_interface__(self) -> dict[str, Any]:
        """With `strides` stated, Pillow asks for `tobytes`. For a copy from a GPU, `data` is the memory's owner."""
        array = self._describable(for_good=True)
        interface = {**array.__array_interface__, "strides": array.strides}
        if self._form.device.is_host:
            return interface
        if not array.size:
            return {**interface, "data": bytearray(1)}
        memory: Any = array.base
        data = memory.data if array.flags.writeable else memory.data.toreadonly()
        return {**interface, "data": data, "offset": address_of(array) - address_of(memory)}

    def __array_namespace__(self, *, api_version: str | None = None) -> Any:
        import frit.numpy

        numpy.empty(0).__array_namespace__(api_version=api_version)  # type: ignore[arg-type]  # NumPy checks it.
        return numpy if is_library_calling() else frit.numpy

    def __array_ufunc__(self, ufunc: numpy.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if is_library_calling():
            return on_host(DOOR, getattr(ufunc, method), inputs, kwargs, adopt=False)
        return array_ufunc(DOOR, ufunc, method, inputs, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return array_function(DOOR, function, args, kwargs, adopt=not is_library_calling())


def _downloaded_elements(array: Any) -> Iterator[Any]:
    """Downloads in chunks, until the loop writes to the array or lends it."""
    buffer_of(array)
    node = locate(array)[0]  # While this is held, a write gives the array another node.
    for position in range(len(array)):
        if node is not None and (locate(array)[0] is not node or is_lent(array)):
            node = None  # type: ignore[assignment]
        if node is not None and not position % _CHUNK:
            chunk = peek(sliced(array, [slice(position, position + _CHUNK)]))
        yield array[position] if node is None else chunk[position % _CHUNK]


def _uninitialised(door: Door, shape: Any, dtype: Any = None, *, order: Any = None) -> Any:
    return empty(door, shape, dtype, order)


DOOR = Door("numpy", ndarray, is_numpy=True, device_label=lambda: ndarray.device)
_construct = published(DOOR, "ndarray", numpy.ndarray, Native(_uninitialised, always=True))
equip(DOOR, [name for name, item in vars(numpy.ndarray).items() if callable(item) and not name.startswith("_")])
