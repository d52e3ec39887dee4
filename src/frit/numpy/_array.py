"""What the ndarray classes of both doors share: attributes and Python's protocols."""

from collections.abc import Iterator
from types import GenericAlias
from typing import Any, ClassVar

import numpy

from frit._graph.exchange import lend, peek, to_host
from frit._graph.value import Value, storage_of, view
from frit._ops.exchange.dlpack import exported, place_of
from frit._ops.views import reshaped_form
from frit._primitives.form import Shape
from frit._runtime.device import lock
from frit.numpy._attributes import Flags, FlatIterator
from frit.numpy._door import Door
from frit.numpy._functions.arithmetic import imag, real
from frit.numpy._functions.shapes import completed, reversed_form
from frit.numpy._indexing import subscripts
from frit.numpy._operators import operators
from frit.numpy._printing import printable
from frit.numpy._registry import public
from frit.numpy._tracking import off_tape


class BaseArray(Value):
    """`equip` adds the operators and NumPy's methods to each door's subclass."""

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]
    _door: ClassVar[Door]

    dtype = property(lambda self: self._form.dtype.numpy)
    ndim = property(lambda self: len(self._form.shape))
    size = property(lambda self: self._form.size)
    itemsize = property(lambda self: self._form.dtype.itemsize)
    nbytes = property(lambda self: self._form.nbytes)
    strides = property(lambda self: tuple(stride * self._form.dtype.itemsize for stride in self._form.strides))
    base = property(lambda self: self._base if self._node is None else None)
    flags = property(Flags)
    T = property(lambda self: view(self, reversed_form(self._form)))

    @property
    def shape(self) -> Shape:
        return self._form.shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        off_tape(self, "setting the shape")
        form = reshaped_form(self._form, completed(shape, self._form.size))
        if form is None:
            raise AttributeError("Incompatible shape for in-place modification. Use `.reshape()` to make a copy.")
        storage_of(self)
        self._form = form

    @property
    def mT(self: Any) -> Any:
        if self.ndim < 2:
            raise ValueError("matrix transpose with ndim < 2 is undefined")
        return self.swapaxes(-1, -2)

    @property
    def flat(self) -> FlatIterator:
        return FlatIterator(self)

    @flat.setter
    def flat(self, values: Any) -> None:
        FlatIterator(self)[:] = values

    @property
    def real(self) -> Any:
        return real(self._door, self)

    @real.setter
    def real(self, values: Any) -> None:
        self.real[...] = values

    @property
    def imag(self) -> Any:
        return imag(self._door, self)

    @imag.setter
    def imag(self, values: Any) -> None:
        if self._form.dtype.kind != "c":
            raise TypeError("array does not have imaginary part to set")
        self.imag[...] = values

    def __len__(self) -> int:
        if not self._form.shape:
            raise TypeError("len() of unsized object")
        return self._form.shape[0]

    def __iter__(self: Any) -> Iterator[Any]:
        if not self._form.shape:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(len(self)))

    def __contains__(self: Any, item: Any) -> bool:
        return bool((self == item).any())

    def __delitem__(self, key: Any) -> None:
        raise ValueError("cannot delete array elements")

    def _as_number(self, kind: Any) -> Any:
        """NumPy's own conversion. It refuses a larger array by its size alone, so that is never computed."""
        form = self._form
        with lock:
            return kind(peek(self) if form.size == 1 else numpy.empty(min(form.size, 2), form.dtype.numpy))

    def __bool__(self) -> Any:
        return self._as_number(bool)

    def __int__(self) -> Any:
        return self._as_number(int)

    def __float__(self) -> Any:
        return off_tape(self, "conversion to a Python float")._as_number(float)

    def __complex__(self) -> Any:
        return off_tape(self, "conversion to a Python complex")._as_number(complex)

    def __index__(self) -> Any:
        if self._form.shape or not self._form.dtype.is_integer:
            raise TypeError("only integer scalar arrays can be converted to a scalar index")
        return self._as_number(int)

    def __repr__(self) -> str:
        return repr(printable(self))

    def __str__(self) -> str:
        return str(printable(self))

    def __format__(self, specification: str) -> str:
        return format(printable(self), specification)

    def __copy__(self: Any) -> Any:
        return self.copy("K")

    def __deepcopy__(self: Any, memo: Any) -> Any:
        return self.copy("K")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        off_tape(self)
        if copy is False and not self._form.device.is_host:
            raise ValueError(f"an array on {self._form.device.name} cannot be given to NumPy without a copy")
        if copy:
            return numpy.asarray(to_host(self), dtype)
        return numpy.asarray(lend(self), dtype, copy=copy)

    def __buffer__(self, flags: int) -> memoryview:
        return lend(off_tape(self)).data

    def __dlpack__(
        self, /, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: bool | None = None
    ) -> Any:
        if stream is not None and self._door.is_numpy and self._form.device.is_host:
            raise RuntimeError(f"expected no stream for an array on the CPU, got {stream!r}")
        return exported(off_tape(self), stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return place_of(self._form.device)


def equip(door: Door, methods: list[str]) -> None:
    """Completes a door's class with the operators, and with those of NumPy's `methods` that it does not define."""
    cls: Any = door.cls
    cls._door = door
    cls.__getitem__, cls.__setitem__ = subscripts(door)
    for name, method in operators(door):
        setattr(cls, name, method)
    for name in methods:
        if not hasattr(cls, name):
            quiet = name in ("dump", "dumps", "tofile")
            setattr(cls, name, public(door, f"ndarray.{name}", getattr(numpy.ndarray, name), quiet))
