"""Products that NumPy builds from simpler ones: `kron`, `cross`, `vecdot`, `multi_dot` and their kin."""

from functools import cache
from typing import Any

import numpy

from frit._ops.access.positions import roll
from frit._ops.access.slicing import sliced
from frit._ops.elementwise import broadcast_shapes, cast, compute_in, copy
from frit._ops.layouts import rearranged
from frit._ops.nn.padding import padded
from frit._ops.reduce import reduce
from frit._ops.views import reshape
from frit.numpy._door import Door, promoted
from frit.numpy._elementwise import lazy
from frit.numpy._functions import products
from frit.numpy._functions.shapes import owning
from frit.numpy._left_to_numpy import when_small
from frit.numpy._registry import native


@native(left_to_numpy=when_small)
def kron(door: Door, a: Any, b: Any) -> Any:
    a, b = door.array(a), door.array(b)
    if not a.ndim or not b.ndim:
        return door.result(lazy(door).multiply(a, b))
    rank = max(a.ndim, b.ndim)
    a, b = (sliced(each, [None] * (rank - each.ndim)) for each in (a, b))
    terms = lazy(door).multiply(sliced(a, [slice(None), None] * rank), sliced(b, [None, slice(None)] * rank))
    return owning(reshape(terms, tuple(m * n for m, n in zip(a.shape, b.shape))))


def _to_last(a: Any, axis: Any) -> Any:
    return rearranged(a, numpy.moveaxis, axis, -1)


@native(left_to_numpy=when_small)
def cross(door: Door, a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: Any = None) -> Any:
    a, b, xp = door.array(a), door.array(b), lazy(door)
    if not a.ndim or not b.ndim:
        raise ValueError("At least one array has zero dimension")
    axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    a, b, dtype = _to_last(a, axisa), _to_last(b, axisb), promoted(a, b)
    if not {a.shape[-1], b.shape[-1]} <= {2, 3}:
        raise ValueError("incompatible dimensions for cross product (dimension must be 2 or 3)")
    broadcast_shapes([a.shape[:-1], b.shape[:-1]])
    a, b = cast(a, dtype), cast(b, dtype)
    if a.shape[-1] == b.shape[-1] == 2:
        return xp.subtract(xp.multiply(a[..., 0], b[..., 1]), xp.multiply(a[..., 1], b[..., 0]))

    def turned(vectors: Any, places: int) -> Any:
        if vectors.shape[-1] == 2:
            vectors = padded(vectors, (*[(0, 0)] * (vectors.ndim - 1), (0, 1)), 0, False)
        return roll(vectors, [*[0] * (vectors.ndim - 1), -places])

    found = xp.subtract(xp.multiply(turned(a, 1), turned(b, 2)), xp.multiply(turned(a, 2), turned(b, 1)))
    return rearranged(copy(found, order=range(found.ndim)), numpy.moveaxis, -1, axisc)


@native(left_to_numpy=when_small)
def vecdot(
    door: Door,
    x1: Any,
    x2: Any,
    /,
    out: Any = None,
    *,
    axis: Any = -1,
    keepdims: bool = False,
    dtype: Any = None,
    casting: Any = "same_kind",
) -> Any:
    a, b = door.array(x1), door.array(x2)
    if not a.ndim or not b.ndim:
        raise ValueError("vecdot: Input operand does not have enough dimensions (has 0, requires at least 1)")
    dtype = products.product_dtype(door, numpy.vecdot, a, b, out, dtype, casting)
    a, b = cast(_to_last(a, axis), dtype), cast(_to_last(b, axis), dtype)
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"vecdot: expected vectors of one length, got {a.shape[-1]} and {b.shape[-1]}")
    terms = compute_in(dtype.working, "multiply", a.conj() if dtype.kind == "c" else a, b)
    total = cast(reduce("add", terms, [terms.ndim - 1], dtype.working, keepdims), dtype)
    return door.result(rearranged(total, numpy.moveaxis, -1, axis) if keepdims else total, out)


def _require_matrix_and_vector(name: str, matrix: Any, vector: Any) -> None:
    if matrix.ndim < 2 or not vector.ndim:
        raise ValueError(f"{name}: expected a matrix and a vector, got the shapes {matrix.shape} and {vector.shape}")


@native(left_to_numpy=when_small)
def matvec(door: Door, x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> Any:
    a, b = door.array(x1), door.array(x2)
    _require_matrix_and_vector("matvec", a, b)
    product = products.matmul(door, a, sliced(b, [..., None]), dtype=dtype)
    return door.result(owning(sliced(product, [..., 0])), out, "same_kind")


@native(left_to_numpy=when_small)
def vecmat(door: Door, x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> Any:
    a, b = door.array(x1), door.array(x2)
    _require_matrix_and_vector("vecmat", b, a)
    product = products.matmul(door, sliced(a.conj(), [..., None, slice(None)]), b, dtype=dtype)
    return door.result(owning(sliced(product, [..., 0, slice(None)])), out, "same_kind")


@native("linalg.multi_dot", left_to_numpy=when_small)
def multi_dot(door: Door, arrays: Any, *, out: Any = None) -> Any:
    """The products are taken in the order that needs the fewest multiplications."""
    factors = list(map(door.array, arrays))
    if len(factors) < 2:
        raise ValueError("Expecting at least two arrays.")
    if len(factors) == 2:
        return products.dot(door, factors[0], factors[1], out)
    if {each.ndim for each in factors[1:-1]} != {2} or not {factors[0].ndim, factors[-1].ndim} <= {1, 2}:
        raise numpy.linalg.LinAlgError("expected matrices, of which the first and the last may be vectors")
    sides = [(1, *factors[0].shape)[-2], *(each.shape[0] for each in factors[1:]), (*factors[-1].shape, 1)[1]]

    @cache
    def best(first: int, end: int) -> tuple[int, int]:
        """The least work for those factors, and where to part them."""
        work = (
            (best(first, at)[0] + best(at, end)[0] + sides[first] * sides[at] * sides[end], at)
            for at in range(first + 1, end)
        )
        return min(work, default=(0, first))

    def product(first: int, end: int, out: Any = None) -> Any:
        at = best(first, end)[1]
        return factors[first] if at == first else products.dot(door, product(first, at), product(at, end), out)

    try:
        return product(0, len(factors), out)
    finally:
        factors.clear()  # The two functions refer to themselves, and would keep the arrays until a collection.
