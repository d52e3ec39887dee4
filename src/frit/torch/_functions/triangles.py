"""The diagonals and triangles of matrices."""

from functools import lru_cache
from operator import index
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.exchange import from_host
from frit._ops.access.along import coordinates
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import RULES_KEPT, assign, cast, full, where
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._ops.reduce import reduce
from frit._ops.views import restrided
from frit._primitives.form import Form
from frit.torch._arguments import axis_of
from frit.torch._device import open_device
from frit.torch._dtype import element_of
from frit.torch._functions.reshaping import flat
from frit.torch._layout import require_strided
from frit.torch._registry import function, method, operation
from frit.torch._tensor import Tensor


def _two_axes(dim1: int, dim2: int, rank: int) -> tuple[int, int]:
    axes = axis_of(dim1, rank), axis_of(dim2, rank)
    if axes[0] == axes[1]:
        raise RuntimeError(f"diagonal dimensions cannot be identical {dim1}, {dim2}")
    return axes


@lru_cache(RULES_KEPT)
def _diagonal(form: Form, offset: int, dim1: int, dim2: int) -> tuple[Form, int]:
    down, across = _two_axes(dim1, dim2, len(form.shape))
    row, column = max(-offset, 0), max(offset, 0)
    length = max(min(form.shape[down] - row, form.shape[across] - column), 0)
    rest = form.permuted([axis for axis in range(len(form.shape)) if axis not in (down, across)])
    found = form.viewed((*rest.shape, length), (*rest.strides, form.strides[down] + form.strides[across]))
    return found, row * form.strides[down] + column * form.strides[across]


@operation(out=False)
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    return restrided(input, _diagonal, index(offset), index(dim1), index(dim2))


@operation(out=False)
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    if not input.ndim:
        raise IndexError("diag_embed() expects a tensor with at least one dimension")
    *shape, length = input._form.shape
    for axis in sorted(_two_axes(dim1, dim2, input.ndim + 1)):
        shape.insert(axis, length + abs(index(offset)))
    result = full(Tensor, input._form.viewed(tuple(shape)), 0)
    assign(diagonal(result, offset, dim1, dim2), input)
    return result


@operation()
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    if input.ndim not in (1, 2):
        raise RuntimeError(f"diag(): Supports 1D or 2D tensors. Got {input.ndim}D")
    return diag_embed(input, diagonal) if input.ndim == 1 else input.diagonal(diagonal).clone()


@operation(out=False)
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    return diag_embed(flat(input), offset)


@operation(out=False)
def trace(input: Tensor) -> Tensor:
    if input.ndim != 2:
        raise RuntimeError(f"trace: expected a matrix, but got tensor with dim {input.ndim}")
    element = input._form.dtype
    return reduce("add", diagonal(input), [0], element if element.kind in "fc" else dtypes.int64)


@differentiable
@fused
def _triangle(matrices: Operand, diagonal: int, is_lower: bool) -> Operand:
    shape, device = matrices.shape[-2:], matrices.device
    above = coordinates(shape, 1, device) - coordinates(shape, 0, device)
    return where(above <= diagonal if is_lower else above >= diagonal, matrices, 0, matrices.dtype)


@_triangle.gradient("matrices")
def _(gradient: Operand, diagonal: int, is_lower: bool) -> Operand:
    return _triangle(gradient, diagonal, is_lower)


def _checked_triangle(input: Tensor, diagonal: int, is_lower: bool) -> Tensor:
    if input.ndim < 2:
        raise RuntimeError(f"{'tril' if is_lower else 'triu'}: input tensor must have at least 2 dimensions")
    return _triangle(input, index(diagonal), is_lower).contiguous()


@operation(inplace=True)
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    return _checked_triangle(input, diagonal, True)


@operation(inplace=True)
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    return _checked_triangle(input, diagonal, False)


def _define_indices(name: str) -> None:
    def indices(
        row: int, col: int, offset: int = 0, *, dtype: Any = None, device: Any = None, layout: Any = None
    ) -> Tensor:
        require_strided(layout)
        if index(row) < 0 or index(col) < 0:
            raise RuntimeError(f"row and col must be non-negative, got {row} and {col}")
        found = numpy.stack(getattr(numpy, name)(index(row), index(offset), index(col)))
        return cast(from_host(Tensor, found, open_device(device)), element_of(dtype, dtypes.int64))

    function(name)(indices)


_define_indices("tril_indices")
_define_indices("triu_indices")


@method()
def fill_diagonal_(self: Tensor, fill_value: Any, wrap: bool = False) -> Tensor:
    shape = self._form.shape
    if len(shape) < 2 or (len(shape) > 2 and len(set(shape)) > 1):
        raise RuntimeError(f"fill_diagonal_ expects a matrix, or more dimensions of equal length; got {list(shape)}")
    for start in range(0, shape[0] if wrap else 1, shape[1] + 1):
        line = self[start:]
        while line.ndim > 1:
            line = diagonal(line)
        line.fill_(fill_value)
    return self
