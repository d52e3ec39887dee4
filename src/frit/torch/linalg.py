"""Norms and products of vectors and matrices. frit has none of the factorisations."""

import functools as _functools
import math as _math
import typing as _typing

from frit.torch import _arguments, _inplace
from frit.torch._functions import statistics as _statistics
from frit.torch._tensor import Tensor as _Tensor

_Any = _typing.Any


def _given(result: _Tensor, out: _Tensor | None) -> _Tensor:
    return result if out is None else _inplace.put_out(out, result)


def vector_norm(
    x: _Tensor, ord: _Any = 2, dim: _Any = None, keepdim: bool = False, *, dtype: _Any = None, out: _Any = None
) -> _Tensor:
    return _given(_statistics.vector_norm(x, ord, dim, keepdim, dtype), out)


def matrix_norm(
    input: _Tensor,
    ord: _Any = "fro",
    dim: _Any = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: _Any = None,
    out: _Any = None,
) -> _Tensor:
    if _arguments.require_tensor(input, "matrix_norm").ndim < 2 or len(dim) != 2:
        raise RuntimeError("linalg.matrix_norm needs a tensor of at least 2 dimensions, and two of them as dim")
    axes = _arguments.axes_of(dim, input.ndim)
    if ord == "fro":
        return vector_norm(input, 2, axes, keepdim, dtype=dtype, out=out)
    if ord in ("nuc", 2, -2):
        raise NotImplementedError(f"the matrix norm of order {ord!r} needs singular values, which frit lacks")
    if ord not in (1, -1, _math.inf, -_math.inf):
        raise RuntimeError(f"linalg.matrix_norm: Order {ord!r} not supported.")
    sums = vector_norm(input, 1, axes[abs(ord) != 1], True, dtype=dtype)
    return _given(sums.amax(axes, keepdim) if ord > 0 else sums.amin(axes, keepdim), out)


def norm(
    input: _Tensor, ord: _Any = None, dim: _Any = None, keepdim: bool = False, *, dtype: _Any = None, out: _Any = None
) -> _Tensor:
    axes = _arguments.axes_of(dim, _arguments.require_tensor(input, "norm").ndim)
    if (ord is not None or isinstance(dim, list | tuple)) and len(axes) not in (1, 2):
        raise RuntimeError(f"linalg.norm works over 1 or 2 dimensions; got {len(axes)}")
    if ord is None or (len(axes) == 1 and not isinstance(ord, str)):
        return vector_norm(input, 2 if ord is None else ord, dim, keepdim, dtype=dtype, out=out)
    return matrix_norm(input, ord, axes, keepdim, dtype=dtype, out=out)


def matmul(input: _Tensor, other: _Tensor, *, out: _Any = None) -> _Tensor:
    return _given(input.matmul(other), out)


def multi_dot(tensors: _Any, *, out: _Any = None) -> _Tensor:
    """From left to right."""
    if (
        len(tensors) < 2
        or any(each.ndim != 2 for each in tensors[1:-1])
        or {tensors[0].ndim, tensors[-1].ndim} - {1, 2}
    ):
        raise RuntimeError("multi_dot expects at least 2 matrices, of which the first and the last may be vectors")
    return _given(_functools.reduce(matmul, tensors), out)


def vecdot(x: _Tensor, y: _Tensor, *, dim: int = -1, out: _Any = None) -> _Tensor:
    if x.dtype is not y.dtype or x._form.dtype.kind not in "fc":
        raise RuntimeError(
            f"vecdot expects floating point or complex tensors of one dtype, got {x.dtype} and {y.dtype}"
        )
    return _given((x.conj() * y).sum(dim), out)


def cross(input: _Tensor, other: _Tensor, *, dim: int = -1, out: _Any = None) -> _Tensor:
    return _given(input.cross(other, dim), out)


def diagonal(A: _Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> _Tensor:
    return A.diagonal(offset, dim1, dim2)


def __getattr__(name: str) -> _Any:
    raise AttributeError(f"module 'torch.linalg' has no attribute {name!r} in frit")
