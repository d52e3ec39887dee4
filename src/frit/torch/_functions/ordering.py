"""Sorts tensors, and picks elements by their rank."""

from collections.abc import Callable
from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._graph.value import alias
from frit._ops.access.along import coordinates, take_along
from frit._ops.access.positions import checked
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import copy, full, result_order
from frit._ops.fused import fused
from frit._ops.operand import Operand, as_class, operand
from frit._ops.ordering import quantiles, sorting
from frit._ops.reduce import arg_reduce
from frit.torch import return_types
from frit.torch._arguments import axis_of
from frit.torch._functions.reshaping import atleast_1d, flat
from frit.torch._functions.transposing import movedim
from frit.torch._registry import operation
from frit.torch._tensor import Tensor

_INTERPOLATIONS = ("linear", "midpoint", "lower", "higher", "nearest")


def require_real(input: Tensor, name: str) -> None:
    if input._form.dtype.kind == "c":
        raise RuntimeError(f"{name} is not implemented for complex tensors, which have no order")


def _rows(input: Tensor, dim: int, name: str) -> tuple[Tensor, int]:
    """With that axis last, and the axis."""
    require_real(input, name)
    axis = axis_of(dim, input.ndim)
    return (input if axis == input.ndim - 1 else movedim(atleast_1d(input), axis, -1)), axis


def _put_back(rows: Tensor, input: Tensor, axis: int, order: Any) -> Tensor:
    if not input.ndim:
        return rows.reshape(()) if rows._form.size else rows
    result = rows if axis == input.ndim - 1 else movedim(rows, -1, axis)
    return result if result._form.permuted(order).contiguous else copy(result, None, order)


@operation()
def argsort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False) -> Tensor:
    """Every sort is stable."""
    rows, axis = _rows(input, dim, "sort")
    return _put_back(sorting.argsort(rows, bool(descending)), input, axis, result_order([input._form]))


@operation()
def sort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False) -> Any:
    rows, axis = _rows(input, dim, "sort")
    results, order = sorting.sort_with_order(rows, bool(descending)), result_order([input._form])
    return return_types.sort(_put_back(each, input, axis, order) for each in results)


@operation()
def msort(input: Tensor) -> Tensor:
    return sort(input, 0).values


@operation()
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    """Without `sorted` any order is right, so they are sorted all the same."""
    rows, axis = _rows(input, dim, "topk")
    if not 0 <= index(k) <= rows._form.shape[-1]:
        raise RuntimeError(f"selected index k out of range: {k} of {rows._form.shape[-1]} elements")
    indices = sorting.argsort(rows, bool(largest), index(k))
    results = take_along(rows, rows.ndim - 1, indices), indices
    return return_types.topk(_put_back(each, input, axis, range(input.ndim)) for each in results)


def _chosen(name: str, input: Tensor, dim: int, keepdim: bool, choose: Callable[[Tensor], Tensor]) -> Any:
    """`choose` gives one position in each row, and keeps the last axis."""
    rows, axis = _rows(input, dim, name)
    if not rows._form.shape[-1]:
        raise IndexError(f"{name}(): Expected reduction dim {axis} to have non-zero size.")
    indices, shape = choose(alias(Tensor, rows)), input._form.shape
    shape = (*shape[:axis], *[1] * (keepdim and input.ndim > 0), *shape[axis + 1 :])
    results = take_along(rows, rows.ndim - 1, indices), indices
    return getattr(return_types, name)(each.contiguous().reshape(shape) for each in results)


@operation()
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    def choose(rows: Tensor) -> Tensor:
        if not 1 <= index(k) <= rows.shape[-1]:
            raise RuntimeError(f"kthvalue(): selected number k out of range for dimension {dim}")
        return sorting.argsort(rows, False, index(k))[..., -1:]

    return _chosen("kthvalue", input, dim, keepdim, choose)


@fused
def _middle(rows: Operand, order: Operand, skips_nans: bool) -> Operand:
    """Unless they are skipped, the first NaN stands for its row."""
    count = quantiles.count_numbers(rows)
    rank = (count - 1).call("maximum", 0) // 2
    return take_along(order, len(rows.shape) - 1, rank if skips_nans else (count < rows.shape[-1]).where(count, rank))


@differentiable
def _overall_median(row: Tensor, skips_nans: bool) -> Tensor:
    return take_along(row, 0, _middle(row, sorting.argsort(row), skips_nans)).reshape(())


@_overall_median.gradient("row")
def _(gradient: Operand, row: Operand, result: Operand) -> Operand:
    chosen = row.equals(result) | (row.differs(row) & result.differs(result))
    return chosen.where(gradient / chosen.sum([0]), 0)


def _define_median(name: str, skips_nans: bool) -> None:
    def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
        if dim is not None:
            return _chosen(name, input, dim, keepdim, lambda rows: _middle(rows, sorting.argsort(rows), skips_nans))
        require_real(input, name)
        return _overall_median(flat(input), skips_nans) if input._form.size else input.mean()

    operation(name)(median)


_define_median("median", False)
_define_median("nanmedian", True)


def _commonest(rows: Tensor) -> Tensor:
    """The last position of the least among the commonest values."""
    axis, order = rows.ndim - 1, sorting.argsort(rows)
    keys = sorting.order_keys(operand(take_along(rows, axis, order)))
    counts = coordinates(keys.shape, axis, keys.device) - sorting.search(keys, keys)
    return take_along(order, axis, arg_reduce("maximum", counts, [axis], keepdims=True))


@operation()
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Any:
    return _chosen("mode", input, dim, keepdim, _commonest)


def _outside_the_unit_range(*_: int) -> Exception:
    return RuntimeError("quantile() q values must be in the range [0, 1]")


def _fractions(q: Any, input: Tensor) -> Operand:
    if not isinstance(q, Tensor):
        if not 0 <= q <= 1:
            raise _outside_the_unit_range()
        return full(Operand, input._form.viewed(()), float(q))
    if q.ndim > 1 or q.dtype is not input.dtype or q.device != input.device:
        raise RuntimeError("quantile() q must be a scalar or 1D tensor, with the dtype and device of the input")
    fractions = operand(q)
    is_valid = (fractions >= 0) & (fractions <= 1)
    checked(is_valid.to(dtypes.int64), 1, 1, _outside_the_unit_range)
    return is_valid.where(fractions, 0)


def _quantiles(rows: Tensor, fractions: Operand, interpolation: str, skips_nans: bool) -> Operand:
    ordered = sorting.sort(operand(rows))
    count = quantiles.count_numbers(ordered) if skips_nans else rows.shape[-1]
    found = quantiles.quantiles(
        ordered, fractions.reshape((fractions._form.size,)), count, interpolation, ordered.dtype
    )
    return found if skips_nans else quantiles.unless_nan(ordered, found)


def _define_quantile(name: str, skips_nans: bool) -> None:
    def quantile(
        input: Tensor, q: Any, dim: int | None = None, keepdim: bool = False, *, interpolation: str = "linear"
    ) -> Tensor:
        if not input._form.size or input._form.dtype not in (dtypes.float32, dtypes.float64):
            raise RuntimeError(f"{name}() input tensor must be non-empty, and float or double; got a {input._form}")
        if interpolation not in _INTERPOLATIONS:
            raise RuntimeError(f"{name}() interpolation must be one of {list(_INTERPOLATIONS)}, got {interpolation}")
        fractions, (rows, axis) = _fractions(q, input), (flat(input), None) if dim is None else _rows(input, dim, name)
        extents = [None if axis in (None, each) else extent for each, extent in enumerate(input._form.shape)]
        shape = [extent or 1 for extent in extents if extent or keepdim]
        found = as_class(Tensor, _quantiles(rows, fractions, interpolation, skips_nans))
        return movedim(found.contiguous(), -1, 0).reshape((*fractions.shape, *shape))

    operation(name)(quantile)


_define_quantile("quantile", False)
_define_quantile("nanquantile", True)
