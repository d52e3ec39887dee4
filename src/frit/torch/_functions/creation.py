"""Tensors that are empty or hold one number throughout, and the arguments that all ways of making a tensor share."""

from collections.abc import Callable, Sequence
from typing import Any

from frit._dtypes import DType
from frit._graph.record import allocate
from frit._graph.value import alias, view
from frit._ops.elementwise import assign, laid_out
from frit._ops.elementwise import full as constant
from frit._primitives.form import Form, Shape, form_of
from frit._runtime.device import Device
from frit.torch._arguments import integers_of
from frit.torch._device import open_device
from frit.torch._dtype import defaults, element_of
from frit.torch._functions.conversion import assignable
from frit.torch._functions.exchange import from_data
from frit.torch._functions.pinning import pinned
from frit.torch._inplace import note_change, put_out, require_changeable
from frit.torch._layout import order_of, require_strided
from frit.torch._promotion import element_of_number
from frit.torch._registry import function, method
from frit.torch._scalars import fitting, number_of
from frit.torch._tensor import Tensor

Maker = Callable[[Form], Tensor]


def shape_of(sizes: Sequence[Any], size: Any = None) -> Shape:
    """From a `*size` parameter, or from the keyword of that name."""
    if bool(sizes) == (size is not None):
        raise TypeError("expected the size once, as integers or as a sequence of them")
    shape = integers_of(sizes or (size,))
    if shape and min(shape) < 0:
        raise RuntimeError(f"Trying to create tensor with negative dimension {min(shape)}: {list(shape)}")
    return shape


def created(
    make: Maker,
    shape: Shape,
    element: DType,
    home: Device | None = None,
    model: Form | None = None,
    /,
    *,
    out: Tensor | None = None,
    dtype: Any = None,
    layout: Any = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    memory_format: Any = None,
) -> Tensor:
    """The keywords are the caller's. `element`, `home` and the order of `model` apply where those say nothing."""
    require_strided(layout)
    if isinstance(out, Tensor):
        element, home = out._form.dtype, out._form.device
        if element_of(dtype, element) is not element:
            raise RuntimeError(f"dtype {dtype} does not match the dtype of the out parameter, {out.dtype}")
    form = form_of(open_device(device, home), element_of(dtype, element), shape)
    if memory_format is not None or (model is not None and not model.contiguous):
        form = laid_out(form.device, form.dtype, shape, order_of(memory_format, model or form))
    made = make(form) if out is None else put_out(out, make(form))
    if requires_grad:
        made.requires_grad = True
    return pinned(made) if pin_memory and not made.is_cuda else made


def created_like(make: Maker, input: Tensor, options: dict[str, Any]) -> Tensor:
    form = input._form
    return created(make, form.shape, form.dtype, form.device, form, **options)


def _uninitialised(form: Form) -> Tensor:
    return allocate(Tensor, form)


def _filled_with(number: Any) -> Maker:
    return lambda form: constant(Tensor, form, fitting(number, form.dtype))


def _define(name: str, make: Maker) -> None:
    @function(name)
    def plain(*sizes: Any, size: Any = None, **options: Any) -> Tensor:
        return created(make, shape_of(sizes, size), defaults.floating, **options)

    @function(f"{name}_like")
    def like(input: Tensor, **options: Any) -> Tensor:
        return created_like(make, input, options)

    @method(f"new_{name}")
    def new(self: Tensor, *sizes: Any, size: Any = None, **options: Any) -> Tensor:
        return created(make, shape_of(sizes, size), self._form.dtype, self._form.device, **options)


_define("empty", _uninitialised)
_define("zeros", _filled_with(0))
_define("ones", _filled_with(1))


def _listed(size: Any) -> Shape:
    if not isinstance(size, list | tuple):
        raise TypeError(f"argument 'size' must be tuple of ints, not {type(size).__name__}")
    return shape_of((size,))


@function()
def full(size: Sequence[int], fill_value: Any, **options: Any) -> Tensor:
    number = number_of(fill_value)
    return created(_filled_with(number), _listed(size), element_of_number(number), **options)


@function()
def full_like(input: Tensor, fill_value: Any, **options: Any) -> Tensor:
    return created_like(_filled_with(fill_value), input, options)


@method()
def new_full(self: Tensor, size: Sequence[int], fill_value: Any, **options: Any) -> Tensor:
    return created(_filled_with(fill_value), _listed(size), self._form.dtype, self._form.device, **options)


@function()
def scalar_tensor(s: Any, **options: Any) -> Tensor:
    return created(_filled_with(s), (), defaults.floating, **options)


@method()
def new_tensor(self: Tensor, data: Any, **options: Any) -> Tensor:
    def make(form: Form) -> Tensor:
        if isinstance(data, Tensor):
            return data.detach().to(_uninitialised(form), copy=True)
        return from_data(data, form.dtype, form.device)

    return created(make, (), self._form.dtype, self._form.device, **options)


def _strided(stride: Sequence[int]) -> Maker:
    def make(form: Form) -> Tensor:
        strides = integers_of((stride,))
        if len(strides) != len(form.shape) or min(strides, default=0) < 0:
            raise RuntimeError(f"expected {len(form.shape)} strides, none negative; got {list(strides)}")
        form = form.viewed(form.shape, strides)
        return alias(Tensor, view(_uninitialised(form.viewed((form.high if form.size else 0,))), form))

    return make


@function()
def empty_strided(size: Sequence[int], stride: Sequence[int], **options: Any) -> Tensor:
    return created(_strided(stride), _listed(size), defaults.floating, **options)


@method()
def new_empty_strided(self: Tensor, size: Sequence[int], stride: Sequence[int], **options: Any) -> Tensor:
    return created(_strided(stride), _listed(size), self._form.dtype, self._form.device, **options)


@function()
@method()
def fill_(input: Tensor, value: Any) -> Tensor:
    require_changeable(input, repeats=True)
    if isinstance(value, Tensor) and value._form.shape:
        raise RuntimeError(f"fill_ only supports a 0-dimension value tensor, but got one with {value.ndim} dimensions")
    assign(input, assignable(input, value) if isinstance(value, Tensor) else fitting(value, input._form.dtype))
    note_change(input)
    return input


@function()
@method()
def zero_(input: Tensor) -> Tensor:
    return fill_(input, 0)


@function()
def fill(input: Tensor, value: Any) -> Tensor:
    return fill_(input.clone(), value)
