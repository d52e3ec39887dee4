"""Finds distinct elements, counts them, and looks them up in sorted sequences."""

from math import isfinite, prod
from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._graph.value import alias
from frit._ops.access.along import take_along
from frit._ops.elementwise import cast, copy, full
from frit._ops.operand import as_class, operand
from frit._ops.ordering import sorting
from frit._ops.ordering.counting import narrowed, tally, weighted_tally
from frit._ops.ordering.distinct import Runs, is_among, sorted_runs
from frit._ops.reduce import reduce
from frit._primitives.form import form_of
from frit.torch._arguments import axis_of, require_tensor, same_device
from frit.torch._bounds import in_bounds, runtime_error
from frit.torch._functions.ordering import require_real
from frit.torch._functions.reshaping import flat
from frit.torch._functions.transposing import movedim
from frit.torch._promotion import result_type
from frit.torch._registry import function, method, operation
from frit.torch._scalars import number_of
from frit.torch._tensor import Tensor


def _distinct(input: Tensor, dim: int | None, sorts: bool, return_inverse: bool, return_counts: bool) -> Any:
    """It waits for their number, which is the result's shape."""
    require_real(input, "unique")
    input = alias(Tensor, input)
    if dim is not None and not input.ndim:
        raise IndexError(f"Dimension specified as {dim} but tensor has no dimensions")
    slices = flat(input) if dim is None else movedim(input, axis_of(dim, input.ndim), 0)
    if not prod(slices.shape[1:]):
        raise RuntimeError("unique cannot be applied along one dimension if another has no elements")
    runs = sorted_runs(slices, return_inverse) if sorts else Runs(slices)
    results = []
    if return_inverse:
        results.append(runs.inverse().reshape(input.shape) if dim is None else runs.inverse())
    if return_counts:
        results.append(runs.counts())
    results.insert(0, runs.values() if dim is None else movedim(runs.values(), 0, dim))
    return results[0] if len(results) == 1 else tuple(results)


@operation(out=False)
def unique(
    input: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False, dim: Any = None
) -> Any:
    """Without `sorted` any order is right, so they are sorted all the same."""
    return _distinct(input, dim, True, return_inverse, return_counts)


@operation(out=False)
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: Any = None
) -> Any:
    return _distinct(input, dim, False, return_inverse, return_counts)


def _extremes(values: Tensor) -> list[Any]:
    return [reduce(ufunc, values, [0], values._form.dtype).item() for ufunc in ("minimum", "maximum")]


@operation(out=False)
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    complaint = RuntimeError("bincount only supports 1-d non-negative integral inputs, and no negative minlength")
    if input.ndim != 1 or (input._form.size and not input._form.dtype.is_integer) or index(minlength) < 0:
        raise complaint
    least, greatest = _extremes(input) if input._form.size else (0, -1)
    if least < 0:
        raise complaint
    count = max(greatest + 1, minlength)
    if weights is None:
        return tally(input, count)
    same_device(input, require_tensor(weights, "bincount", "weights"))
    if weights.shape != input.shape:
        raise RuntimeError("weights should be 1-d and have the same length as input")
    weights = weights if weights._form.dtype is dtypes.float32 else cast(weights, dtypes.float64)
    return weighted_tally(weights, input, count)


@operation()
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    require_real(input, "histc")
    values, low, high = flat(alias(Tensor, input)), number_of(min), number_of(max)
    if low == high and values._form.size:
        low, high = _extremes(values)
    low, high = (low - 1, high + 1) if low == high else (low, high)
    if index(bins) <= 0 or not (isfinite(low) and isfinite(high) and low < high):
        raise RuntimeError(f"torch.histc: expected bins > 0 and a finite range, got {bins} and [{low}, {high}]")
    numbers = operand(values) if values._form.dtype.kind == "f" else operand(values).to(dtypes.float64)
    inside = (numbers >= low) & (numbers <= high)
    places = inside.where((numbers - low) * bins / (high - low), 0).to(dtypes.int64).call("minimum", bins - 1)
    counts = tally(narrowed(as_class(Tensor, inside.where(places, bins)), bins + 1), bins + 1)
    return copy(counts[:bins], input._form.dtype)


def _comparable(first: Any, second: Any, name: str) -> list[Tensor]:
    """Two tensors of one dtype, from tensors or numbers."""
    tensors = [each for each in (first, second) if isinstance(each, Tensor)]
    if not tensors:
        raise TypeError(f"{name}() expects at least one tensor")
    form = form_of(same_device(*tensors), result_type(first, second), ())
    if form.dtype.kind in "bc":
        raise RuntimeError(f"Unsupported input type encountered for {name}(): {form.dtype}")
    return [
        cast(alias(Tensor, each), form.dtype) if isinstance(each, Tensor) else full(Tensor, form, number_of(each))
        for each in (first, second)
    ]


@function(out=True)
def searchsorted(
    sorted_sequence: Tensor,
    input: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    rows, wanted = _comparable(require_tensor(sorted_sequence, "searchsorted", "sorted_sequence"), input, "search")
    if side not in (None, "left", "right") or (right and side == "left"):
        raise RuntimeError(f"torch.searchsorted(): side can only be 'left' or 'right', and must agree with {right=}")
    if not rows.ndim or (rows.ndim > 1 and rows.shape[:-1] != wanted.shape[:-1]):
        raise RuntimeError(
            "torch.searchsorted(): boundaries should have 1 dimension, or agree with the input in all but the last; "
            f"got {list(rows.shape)} and {list(wanted.shape)}"
        )
    if sorter is not None:
        same_device(rows, require_tensor(sorter, "searchsorted", "sorter"))
        if sorter.shape != rows.shape or sorter._form.dtype is not dtypes.int64:
            raise RuntimeError("torch.searchsorted(): sorter must be a tensor of long dtype, of the boundaries' shape")
        rows = take_along(rows, rows.ndim - 1, in_bounds(sorter, rows.shape[-1], rows.ndim - 1, runtime_error))
    found = sorting.search(rows, wanted, bool(right) or side == "right")
    return copy(found, dtypes.int32 if out_int32 else dtypes.int64, range(found.ndim))


@function(out=True, numbers=True)
def bucketize(input: Any, boundaries: Tensor, *, out_int32: bool = False, right: bool = False) -> Tensor:
    if require_tensor(boundaries, "bucketize", "boundaries").ndim != 1:
        raise RuntimeError(f"boundaries tensor must be 1 dimension, but got dim({boundaries.ndim})")
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


@function(out=True)
def isin(elements: Any, test_elements: Any, *, assume_unique: bool = False, invert: bool = False) -> Tensor:
    """`assume_unique` is only a hint."""
    found = is_among(*_comparable(elements, test_elements, "isin"))
    return as_class(Tensor, ~found if invert else found)


@method()
def __contains__(self: Tensor, element: Any) -> bool:
    if not isinstance(element, Tensor | int | float | complex):
        raise RuntimeError(f"Tensor.__contains__ only supports Tensor or scalar, but you passed in a {type(element)}.")
    return bool(self.eq(element).any())
