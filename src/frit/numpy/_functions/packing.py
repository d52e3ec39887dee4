"""Functions on the bits and the bytes of elements."""

from operator import index
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.value import view
from frit._ops import elementwise as ops
from frit._ops.access.positions import iota
from frit._ops.access.slicing import along, sliced
from frit._ops.nn.padding import padded
from frit._ops.operand import Operand, as_class, operand
from frit._primitives.form import form_of
from frit.numpy._arguments import along_axis, memory_order, suits_numpy
from frit.numpy._door import Door, Unsupported, dtype_of
from frit.numpy._host import by_numpy, on_host
from frit.numpy._indexing import assignable
from frit.numpy._registry import native
from frit.numpy._tracking import off_tape

_BYTE = dtypes.uint8


def _shifts(a: Any, axis: int, bitorder: Any) -> Operand:
    """The place in its byte of each of 8 bits, along a new axis after that one."""
    if bitorder not in ("big", "little"):
        raise ValueError("'order' must be either 'little' or 'big'")
    bits = iota(Operand, 8, a._form.device)
    return (7 - bits if bitorder == "big" else bits).to(_BYTE).reshape((8, *[1] * (a.ndim - 1 - axis)))


def _with_extent(value: Operand, axis: int, extent: int) -> Operand:
    """Cut short, or filled up with zeros."""
    if extent <= value.shape[axis]:
        return along(value, axis, slice(extent))
    margins = [(0, extent - old if other == axis else 0) for other, old in enumerate(value.shape)]
    return padded(value, tuple(margins), 0, False)


@native()
def packbits(door: Door, a: Any, /, axis: Any = None, bitorder: Any = "big") -> Any:
    a = door.convert(a)
    if suits_numpy(a):
        return by_numpy(door, numpy.packbits, a, axis, bitorder)
    if a._form.dtype.kind not in "biu":
        raise TypeError("Expected an input array of integer or boolean data type")
    a, axis = along_axis(a, axis)
    count = -(-a.shape[axis] // 8)
    bits = _with_extent(operand(a).differs(0).to(_BYTE), axis, 8 * count)
    bits = bits.reshape((*a.shape[:axis], count, 8, *a.shape[axis + 1 :]))
    packed = bits.call("left_shift", _shifts(a, axis, bitorder)).sum([axis + 1])
    return as_class(door.cls, ops.copy(packed, _BYTE, memory_order("A", a._form)))


@native()
def unpackbits(door: Door, a: Any, /, axis: Any = None, count: Any = None, bitorder: Any = "big") -> Any:
    a = door.convert(a)
    if suits_numpy(a):
        return by_numpy(door, numpy.unpackbits, a, axis, count, bitorder)
    if a._form.dtype is not _BYTE:
        raise TypeError("Expected an input array of unsigned byte data type")
    a, axis = along_axis(a, axis)
    whole = 8 * a.shape[axis]
    count = whole if count is None else index(count)
    if count < -whole:
        raise ValueError("-count larger than number of elements")
    spread = sliced(operand(a), [*[slice(None)] * (axis + 1), None])
    bits = ((spread >> _shifts(a, axis, bitorder)) & 1).reshape((*a.shape[:axis], whole, *a.shape[axis + 1 :]))
    bits = _with_extent(bits, axis, count if count >= 0 else whole + count)
    return as_class(door.cls, ops.copy(bits, _BYTE, memory_order("A", a._form)))


def _bytes_of(a: Any) -> Any:
    """A view with two more axes: the parts of each element, and their bytes."""
    width = a._form.dtype.real.itemsize
    return view(a, form_of(a._form.device, _BYTE, (*a.shape, a.itemsize // width, width), (*a.strides, width, 1)))


@native("ndarray.byteswap")
def byteswap(door: Door, self: Any, inplace: bool = False) -> Any:
    if suits_numpy(off_tape(self, "byteswap()")):
        return on_host(door, numpy.ndarray.byteswap, (self, inplace), {})
    found = self if inplace else ops.copy(self, order=memory_order("A", self._form))
    ops.assign(_bytes_of(found), sliced(_bytes_of(self), [..., slice(None, None, -1)]))
    return found


@native("ndarray.getfield")
def getfield(door: Door, self: Any, dtype: Any, offset: int = 0) -> Any:
    dtype = dtype_of(dtype)
    if not 0 <= offset <= self.itemsize - dtype.itemsize:
        raise ValueError(f"a field of {dtype} at offset {offset} does not lie within an element of {self.dtype}")
    if offset % dtype.itemsize:
        raise Unsupported
    strides = tuple(stride // dtype.itemsize for stride in off_tape(self, "getfield()").strides)
    return view(self, form_of(self._form.device, dtype, self.shape, strides), offset // dtype.itemsize)


@native("ndarray.setfield")
def setfield(door: Door, self: Any, val: Any, /, dtype: Any, offset: int = 0) -> None:
    field = getfield(door, self, dtype, offset)
    ops.assign(field, assignable(door, val, field))
