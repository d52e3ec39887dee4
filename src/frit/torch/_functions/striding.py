"""Views with any strides, and the methods that change which memory a tensor shows."""

from collections.abc import Callable
from functools import wraps
from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._graph.record import allocate
from frit._graph.value import alias, locate, storage_of, stored, view
from frit._ops.autograd.backward import Leaf
from frit._ops.autograd.tape import is_tracked, origin_of, switched
from frit._ops.elementwise import assign, laid_out
from frit._ops.views import restrided
from frit._primitives.form import Form, Shape, form_of
from frit._runtime.device import lock
from frit.torch._arguments import axis_of, integers_of, require_tensor, same_device
from frit.torch._functions import reshaping, transposing
from frit.torch._inplace import note_change
from frit.torch._layout import contiguous_format, order_of
from frit.torch._registry import method, operation
from frit.torch._tensor import Tensor, rebind


def _windows(form: Form, dimension: int, size: int, step: int) -> tuple[Form, int]:
    axis, shape, strides = axis_of(dimension, len(form.shape)), list(form.shape), list(form.strides)
    extent, stride = (shape[axis], strides[axis]) if shape else (1, 1)
    if not 0 <= size <= extent or step <= 0:
        raise RuntimeError(f"unfold expects a size from 0 to {extent} and a positive step, but got {size} and {step}")
    if shape:
        shape[axis], strides[axis] = (extent - size) // step + 1, stride * step
    return form.viewed((*shape, size), (*strides, stride)), 0


@method()
def unfold(self: Tensor, dimension: int, size: int, step: int) -> Tensor:
    return restrided(self, _windows, dimension, index(size), index(step))


def _strided(tensor: Tensor, size: Any, stride: Any, offset: int) -> Form:
    shape, strides = integers_of((size,)), None if stride is None else integers_of((stride,))
    if (strides is not None and len(strides) != len(shape)) or min(offset, 0, *shape, *(strides or ())) < 0:
        raise RuntimeError(f"invalid size {list(shape)}, stride {stride} or storage offset {offset}")
    return tensor._form.viewed(shape, strides)


def _bytes_needed(form: Form, offset: int) -> int:
    return (offset + form.high) * form.dtype.itemsize if form.size else 0


def _holds(tensor: Tensor, form: Form, offset: int) -> bool:
    """Whether every position that the view spans is exactly one element of the tensor."""
    own, shift = tensor._form, offset - locate(tensor)[1]
    is_dense = own.high == own.size and not own.overlaps
    return is_dense and shift >= 0 and shift + form.high <= own.high and own.dtype is form.dtype


@operation(out=False)
def as_strided(input: Tensor, size: Any, stride: Any, storage_offset: int | None = None) -> Tensor:
    storage = storage_of(input)
    offset = input._offset if storage_offset is None else index(storage_offset)
    form = _strided(input, size, tuple(stride), offset)
    if _bytes_needed(form, offset) > storage.nbytes:
        raise RuntimeError(
            f"sizes {list(form.shape)}, strides {list(form.strides)} and storage offset {offset} are out of bounds "
            f"for storage of size {storage.nbytes}"
        )
    if is_tracked(input) and form.size and not _holds(input, form, offset):
        input = input._base
        if input is None or not _holds(input, form, offset):
            raise NotImplementedError("frit has no derivative for as_strided of a tensor with gaps or overlaps")
    return view(input, form, offset - input._offset)


def _in_place(name: str, function: Callable[..., Tensor]) -> None:
    """The function gives a view of the same elements, which the tensor then becomes."""

    @wraps(function)
    def change(input: Tensor, *args: Any, **keywords: Any) -> Tensor:
        origin = origin_of(input)
        if is_tracked(input) and Leaf in (type(origin), type(getattr(input._base, "_origin", None))):
            raise RuntimeError(
                "a leaf Variable that requires grad, or a view of one, is used in an in-place operation."
            )
        with switched(True):
            result = function(input, *args, **keywords)
        input._form, input._offset = result._form, result._offset
        if type(origin) is Leaf:
            origin.form = result._form
        else:
            input._origin = result._origin
        note_change(input)
        return input

    method(name)(change)


for _function in (reshaping.squeeze, reshaping.unsqueeze, transposing.transpose, transposing.swapaxes, transposing.t):
    _in_place(f"{_function.__name__}_", _function)
_in_place("swapdims_", transposing.transpose)


def _require_untracked(tensor: Tensor, name: str) -> None:
    if is_tracked(tensor):
        raise RuntimeError(f"{name} cannot change the memory of a tensor that requires grad")


def _show(tensor: Tensor, source: Tensor, form: Form, offset: int) -> Tensor:
    """Makes the tensor that view of the source's storage, which grows if it is too small."""
    storage, needed, origin = storage_of(source), _bytes_needed(form, offset), origin_of(tensor)
    if needed > storage.nbytes:
        if storage.is_lent():
            raise RuntimeError("Trying to resize storage that is not resizable")
        old, new = (form_of(form.device, dtypes.uint8, (nbytes,)) for nbytes in (storage.nbytes, needed))
        grown = allocate(Tensor, new)
        assign(view(grown, old), stored(Tensor, old, storage, 0, None, False))
        with lock:
            storage.node, storage.nbytes = locate(grown)[0], needed
    rebind(tensor, stored(Tensor, form, storage, offset if form.size else 0, None, source._writable))
    if type(origin) is Leaf:
        tensor._origin, origin.form = origin, form
    return tensor


@method()
def as_strided_(self: Tensor, size: Any, stride: Any, storage_offset: int | None = None) -> Tensor:
    if is_tracked(self):
        raise NotImplementedError("frit has no derivative for as_strided_; use as_strided")
    found = as_strided(alias(Tensor, self), size, stride, storage_offset)
    return _show(self, self, found._form, found._offset)


def _resized(tensor: Tensor, shape: Shape, memory_format: Any) -> Tensor:
    form = _strided(tensor, shape, None, 0)
    if shape == tensor._form.shape and memory_format is None:
        return tensor
    if origin_of(tensor) is not None:
        raise RuntimeError("cannot resize variables that require grad")
    form = laid_out(form.device, form.dtype, shape, order_of(memory_format or contiguous_format, form))
    return _show(tensor, tensor, form, locate(tensor)[1])


@method()
def resize_(self: Tensor, *sizes: Any, size: Any = None, memory_format: Any = None) -> Tensor:
    return _resized(self, reshaping.sizes_of(sizes, size, "resize_"), memory_format)


@method()
def resize_as_(self: Tensor, the_template: Tensor, *, memory_format: Any = None) -> Tensor:
    return _resized(self, require_tensor(the_template, "resize_as_", "the_template")._form.shape, memory_format)


@method()
def set_(self: Tensor, source: Any = None, storage_offset: int = 0, size: Any = None, stride: Any = None) -> Tensor:
    _require_untracked(self, "set_")
    if source is None:
        source = allocate(Tensor, self._form.viewed((0,)))
    memory = require_tensor(getattr(source, "_elements", source), "set_", "source")  # A storage has its elements.
    same_device(self, memory)
    if getattr(source, "dtype", self.dtype) is not self.dtype:
        raise RuntimeError(f"Could not set tensor of type {source.dtype} to a tensor of type {self.dtype}")
    offset = locate(memory)[1] + index(storage_offset)
    if size is not None:
        return _show(self, memory, _strided(self, size, stride or None, offset), offset)
    whole = self._form.viewed((memory._form.nbytes // self._form.dtype.itemsize,))
    return _show(self, memory, memory._form if memory is source else whole, offset)


@method()
def is_set_to(self: Tensor, tensor: Tensor) -> bool:
    own, other = self._form, require_tensor(tensor, "is_set_to", "tensor")._form
    is_same_view = (own.shape, own.strides, locate(self)[1]) == (other.shape, other.strides, locate(tensor)[1])
    return is_same_view and storage_of(self) is storage_of(tensor)
