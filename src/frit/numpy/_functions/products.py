"""Products of vectors, matrices and tensors."""

from collections.abc import Sequence
from math import prod
from operator import index
from typing import Any

import numpy

from frit._dtypes import DType
from frit._graph.exchange import peek
from frit._ops import matmul as matrices
from frit._ops.access.slicing import sliced
from frit._ops.elements import is_handy
from frit._ops.elementwise import cast, compute_in
from frit._ops.layouts import rearranged
from frit._ops.reduce import reduce
from frit._ops.views import permute, reshape
from frit._runtime.device import lock
from frit.numpy._arguments import axis_of, flat, integers
from frit.numpy._door import Door, numpy_dtype, promoted
from frit.numpy._elementwise import elementwise, lazy, loop_of
from frit.numpy._functions.reductions import reduced
from frit.numpy._functions.shapes import owning
from frit.numpy._registry import native


def _of_vectors(door: Door, a: Any, b: Any, dtype: DType) -> Any:
    """BLAS gives NumPy's very bits on the CPU. A GPU's library is slow at this shape, and would not fuse."""
    if not a._form.device.is_host:
        return cast(reduce("add", compute_in(dtype.working, "multiply", a, b), [0], dtype.working), dtype)
    if door.is_numpy and is_handy(a) and is_handy(b):
        with lock:
            return peek(a) @ peek(b)
    return owning(reshape(matrices.matmul(sliced(a, [None]), sliced(b, [..., None]), dtype), ()))


def product_dtype(door: Door, ufunc: Any, a: Any, b: Any, out: Any, dtype: Any, casting: Any) -> DType:
    own = a._form.dtype
    if out is None and dtype is None and casting == "same_kind" and own is b._form.dtype and not own.is_half:
        return own
    options = {} if dtype is None else {"signature": (None, None, numpy_dtype(dtype))}
    return loop_of(ufunc, (a, b), () if out is None else [door.target(out)], casting=casting, **options)[-1]


@native()
def matmul(door: Door, a: Any, b: Any, /, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind") -> Any:
    a, b = door.array(a), door.array(b)
    left, right = a._form.shape, b._form.shape
    if not left or not right:
        raise ValueError("matmul: Input operand does not have enough dimensions (has 0, requires at least 1)")
    inner = right[-2:][0]
    if left[-1] != inner:
        raise ValueError(
            "matmul: Input operand 1 has a mismatch in its core dimension 0, with gufunc signature "
            f"(n?,k),(k,m?)->(n?,m?) (size {inner} is different from {left[-1]})"
        )
    dtype = product_dtype(door, numpy.matmul, a, b, out, dtype, casting)
    if a._form.dtype is not dtype or b._form.dtype is not dtype:
        a, b = cast(a, dtype), cast(b, dtype)
    if not left[1:] and not right[1:]:
        return door.result(_of_vectors(door, a, b, dtype), out)
    result = matrices.matmul(a if left[1:] else sliced(a, [None]), b if right[1:] else sliced(b, [..., None]), dtype)
    if not left[1:] or not right[1:]:
        result = owning(sliced(result, [..., slice(None) if left[1:] else 0, slice(None) if right[1:] else 0]))
    return door.result(result, out)


def _contracted(a: Any, b: Any, left: Sequence[int], right: Sequence[int], dtype: DType) -> Any:
    """Sums the products over pairs of axes, as one product of matrices."""
    summed = [a.shape[axis] for axis in left]
    if summed != [b.shape[axis] for axis in right]:
        raise ValueError(f"shapes {a.shape} and {b.shape} not aligned on axes {tuple(left)} and {tuple(right)}")
    a = permute(a, [*(axis for axis in range(a.ndim) if axis not in left), *left])
    b = permute(b, [*right, *(axis for axis in range(b.ndim) if axis not in right)])
    rows, columns = a.shape[: a.ndim - len(left)], b.shape[len(right) :]
    product = matrices.matmul(reshape(a, (prod(rows), prod(summed))), reshape(b, (prod(summed), prod(columns))), dtype)
    return owning(reshape(product, rows + columns))


@native(method=True)
def dot(door: Door, a: Any, b: Any, out: Any = None) -> Any:
    a, b = door.array(a), door.array(b)
    dtype = promoted(a, b)
    if out is not None and (door.target(out)._form.dtype is not dtype or not out._form.contiguous):
        raise ValueError("output array is not acceptable (must have the right datatype and be a C-Array)")
    if not a.ndim or not b.ndim:
        return door.result(lazy(door).multiply(a, b), out)
    if a.ndim == 1 and a.shape == b.shape:
        return door.result(_of_vectors(door, a, b, dtype), out)
    return door.result(_contracted(a, b, [a.ndim - 1], [max(b.ndim - 2, 0)], dtype), out)


@native()
def vdot(door: Door, a: Any, b: Any, /) -> Any:
    return dot(door, flat(door.array(a)).conj(), flat(door.array(b)))


@native()
def inner(door: Door, a: Any, b: Any, /) -> Any:
    a, b = door.array(a), door.array(b)
    if not a.ndim or b.ndim < 2:
        return dot(door, a, b)
    return door.result(_contracted(a, b, [a.ndim - 1], [b.ndim - 1], promoted(a, b)))


@native()
def outer(door: Door, a: Any, b: Any, out: Any = None) -> Any:
    return elementwise(door, "multiply").call(door, flat(door.array(a))[:, None], flat(door.array(b)), out=out)


@native()
def tensordot(door: Door, a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = door.array(a), door.array(b)
    of_a, of_b = map(integers, axes) if numpy.iterable(axes) else (range(-index(axes), 0), range(axes))
    left, right = [axis_of(axis, a) for axis in of_a], [axis_of(axis, b) for axis in of_b]
    if len(set(left)) < len(left) or len(set(right)) < len(right):
        raise ValueError("duplicate axes are not allowed in tensordot")
    return _contracted(a, b, left, right, promoted(a, b))


@native(method=True)
def trace(
    door: Door, a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
) -> Any:
    diagonal = rearranged(door.array(a), numpy.diagonal, offset, axis1, axis2)
    return door.result(reduced(door, "add", diagonal, -1, dtype, out), out)
