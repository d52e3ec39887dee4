"""Norms and products of vectors and matrices."""

import math
from functools import reduce
from typing import Any

from frit._ops.autograd.unchecked import unchecked
from frit.torch._arguments import axes_of, require_tensor
from frit.torch._functions import statistics
from frit.torch._inplace import put_out
from frit.torch._tensor import Tensor
from frit.torch.linalg._common import public, require_matrices
from frit.torch.linalg._spectral import svdvals
from frit.torch.linalg._systems import inv_ex


def _given(result: Tensor, out: Tensor | None) -> Tensor:
    return result if out is None else put_out(out, result)


def vector_norm(
    x: Tensor, ord: Any = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None, out: Any = None
) -> Tensor:
    return _given(statistics.vector_norm(x, ord, dim, keepdim, dtype), out)


def matrix_norm(
    input: Tensor,
    ord: Any = "fro",
    dim: Any = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: Any = None,
    out: Any = None,
) -> Tensor:
    if require_tensor(input, "matrix_norm").ndim < 2 or len(dim) != 2:
        raise RuntimeError("linalg.matrix_norm needs a tensor of at least 2 dimensions, and two of them as dim")
    axes = axes_of(dim, input.ndim)
    if ord == "fro":
        return vector_norm(input, 2, axes, keepdim, dtype=dtype, out=out)
    if ord in ("nuc", 2, -2):
        values = svdvals(input.to(dtype or input.dtype).movedim(axes, (-2, -1)))
        found = values.sum(-1) if ord == "nuc" else values.amax(-1) if ord > 0 else values.amin(-1)
        return _given(found[..., None, None].movedim((-2, -1), axes) if keepdim else found, out)
    if ord not in (1, -1, math.inf, -math.inf):
        raise RuntimeError(f"linalg.matrix_norm: Order {ord!r} not supported.")
    sums = vector_norm(input, 1, axes[abs(ord) != 1], True, dtype=dtype)
    return _given(sums.amax(axes, keepdim) if ord > 0 else sums.amin(axes, keepdim), out)


def norm(
    input: Tensor, ord: Any = None, dim: Any = None, keepdim: bool = False, *, dtype: Any = None, out: Any = None
) -> Tensor:
    axes = axes_of(dim, require_tensor(input, "norm").ndim)
    if (ord is not None or isinstance(dim, list | tuple)) and len(axes) not in (1, 2):
        raise RuntimeError(f"linalg.norm works over 1 or 2 dimensions; got {len(axes)}")
    if ord is None or (len(axes) == 1 and not isinstance(ord, str)):
        return vector_norm(input, 2 if ord is None else ord, dim, keepdim, dtype=dtype, out=out)
    return matrix_norm(input, ord, axes, keepdim, dtype=dtype, out=out)


def matmul(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    return _given(input.matmul(other), out)


@unchecked
def multi_dot(tensors: Any, *, out: Any = None) -> Tensor:
    """From left to right."""
    if (
        len(tensors) < 2
        or any(each.ndim != 2 for each in tensors[1:-1])
        or {tensors[0].ndim, tensors[-1].ndim} - {1, 2}
    ):
        raise RuntimeError("multi_dot expects at least 2 matrices, of which the first and the last may be vectors")
    return _given(reduce(matmul, tensors), out)


def vecdot(x: Tensor, y: Tensor, *, dim: int = -1, out: Any = None) -> Tensor:
    if x.dtype is not y.dtype or x._form.dtype.kind not in "fc":
        raise RuntimeError(
            f"vecdot expects floating point or complex tensors of one dtype, got {x.dtype} and {y.dtype}"
        )
    return _given((x.conj() * y).sum(dim), out)


def cross(input: Tensor, other: Tensor, *, dim: int = -1, out: Any = None) -> Tensor:
    return _given(input.cross(other, dim), out)


def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    return A.diagonal(offset, dim1, dim2)


@public
def cond(input: Any, p: Any = None) -> Any:
    if p in (None, 2, -2):
        values = svdvals(input)
        return values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    inverse, info = inv_ex(require_matrices("cond", input, True))
    inverse = inverse.masked_fill(info[..., None, None] != 0, 0)
    return matrix_norm(input, p).mul(matrix_norm(inverse, p)).masked_fill(info != 0, math.inf)
