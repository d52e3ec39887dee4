"""Functions that make indices, and convert between flat ones and coordinates."""

from math import prod
from operator import index
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._ops import elementwise as ops
from frit._ops.access.along import take_slices
from frit._ops.access.indexing import unravel
from frit._ops.operand import as_class, operand
from frit._ops.ordering.sorting import search
from frit._runtime.choosing import default_device
from frit.numpy._arguments import bounded, integers, order_letter, shape_of
from frit.numpy._door import Door
from frit.numpy._functions.creation import ones
from frit.numpy._functions.ranges import counting, spread_along
from frit.numpy._left_to_numpy import when_small
from frit.numpy._registry import Function, native

_INDEX = dtypes.int64


def _is_fortran(order: Any) -> bool:
    if order_letter(order, "C") not in "CF":
        raise ValueError("only 'C' or 'F' order is permitted")
    return order_letter(order, "C") == "F"


def _indices(door: Door, given: Any) -> Any:
    given = door.convert(given)
    if given._form.dtype.kind not in "biu":
        raise TypeError("only int indices permitted")
    return given


def in_range(indices: Any, extent: int, mode: Any, complaint: Any, least: int = 0) -> Any:
    """The indices as int64, after what one of NumPy's three modes does with those that are out of range."""
    if mode in ("wrap", 1):
        return ops.compute_in(_INDEX, "remainder", indices, extent)
    if mode in ("clip", 0):
        return ops.compute_in(_INDEX, "minimum", ops.compute_in(_INDEX, "maximum", indices, 0), extent - 1)
    if mode not in ("raise", 2, None):
        raise ValueError(f"clipmode must be one of 'clip', 'raise', or 'wrap' (got {mode!r})")
    return bounded(indices, least, extent - 1, complaint)


def _beyond_size(position: int, greatest: int, detail: int) -> ValueError:
    return ValueError(f"index {position} is out of bounds for array with size {greatest + 1}")


def _bad_coordinate(position: int, greatest: int, detail: int) -> ValueError:
    return ValueError("invalid entry in coordinates array")


@native(left_to_numpy=when_small)
def unravel_index(door: Door, indices: Any, shape: Any, order: Any = "C") -> Any:
    indices, shape, way = _indices(door, indices), shape_of(shape), -1 if _is_fortran(order) else 1
    if not shape and indices.ndim:
        raise ValueError("multiple indices are not supported for 0d arrays")
    positions = ops.copy(bounded(indices, 0, prod(shape) - 1, _beyond_size), order=range(indices.ndim))
    return tuple(map(door.result, unravel(positions, shape[::way])[::way])) if shape else ()


@native(left_to_numpy=when_small)
def ravel_multi_index(door: Door, multi_index: Any, dims: Any, mode: Any = "raise", order: Any = "C") -> Any:
    shape, way = integers(dims), -1 if _is_fortran(order) else 1
    modes = mode if isinstance(mode, list | tuple) else [mode] * len(shape)
    if not len(multi_index) == len(modes) == len(shape):
        raise ValueError(f"expected {len(shape)} coordinates and modes, got {len(multi_index)} and {len(modes)}")
    lines = [_indices(door, line) for line in multi_index]
    if prod(shape) > _INDEX.limits[1] or (0 in shape and all(line.size for line in lines)):
        raise ValueError(f"invalid dims: cannot index an array of shape {shape}")
    total = operand(door.convert(0))
    for line, extent, each in list(zip(lines, shape, modes))[::way]:
        total = total * extent + in_range(line, extent, each, _bad_coordinate)
    return door.result(as_class(door.cls, total))


@native(left_to_numpy=when_small)
def ix_(door: Door, *args: Any) -> Any:
    found = []
    for axis, given in enumerate(args):
        line = door.convert(given)
        if not line.size and not hasattr(given, "dtype"):
            line = ops.cast(line, _INDEX)
        if line.ndim != 1:
            raise ValueError("Cross index must be 1 dimensional")
        found.append(spread_along(line.nonzero()[0] if line.dtype == bool else line, axis, len(args)))
    return tuple(found)


@native(always=True, left_to_numpy=when_small)
def diag_indices(door: Door, n: Any, ndim: int = 2) -> Any:
    return (counting(door, max(index(n), 0)),) * ndim


@native(left_to_numpy=when_small)
def diag_indices_from(door: Door, arr: Any) -> Any:
    if arr.ndim < 2 or len(set(arr.shape)) > 1:
        raise ValueError(f"expected at least 2 dimensions, all of equal length, got shape {arr.shape}")
    return diag_indices(door, arr.shape[0], arr.ndim)


def _triangle_indices(real: Function, is_upper: bool) -> Function:
    def triangle(door: Door, n: Any, k: Any = 0, m: Any = None) -> Any:
        """The host works out where each row's run ends, and the device finds each element's row among those."""
        n, k, m = (each.item() if type(each) is door.cls else each for each in (n, k, m))
        if default_device().is_host or isinstance(k, float):
            return tuple(map(door.adopt, real(n, k, m)))
        rows, columns = max(index(n), 0), max(index(n if m is None else m), 0)
        edges = numpy.clip(numpy.arange(rows) + index(k) + (not is_upper), 0, columns)
        ends = numpy.cumsum(columns - edges if is_upper else edges)
        positions = operand(counting(door, int(ends[-1]) if rows else 0))
        if not positions.shape[0]:
            return counting(door, 0), counting(door, 0)
        row = search(door.adopt(ends), positions, right=True)
        shifts = door.adopt((columns if is_upper else edges) - ends)
        return as_class(door.cls, row), as_class(door.cls, positions + take_slices(shifts, 0, row))

    return triangle


def _of_matrix(triangle: Function) -> Function:
    def of_matrix(door: Door, arr: Any, k: Any = 0) -> Any:
        if arr.ndim != 2:
            raise ValueError("input array must be 2-d")
        return triangle(door, arr.shape[0], k, arr.shape[1])

    return of_matrix


for _name in ("tril_indices", "triu_indices"):
    _triangle = native(_name, always=True)(_triangle_indices(getattr(numpy, _name), _name == "triu_indices"))
    native(f"{_name}_from")(_of_matrix(_triangle))


@native(always=True)
def mask_indices(door: Door, n: Any, mask_func: Any, k: Any = 0) -> Any:
    return door.convert(mask_func(ones(door, (n, n), int), k)).nonzero()
