"""The array API standard's spellings of products, under `linalg`."""

from typing import Any

import numpy

from frit._ops.layouts import rearranged
from frit.numpy._door import Door
from frit.numpy._functions import products
from frit.numpy._functions.contractions import cross, vecdot
from frit.numpy._registry import native


@native("linalg.matmul")
def _matmul(door: Door, x1: Any, x2: Any, /) -> Any:
    return products.matmul(door, x1, x2)


@native("linalg.tensordot")
def _tensordot(door: Door, x1: Any, x2: Any, /, *, axes: Any = 2) -> Any:
    return products.tensordot(door, x1, x2, axes)


@native("linalg.vecdot")
def _vecdot(door: Door, x1: Any, x2: Any, /, *, axis: int = -1) -> Any:
    return vecdot(door, x1, x2, axis=axis)


@native("linalg.outer")
def _outer(door: Door, x1: Any, x2: Any, /) -> Any:
    a, b = door.array(x1), door.array(x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"Input arrays must be one-dimensional, but they have {a.ndim} and {b.ndim} dimensions.")
    return products.outer(door, a, b)


@native("linalg.cross")
def _cross(door: Door, x1: Any, x2: Any, /, *, axis: int = -1) -> Any:
    a, b = door.array(x1), door.array(x2)
    if a.shape[axis] != 3 or b.shape[axis] != 3:
        raise ValueError(f"expected vectors of length 3, got {a.shape[axis]} and {b.shape[axis]}")
    return cross(door, a, b, axis=axis)


@native("linalg.trace")
def _trace(door: Door, x: Any, /, *, offset: int = 0, dtype: Any = None) -> Any:
    return products.trace(door, x, offset, -2, -1, dtype)


@native("linalg.diagonal")
def _diagonal(door: Door, x: Any, /, *, offset: int = 0) -> Any:
    return rearranged(door.array(x), numpy.diagonal, offset, -2, -1)


@native("linalg.matrix_transpose")
def _matrix_transpose(door: Door, x: Any, /) -> Any:
    return rearranged(door.array(x), numpy.matrix_transpose)
