"""The greatest and the least elements, and where they are."""

from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._graph.value import alias
from frit._ops.access.positions import iota
from frit._ops.autograd.fold_rules import unfolded
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.tape import is_tracked
from frit._ops.elementwise import copy
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._ops.reduce import arg_reduce, reduce, scan
from frit._ops.views import reshape
from frit._primitives.form import Form
from frit.torch import return_types
from frit.torch._arguments import axis_of
from frit.torch._folding import folded_axes, in_order, require_elements
from frit.torch._functions.unary import require_kind
from frit.torch._registry import operation
from frit.torch._tensor import Tensor


def _axes(name: str, input: Tensor, dim: Any) -> tuple[int, ...]:
    require_kind(name, input._form.dtype, "buif")
    axes = folded_axes(input, dim)
    require_elements(name, input, dim, axes)
    return axes


def _positions(cls: Any, form: Form, axis: int) -> Any:
    return reshape(iota(cls, form.shape[axis], form.device), (form.shape[axis], *[1] * (len(form.shape) - axis - 1)))


@differentiable
def _found_at(x: Tensor, indices: Tensor, ufunc: str, axes: tuple[int, ...], keepdim: bool) -> Tensor:
    """Only the gradient needs the indices, so a caller that drops them does not pay for them."""
    return in_order(reduce(ufunc, x, axes, x._form.dtype, keepdim))


@_found_at.gradient("x")
@fused
def _(gradient: Operand, x_form: Form, indices: Operand, axes: tuple[int, ...]) -> Operand:
    if not axes:
        return gradient
    is_chosen = _positions(Operand, x_form, axes[0]).equals(unfolded(indices, x_form.shape, axes))
    return is_chosen.where(unfolded(gradient, x_form.shape, axes), 0)


def _define(name: str) -> None:
    ufunc = f"{name}imum"

    @operation(f"a{name}")
    def extreme(input: Tensor, dim: Any = (), keepdim: bool = False) -> Tensor:
        return in_order(reduce(ufunc, input, _axes(f"a{name}", input, dim), input._form.dtype, keepdim))

    @operation(f"arg{name}")
    def position(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        require_kind(f"arg{name}", input._form.dtype, "uif")
        if dim is None and not input._form.size:
            raise IndexError(f"arg{name}(): Expected reduction dim to be specified for input.numel() == 0.")
        axes = _axes(f"arg{name}", input, None if dim is None else index(dim))
        return in_order(arg_reduce(ufunc, input, axes, keepdim))

    @operation(name)
    def either(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Any:
        if other is not None or isinstance(dim, Tensor):
            return getattr(input, ufunc)(dim if other is None else other)
        if dim is None:
            if keepdim:
                raise TypeError(f"{name}() takes keepdim only together with dim")
            return reduce(ufunc, input, _axes(name, input, None), input._form.dtype)
        axes = _axes(name, input, index(dim))
        indices = in_order(arg_reduce(ufunc, input, axes, keepdim))
        return getattr(return_types, name)((_found_at(input, indices, ufunc, axes, keepdim), indices))

    @operation(f"cum{name}")
    def running(input: Tensor, dim: int) -> Any:
        require_kind(f"cum{name}", input._form.dtype, "buif")
        axis, form, results = axis_of(dim, input.ndim), input._form, getattr(return_types, f"cum{name}")
        if not form.shape:
            return results((copy(input), input.new_zeros((), dtype=int)))
        plain = alias(Tensor, input)
        values = in_order(scan(ufunc, plain, axis, form.dtype))
        records = _positions(Tensor, form, axis).where(plain.eq(values) | plain.isnan(), 0)
        indices = in_order(scan("maximum", records, axis, dtypes.int64))
        return results((input.gather(axis, indices) if is_tracked(input) else values, indices))


_define("max")
_define("min")


@operation()
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Any:
    dim = None if dim is None else index(dim)
    return return_types.aminmax((input.amin(dim, keepdim), input.amax(dim, keepdim)))
