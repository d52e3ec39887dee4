"""Sums, products, means and counts, whole or running."""

from math import prod
from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._ops.access.slicing import along
from frit._ops.autograd.fold_rules import unfolded
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import cast, copy
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._ops.reduce import reduce, scan
from frit._primitives.form import Form
from frit.torch._arguments import axes_of, axis_of, broadcast_shape, integers_of
from frit.torch._autocast import widened
from frit.torch._dtype import element_of
from frit.torch._folding import accumulated_type, folded_axes, in_order
from frit.torch._functions.joining import cat
from frit.torch._functions.unary import require_kind
from frit.torch._promotion import inexact
from frit.torch._registry import method, operation
from frit.torch._tensor import Tensor


@operation("sum")
def total(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return in_order(reduce("add", input, folded_axes(input, dim), accumulated_type(input, dtype), keepdim))


@method()
def sum_to_size(self: Tensor, *size: Any) -> Tensor:
    shape, own = integers_of(size), self._form.shape
    if broadcast_shape([shape, own]) != own:
        raise RuntimeError(f"size {list(shape)} is not expandable to size {list(own)}")
    axes = [axis for axis, extent in enumerate((*[None] * (len(own) - len(shape)), *shape)) if extent != own[axis]]
    return total(self, axes).reshape(shape) if axes else self


@operation("prod")
def product(input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    axes = folded_axes(input, None if dim is None else index(dim))
    return in_order(reduce("multiply", input, axes, accumulated_type(input, dtype, cpu=True), keepdim))


@differentiable
@fused
def _mean(x: Operand, axes: tuple[int, ...], keepdim: bool, element: DType) -> Operand:
    return x.to(element).mean(axes, keepdim).to(element)


@_mean.gradient("x")
def _(gradient: Operand, x_form: Form, axes: tuple[int, ...]) -> Operand:
    return unfolded(gradient / prod(x_form.shape[axis] for axis in axes), x_form.shape, axes)


@operation()
def mean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    element = element_of(dtype, input._form.dtype)
    if element.kind not in "fc":
        raise RuntimeError(f"mean(): the dtype must be either a floating point or complex dtype. Got: {element}")
    return in_order(_mean(input, folded_axes(input, dim), keepdim, element))


@operation()
def nansum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return total(input.masked_fill(input.isnan(), 0), dim, keepdim, dtype=dtype)


@operation()
def nanmean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    require_kind("nanmean", input._form.dtype, "fc")
    return nansum(input, dim, keepdim, dtype=dtype).div(total(~input.isnan(), dim, keepdim))


@operation(out=False)
def count_nonzero(input: Tensor, dim: Any = None) -> Tensor:
    return total(cast(input, dtypes.bool_), dim)


def _define_test(name: str, ufunc: str) -> None:
    @operation(name)
    def test(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
        found = reduce(ufunc, cast(input, dtypes.bool_), axes_of(dim, input.ndim), dtypes.bool_, keepdim)
        return in_order(cast(found, dtypes.uint8) if input._form.dtype is dtypes.uint8 else found)


_define_test("any", "bitwise_or")
_define_test("all", "bitwise_and")


@differentiable
@fused
def _logsumexp(x: Operand, axes: tuple[int, ...], keepdim: bool, element: DType) -> Operand:
    if not x._form.size:
        return (x.sum(axes, keepdim) * 1.0).call("log").to(element)
    peak = x.to(element.real).max(axes, keepdims=True)
    peak = peak.call("isinf").where(0, peak)
    found = (x - peak).call("exp").sum(axes, keepdim).call("log")
    return (found + peak.reshape(found.shape)).to(element)


@_logsumexp.gradient("x")
@fused
def _(gradient: Operand, x: Operand, axes: tuple[int, ...], result: Operand) -> Operand:
    return unfolded(gradient, x.shape, axes) * (x - unfolded(result, x.shape, axes)).call("exp").conjugate()


@operation()
def logsumexp(input: Tensor, dim: Any, keepdim: bool = False) -> Tensor:
    (input,) = widened(input)
    return in_order(_logsumexp(input, folded_axes(input, dim), keepdim, inexact(input._form.dtype)))


def _define_scan(name: str, ufunc: str) -> None:
    @operation(name, inplace=True)
    def running(input: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
        axis, element = axis_of(dim, input.ndim), accumulated_type(input, dtype)
        return in_order(scan(ufunc, input, axis, element) if input.ndim else copy(input, element))


_define_scan("cumsum", "add")
_define_scan("cumprod", "multiply")


@operation()
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    """Each pass doubles how far back an element has looked."""
    axis, element, reach = axis_of(dim, input.ndim), input._form.dtype, 1
    require_kind("logcumsumexp", element, "f")
    found = copy(input, element.working)
    while input.ndim and reach < input._form.shape[axis]:
        later = along(found, axis, slice(reach, None)).logaddexp(along(found, axis, slice(-reach)))
        found, reach = cat([along(found, axis, slice(reach)), later], axis), 2 * reach
    return in_order(cast(found, element))


@operation()
def diff(input: Tensor, n: int = 1, dim: int = -1, prepend: Any = None, append: Any = None) -> Tensor:
    if not input.ndim or n < 0:
        raise RuntimeError(f"diff expects at least one dimension and an order that is not negative; got order {n}")
    axis = axis_of(dim, input.ndim)
    if not n:
        return copy(input)
    if prepend is not None or append is not None:
        input = cat([each for each in (prepend, input, append) if each is not None], axis)
    for _ in range(n):
        later, earlier = along(input, axis, slice(1, None)), along(input, axis, slice(-1))
        input = later.ne(earlier) if input._form.dtype.kind == "b" else later.sub(earlier)
    return input
