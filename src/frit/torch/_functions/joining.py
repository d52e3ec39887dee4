"""Joins tensors along an axis."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from frit._ops import joining
from frit._ops.elementwise import assign, copy, full
from frit._primitives.form import Form, form_of
from frit.torch._arguments import axis_of, same_device
from frit.torch._device import open_device
from frit.torch._dtype import defaults
from frit.torch._functions.reshaping import atleast_1d, atleast_2d, atleast_3d, tensors_of, unsqueeze
from frit.torch._promotion import promote
from frit.torch._registry import function
from frit.torch._tensor import Tensor


def _some(given: Any, name: str) -> list[Tensor]:
    tensors = tensors_of(given, name)
    if not tensors:
        raise (ValueError if name == "cat" else RuntimeError)(f"torch.{name}(): expected a non-empty list of Tensors")
    return tensors


def _has_channels_last(form: Form) -> bool:
    if len(form.shape) not in (4, 5) or not form.size or not form.strides[1]:
        return False
    least = 0
    for axis in (1, *range(len(form.shape) - 1, 1, -1), 0):
        if form.strides[axis] < least or (axis == 0 and least == form.strides[1]):
            return False
        least = form.strides[axis] * form.shape[axis]
    return True


@function("cat", "concat", "concatenate", out=True)
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    tensors = _some(tensors, "cat")
    forms = dict.fromkeys(each._form for each in tensors)
    element = reduce(promote, [form.dtype for form in forms])
    same_device(*tensors)
    if not all(form.shape for form in forms):
        raise RuntimeError("zero-dimensional tensor cannot be concatenated")
    first = next((form.shape for form in forms if form.shape != (0,)), (0,))  # An empty vector fits beside anything.
    rank = len(first)
    axis = 0 if first == (0,) else axis_of(dim, rank)
    for shape in (form.shape for form in forms if form.shape != (0,)):
        if len(shape) != rank or shape[:axis] != first[:axis] or shape[axis + 1 :] != first[axis + 1 :]:
            raise RuntimeError(
                f"Sizes of tensors must match except in dimension {axis}, but got {list(first)} and {list(shape)}"
            )
    order = (0, *range(2, rank), 1) if all(map(_has_channels_last, forms)) else range(rank)
    if len(tensors) == 1:
        return copy(tensors[0], element, order)
    nothing = (*first[:axis], 0, *first[axis + 1 :])
    pieces = [each.reshape(nothing) if each._form.shape == (0,) else each for each in tensors]
    return joining.concatenate(pieces, axis, element, order)


@function(out=True)
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    shapes = dict.fromkeys(each._form.shape for each in _some(tensors, "stack"))
    if len(shapes) > 1:
        listed = " and ".join(str(list(shape)) for shape in shapes)
        raise RuntimeError(f"stack expects each tensor to be equal size, but got {listed}")
    return cat([unsqueeze(each, dim) for each in tensors], dim)


@function(out=True)
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    pieces = atleast_1d(_some(tensors, "hstack"))
    return cat(pieces, int(pieces[0].ndim > 1))


@function("vstack", "row_stack", out=True)
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat(atleast_2d(_some(tensors, "vstack")))


@function(out=True)
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat(atleast_3d(_some(tensors, "dstack")), 2)


@function(out=True)
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    pieces = _some(tensors, "column_stack")
    return cat([each if each.ndim > 1 else each.reshape(each._form.size, 1) for each in pieces], 1)


@function()
def block_diag(*tensors: Tensor) -> Tensor:
    blocks = atleast_2d(tensors)
    if not blocks:
        return full(Tensor, form_of(open_device(None), defaults.floating, (1, 0)), 0)
    if any(block.ndim > 2 for block in blocks):
        raise RuntimeError("torch.block_diag: Input tensors must have 2 or fewer dimensions")
    shape = tuple(map(sum, zip(*(block._form.shape for block in blocks))))
    element = reduce(promote, [block._form.dtype for block in blocks])
    result, row, column = full(Tensor, form_of(same_device(*blocks), element, shape), 0), 0, 0
    for block in blocks:
        rows, columns = block._form.shape
        assign(result.narrow(0, row, rows).narrow(1, column, columns), block)
        row, column = row + rows, column + columns
    return result
