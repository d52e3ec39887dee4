"""The objects behind an array's `flags` and `flat`."""

from collections.abc import Iterator
from typing import Any

import numpy

from frit._graph.value import is_writable, storage_of
from frit._ops.views import reshaped_form
from frit.numpy._arguments import is_fortran
from frit.numpy._functions.joining import cycled

_LETTERS = {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable", "O": "owndata", "A": "aligned"}
_LISTED = ("c_contiguous", "f_contiguous", "owndata", "writeable", "aligned", "writebackifcopy")


class Flags:
    __slots__ = ("_array",)
    aligned, writebackifcopy = True, False

    def __init__(self, array: Any) -> None:
        self._array = array

    c_contiguous = contiguous = property(lambda self: self._array._form.contiguous)
    f_contiguous = fortran = property(lambda self: is_fortran(self._array._form))
    owndata = property(lambda self: self._array.base is None)
    fnc = property(lambda self: self.f_contiguous and not self.c_contiguous)
    forc = property(lambda self: self.f_contiguous or self.c_contiguous)
    behaved = property(lambda self: self.writeable)
    carray = property(lambda self: self.writeable and self.c_contiguous)
    farray = property(lambda self: self.writeable and self.fnc)

    @property
    def writeable(self) -> bool:
        return is_writable(self._array)

    @writeable.setter
    def writeable(self, wanted: bool) -> None:
        array = self._array
        storage = storage_of(array)
        # Lent memory may be read-only to its owner too.
        is_locked = storage.is_lent() or (array._base is not None and not is_writable(array._base))
        if wanted and not array._writable and is_locked:
            raise ValueError("cannot set WRITEABLE flag to True of this array")
        array._writable = bool(wanted)

    def __getitem__(self, key: str) -> bool:
        name = _LETTERS.get(key, key.lower())
        if not key.isupper() or not hasattr(self, name):
            raise KeyError("Unknown flag")
        return getattr(self, name)

    def __setitem__(self, key: str, wanted: bool) -> None:
        if key not in ("W", "WRITEABLE"):
            raise KeyError("Unknown flag")
        self.writeable = wanted

    def __repr__(self) -> str:
        return "".join(f"  {name.upper()} : {getattr(self, name)}\n" for name in _LISTED)


class _AcceptsNumPys(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return type(instance) in (cls, numpy.flatiter)


class FlatIterator(metaclass=_AcceptsNumPys):
    """An array's elements in C order."""

    def __init__(self, array: Any) -> None:
        self.base, self.index = array, 0
        self._elements: Iterator[Any] | None = None

    def _is_viewable(self) -> bool:
        return reshaped_form(self.base._form, (self.base.size,)) is not None

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> "FlatIterator":
        return self

    def __next__(self) -> Any:
        if self._elements is None:
            self._elements = _elements(self.base)
        element = next(self._elements)
        self.index += 1
        return element

    @property
    def coords(self) -> tuple[int, ...]:
        return tuple(map(int, numpy.unravel_index(self.index, self.base.shape)))

    def copy(self) -> Any:
        return self.base.flatten()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return numpy.asarray(self.copy(), dtype)

    def __getitem__(self, key: Any) -> Any:
        return self.base.reshape(-1)[key].copy()

    def __setitem__(self, key: Any, values: Any) -> None:
        elements = self.base.reshape(-1)
        if numpy.ndim(values):  # Too few values are repeated, and spare ones left out.
            values, shape = self.base._door.convert(values).ravel(), elements[key].shape
            count = int(numpy.prod(shape))
            values = values if values.size == count else cycled(self.base._door, values, count)
            values = values.reshape(shape)
        elements[key] = values
        if not self._is_viewable():
            self.base[...] = elements.reshape(self.base.shape)

    def __eq__(self, other: object) -> Any:
        return self.copy() == other

    def __ne__(self, other: object) -> Any:
        return self.copy() != other


flatiter = FlatIterator


def _elements(array: Any) -> Iterator[Any]:
    if reshaped_form(array._form, (array.size,)) is not None:
        yield from array.reshape(-1)
    else:
        for row in array:
            yield from _elements(row)
