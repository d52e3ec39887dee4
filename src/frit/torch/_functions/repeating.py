"""Copies that repeat a tensor's elements, or put them in another order."""

from collections.abc import Sequence
from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._graph.exchange import peek
from frit._graph.value import Value
from frit._ops.access import positions
from frit._ops.access.along import take_slices
from frit._ops.access.slicing import sliced
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.unchecked import unchecked
from frit._ops.elementwise import copy, where
from frit._ops.operand import operand
from frit._ops.ordering.sorting import search
from frit._ops.reduce import reduce, scan
from frit._ops.views import broadcast_to, reshape
from frit._primitives.form import Shape
from frit.torch._arguments import axes_of, axis_of, integers_of, require_tensor, same_device
from frit.torch._functions.arithmetic import mul
from frit.torch._functions.joining import stack
from frit.torch._functions.reshaping import expand, flat, sizes_of, tensors_of
from frit.torch._registry import function, method, operation
from frit.torch._tensor import Tensor


def _padded(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


def _interleaved(first: Sequence[int], second: Sequence[int]) -> Shape:
    return tuple(extent for pair in zip(first, second) for extent in pair)


def _spread(tensor: Tensor, narrow: Shape, wide: Shape, shape: Shape) -> Tensor:
    return reshape(copy(broadcast_to(reshape(tensor, narrow), wide), None, range(len(wide))), shape)


@method()
def repeat(self: Tensor, *sizes: Any, repeats: Any = None) -> Tensor:
    times = sizes_of(sizes, repeats, "repeat")
    if len(times) < self.ndim or min(times, default=0) < 0:
        raise RuntimeError(f"repeat expects at least {self.ndim} counts that are not negative, got {list(times)}")
    shape = _padded(self._form.shape, len(times))
    narrow, wide = _interleaved([1] * len(times), shape), _interleaved(times, shape)
    return _spread(self, narrow, wide, tuple(count * extent for count, extent in zip(times, shape)))


@operation(out=False)
def tile(input: Tensor, dims: Any, *more: int) -> Tensor:
    return repeat(input, _padded(integers_of((dims, *more)), input.ndim))


def _wrong_total(total: int, _: int, expected: int) -> Exception:
    return RuntimeError(f"repeat_interleave: the repeats are negative, or do not sum to the output_size of {expected}")


def _owners(repeats: Tensor, output_size: int | None) -> Tensor:
    """Each position, as many times as its count says. Nothing is read back if their sum is given."""
    form = repeats._form
    if len(form.shape) != 1 or form.dtype not in (dtypes.int64, dtypes.int32):
        raise RuntimeError(f"repeat_interleave expects a vector of int32 or int64 repeats, got a {form}")
    total = reduce("add", repeats, [0], dtypes.int64)
    if form.size:
        total = where(operand(reduce("minimum", repeats, [0], form.dtype)) < 0, -1, total, dtypes.int64)
    if output_size is None:
        output_size = int(peek(total))
    else:
        positions.checked(total, index(output_size), index(output_size), _wrong_total, index(output_size))
    if output_size < 0 or (output_size and not form.size):
        raise RuntimeError("repeats can not be negative, and output_size must be their sum")
    ends = scan("add", repeats, 0, dtypes.int64)[:-1]  # Without the last, no answer is out of bounds.
    return search(ends, positions.iota(Tensor, output_size, form.device), right=True)


@operation(out=False)
def repeat_interleave(
    input: Tensor, repeats: Any = None, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    if repeats is None:
        return _owners(input, output_size).to(input.dtype)
    input, axis = (flat(input), 0) if dim is None else (input, axis_of(dim, input.ndim))
    if not input.ndim:
        raise IndexError(f"Dimension specified as {dim} but tensor has no dimensions")
    before, (extent, *after) = input._form.shape[:axis], input._form.shape[axis:]
    if isinstance(repeats, Tensor):
        same_device(input, repeats)
        if repeats._form.shape not in ((), (1,), (extent,)):
            raise RuntimeError(f"repeats must have the size of the input along dim, {extent}, but got {repeats.shape}")
        return take_slices(input, axis, _owners(expand(repeats, extent), output_size))
    times = index(repeats)
    if times < 0 or output_size not in (None, extent * times):
        raise RuntimeError(f"repeat_interleave: invalid repeats {times} or output_size {output_size}")
    narrow, wide = ((*before, extent, count, *after) for count in (1, times))
    return _spread(input, narrow, wide, (*before, extent * times, *after))


@differentiable
def _flipped(value: Value, axes: tuple[int, ...]) -> Value:
    return copy(sliced(value, [slice(None, None, -1 if axis in axes else 1) for axis in range(len(value._form.shape))]))


@_flipped.gradient("value")
def _(gradient: Value, axes: tuple[int, ...]) -> Value:
    return _flipped(gradient, axes)


@operation(out=False)
def flip(input: Tensor, dims: Any, *more: int) -> Tensor:
    return _flipped(input, axes_of(integers_of((dims, *more)), input.ndim))


def _flipped_along(input: Tensor, axis: int) -> Tensor:
    if input.ndim <= axis:
        raise RuntimeError(f"Input must be >= {axis + 1}-d.")
    return flip(input, axis)


operation("flipud", out=False)(lambda input: _flipped_along(input, 0))
operation("fliplr", out=False)(lambda input: _flipped_along(input, 1))
method("__reversed__")(lambda self: flip(self, 0))


@differentiable
def _rolled(value: Value, shifts: list[int]) -> Value:
    return copy(positions.roll(value, shifts), None, range(len(shifts)))


@_rolled.gradient("value")
def _(gradient: Value, shifts: list[int]) -> Value:
    return _rolled(gradient, [-shift for shift in shifts])


@operation(out=False)
def roll(input: Tensor, shifts: Any, dims: Any = None) -> Tensor:
    amounts, dims = integers_of((shifts,)), () if dims is None else integers_of((dims,))
    if len(amounts) != (len(dims) or 1):
        raise RuntimeError(f"shifts and dimensions must align. shifts: {len(amounts)}, dims: {len(dims)}")
    if not dims:
        return reshape(_rolled(flat(input), list(amounts)), input._form.shape)
    totals = [0] * input.ndim
    for amount, dim in zip(amounts, dims):
        totals[axis_of(dim, input.ndim)] += amount
    return _rolled(input, totals)


@operation(out=False)
def rot90(input: Tensor, k: int = 1, dims: Any = (0, 1)) -> Tensor:
    rank = input.ndim
    if len(dims) != 2 or not all(-rank <= dim < rank for dim in dims):
        raise RuntimeError(f"rot90 expects two dims of a tensor with {rank} dimensions, but got {tuple(dims)}")
    first, second = axes_of(dims, rank)
    turns = index(k) % 4
    if not turns:
        return copy(input, None, range(rank))
    return flip(input, first, second) if turns == 2 else flip(input, second if turns == 1 else first).transpose(*dims)


@function()
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    given = tensors_of(tensors[0] if len(tensors) == 1 and not isinstance(tensors[0], Tensor) else tensors, "meshgrid")
    if indexing not in (None, "ij", "xy"):
        raise RuntimeError(f'torch.meshgrid: indexing must be one of "xy" or "ij", but received: {indexing}')
    if not given or any(each.ndim > 1 or each.dtype is not given[0].dtype for each in given):
        raise RuntimeError("meshgrid expects one or more 0D or 1D tensors, all of the same dtype")
    same_device(*given)
    axes = [1, 0, *range(2, len(given))] if indexing == "xy" and len(given) > 1 else list(range(len(given)))
    shape = [given[axis]._form.size for axis in axes]
    lines = (reshape(each, (each._form.size, *(1,) * (len(axes) - 1 - axis))) for each, axis in zip(given, axes))
    return tuple(expand(line, shape) for line in lines)


@function()
def cartesian_prod(*tensors: Tensor) -> Tensor:
    if any(each.ndim != 1 for each in tensors_of(tensors, "cartesian_prod")):
        raise RuntimeError("cartesian_prod expects 1D vectors")
    return tensors[0] if len(tensors) == 1 else stack(meshgrid(tensors), -1).flatten(0, -2)


@operation()
@unchecked
def kron(input: Tensor, other: Tensor) -> Tensor:
    rank = max(input.ndim, require_tensor(other, "kron", "other").ndim)
    outer, inner, ones = _padded(input._form.shape, rank), _padded(other._form.shape, rank), [1] * rank
    blocks = mul(reshape(input, _interleaved(outer, ones)), reshape(other, _interleaved(ones, inner)))
    return reshape(blocks.contiguous(), tuple(a * b for a, b in zip(outer, inner)))
