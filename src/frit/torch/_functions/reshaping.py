"""Views that give the same elements another shape or dtype, or repeat them by broadcasting."""

from collections.abc import Callable
from functools import lru_cache
from math import prod
from operator import index
from typing import Any

from frit._dtypes import DType
from frit._graph import value as values
from frit._ops import views
from frit._ops.elementwise import RULES_KEPT, copy
from frit._ops.views import reshaped_form, restrided
from frit._primitives.form import Form, Shape, form_of
from frit.torch._arguments import axes_of, axis_of, broadcast_shape, integers_of, require_tensor
from frit.torch._dtype import dtype as torch_dtype
from frit.torch._dtype import element_of
from frit.torch._registry import function, method, operation
from frit.torch._tensor import Size, Tensor


def sizes_of(given: tuple[Any, ...], by_name: Any, name: str) -> Shape:
    """For a method that takes integers, or one sequence of them, which may also be passed by name."""
    if bool(given) is (by_name is not None):
        raise TypeError(f"{name}() takes integers or one sequence of them")
    return integers_of(given or (by_name,))


def _inferred(shape: Shape, size: int) -> Shape:
    if min(shape, default=0) < -1 or shape.count(-1) > 1:
        raise RuntimeError(f"invalid shape {list(shape)}: only one dimension can be inferred, and none be negative")
    known = abs(prod(shape))
    if -1 in shape and not known and not size:
        raise RuntimeError(f"cannot reshape tensor of 0 elements into shape {list(shape)}: the -1 can be any value")
    found = tuple(size // (known or 1) if extent == -1 else extent for extent in shape)
    if prod(found) != size:
        raise RuntimeError(f"shape '{list(shape)}' is invalid for input of size {size}")
    return found


@lru_cache(RULES_KEPT)
def _reshaped(form: Form, shape: Shape) -> tuple[Any, int]:
    return reshaped_form(form, _inferred(shape, form.size)), 0


@function()
def reshape(input: Tensor, shape: Any) -> Tensor:
    return _reshape(input, tuple(map(index, shape)))


def _reshape(input: Tensor, shape: Shape) -> Tensor:
    if _reshaped(input._form, shape)[0] is None:
        input = copy(input, None, range(len(input._form.shape)))
    return restrided(input, _reshaped, shape)


@method("reshape")
def reshape_method(self: Tensor, *sizes: Any, shape: Any = None) -> Tensor:
    return _reshape(self, sizes_of(sizes, shape, "reshape"))


@lru_cache(RULES_KEPT)
def _reinterpreted(form: Form, element: DType) -> Form:
    old, new = form.dtype.itemsize, element.itemsize
    if old == new:
        return form_of(form.device, element, form.shape, form.strides)
    outer = [stride * old for stride in form.strides[:-1]]
    if form.strides[-1:] != (1,) or any(nbytes % new for nbytes in (*outer, form.shape[-1] * old)):
        raise RuntimeError(
            f"cannot view a {form} with strides {form.strides} as {element}: the last stride must be 1, "
            "and the last size and the other strides must hold whole elements"
        )
    shape = (*form.shape[:-1], form.shape[-1] * old // new)
    return form_of(form.device, element, shape, (*(nbytes // new for nbytes in outer), 1))


def _view_as_dtype(tensor: Tensor, element: DType) -> Tensor:
    bare = values.alias(Tensor, tensor)
    if bare._offset * bare._form.dtype.itemsize % element.itemsize:
        raise RuntimeError(f"cannot view as {element} a tensor whose storage offset is not a whole number of those")
    return values.view(bare, _reinterpreted(tensor._form, element))


@method()
def view(self: Tensor, *sizes: Any, size: Any = None, dtype: Any = None) -> Tensor:
    if dtype is not None or (len(sizes) == 1 and type(sizes[0]) is torch_dtype):
        return _view_as_dtype(self, element_of(dtype or sizes[0]))
    shape = sizes_of(sizes, size, "view")
    if _reshaped(self._form, shape)[0] is None:
        raise RuntimeError(
            f"view size is not compatible with input tensor's size and stride: a {self._form} with strides "
            f"{self._form.strides} cannot be seen as {list(shape)}. Use .reshape(...) instead."
        )
    return restrided(self, _reshaped, shape)


@method()
def view_as(self: Tensor, other: Tensor) -> Tensor:
    return view(self, require_tensor(other, "view_as", "other")._form.shape)


@method()
def reshape_as(self: Tensor, other: Tensor) -> Tensor:
    return _reshape(self, require_tensor(other, "reshape_as", "other")._form.shape)


@operation(out=False)
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    shape = input._form.shape
    first, last = axis_of(start_dim, len(shape)), axis_of(end_dim, len(shape))
    if first > last:
        raise RuntimeError("flatten() has invalid args: start_dim cannot come after end_dim")
    if first == last and shape:
        return input
    return _reshape(input, (*shape[:first], prod(shape[first : last + 1]), *shape[last + 1 :]))


@operation(out=False)
def unflatten(input: Tensor, dim: int, sizes: Any) -> Tensor:
    shape, sizes = input._form.shape, tuple(map(index, sizes))
    axis = axis_of(dim, len(shape))
    if not sizes or not shape:
        raise RuntimeError("unflatten: sizes must be non-empty, and the tensor must have a dimension")
    return _reshape(input, (*shape[:axis], *_inferred(sizes, shape[axis]), *shape[axis + 1 :]))


@operation(out=False)
def ravel(input: Tensor) -> Tensor:
    return _reshape(input.contiguous(), (-1,))


@lru_cache(RULES_KEPT)
def _squeezed(form: Form, dims: Shape | None) -> tuple[Form, int]:
    axes = axes_of(dims, len(form.shape))
    return form.permuted([axis for axis, extent in enumerate(form.shape) if extent != 1 or axis not in axes]), 0


@operation(out=False)
def squeeze(input: Tensor, dim: Any = None, *more: int) -> Tensor:
    return restrided(input, _squeezed, None if dim is None else integers_of((dim, *more)))


@lru_cache(RULES_KEPT)
def _unsqueezed(form: Form, dim: int) -> tuple[Form, int]:
    shape, strides = form.shape, form.strides
    axis = axis_of(dim, len(shape) + 1)
    stride = shape[axis] * strides[axis] if axis < len(shape) else 1
    return form.viewed((*shape[:axis], 1, *shape[axis:]), (*strides[:axis], stride, *strides[axis:])), 0


@operation(out=False)
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    return restrided(input, _unsqueezed, index(dim))


@lru_cache(RULES_KEPT)
def _expanded(form: Form, sizes: Shape) -> tuple[Form, int]:
    extra = len(sizes) - len(form.shape)
    if extra < 0:
        raise RuntimeError(f"expand: {len(sizes)} sizes are too few for a tensor of shape {list(form.shape)}")
    shape, strides = [1] * extra + list(form.shape), [0] * extra + list(form.strides)
    for axis, size in reversed(list(enumerate(sizes))):
        if axis < extra and axis + 1 < len(sizes):
            strides[axis] = shape[axis + 1] * strides[axis + 1]
        if size != shape[axis] and (size != -1 or axis < extra):
            if shape[axis] != 1 or size < 0:
                raise RuntimeError(
                    f"The expanded size of the tensor ({size}) must match the existing size ({shape[axis]}) at "
                    f"non-singleton dimension {axis}. Target sizes: {list(sizes)}. Tensor sizes: {list(form.shape)}"
                )
            shape[axis], strides[axis] = size, 0
    return form.viewed(tuple(shape), tuple(strides)), 0


@method()
def expand(self: Tensor, *sizes: Any, size: Any = None) -> Tensor:
    return restrided(self, _expanded, sizes_of(sizes, size, "expand"))


@method()
def expand_as(self: Tensor, other: Tensor) -> Tensor:
    return restrided(self, _expanded, require_tensor(other, "expand_as", "other")._form.shape)


@operation(out=False)
def broadcast_to(input: Tensor, size: Any, *more: int) -> Tensor:
    return expand(input, size, *more)


def tensors_of(given: Any, name: str) -> list[Tensor]:
    """For a parameter that takes a list or a tuple of tensors."""
    if not isinstance(given, list | tuple):
        raise TypeError(f"{name}(): argument 'tensors' must be tuple of Tensors, not {type(given).__name__}")
    for place, each in enumerate(given):
        if not isinstance(each, Tensor):
            raise TypeError(f"{name}(): expected Tensor as element {place}, but got {type(each).__name__}")
    return list(given)


@function()
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    shape = broadcast_shape([each._form.shape for each in tensors_of(tensors, "broadcast_tensors")])
    return tuple(expand(each, shape) for each in tensors)


@function()
def broadcast_shapes(*shapes: Any) -> Size:
    given = [integers_of((shape,)) for shape in shapes]
    if any(extent < 0 for shape in given for extent in shape):
        raise ValueError(f"Attempting to broadcast a dimension with negative length: {given}")
    return Size(broadcast_shape(given))


def _at_least(name: str, *dims: int) -> Callable[..., Any]:
    """`dims` has where a tensor of each rank gets its next axis."""

    def raised(tensor: Tensor) -> Tensor:
        for dim in dims[tensor.ndim :]:
            tensor = unsqueeze(tensor, dim)
        return tensor

    def at_least(*tensors: Any) -> Any:
        if len(tensors) == 1 and isinstance(tensors[0], Tensor):
            return raised(tensors[0])
        return tuple(map(raised, tensors_of(tensors[0] if len(tensors) == 1 else tensors, name)))

    return function(name)(at_least)


atleast_1d, atleast_2d = _at_least("atleast_1d", 0), _at_least("atleast_2d", 0, 0)
atleast_3d = _at_least("atleast_3d", 0, 0, -1)


def flat(tensor: Tensor) -> Tensor:
    return views.reshape(tensor, (tensor._form.size,))
