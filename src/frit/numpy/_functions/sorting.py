"""Sorting and partitioning. Every sort on a device is stable, and a partition there is a sort."""

from collections.abc import Sequence
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.write import require_writable
from frit._ops import elementwise as ops
from frit._ops.ordering import sorting
from frit._ops.views import permute
from frit.numpy._arguments import along_axis, axis_of, flat
from frit.numpy._door import Door
from frit.numpy._left_to_numpy import at_any_size, unless
from frit.numpy._registry import native


def _as_rows(a: Any, axis: int) -> Any:
    return a if axis == a.ndim - 1 else permute(a, [*range(axis), *range(axis + 1, a.ndim), axis])


def _put_back(rows: Any, axis: int, order: Sequence[int]) -> Any:
    last = rows.ndim - 1
    return ops.copy(rows if axis == last else permute(rows, [*range(axis), last, *range(axis, last)]), None, order)


def _reversed(a: Any) -> Any:
    """Numbers in the opposite order, from which the same step leads back. NaN still comes last."""
    return ops.compute_in(a._form.dtype, "negative" if a._form.dtype.kind in "fc" else "invert", a)


def _check_options(**options: Any) -> None:
    if any(option is not None for option in options.values()):
        numpy.empty(0).sort(**options)


def _descends(door: Door, *args: Any, **kwargs: Any) -> bool:
    return "descending" in kwargs


@native(left_to_numpy=unless(_descends))
def sort(
    door: Door,
    a: Any,
    axis: Any = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: Any = None,
) -> Any:
    _check_options(kind=kind, order=order, stable=stable)
    a = flat(door.convert(a)) if axis is None else door.convert(a)
    axis = 0 if axis is None else axis_of(axis, a)
    rows = _as_rows(a, axis)
    is_stable = (stable or kind in ("stable", "mergesort")) and a._form.dtype.kind in "fc"  # Zeros have signs.
    rows = _reversed(sorting.sort(_reversed(rows), is_stable)) if descending else sorting.sort(rows, is_stable)
    return _put_back(rows, axis, a._form.memory_order())


@native("ndarray.sort", left_to_numpy=unless(_descends))
def _sort_in_place(door: Door, self: Any, /, axis: Any = -1, *args: Any, **kwargs: Any) -> None:
    require_writable(self)
    ops.assign(self, sort(door, self, axis_of(axis, self), *args, **kwargs))


def _is_always_stable(door: Door, *args: Any, **kwargs: Any) -> bool:
    return not door.is_numpy or "descending" in kwargs


@native(method=True, left_to_numpy=unless(_is_always_stable))
def argsort(
    door: Door,
    a: Any,
    axis: Any = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: Any = None,
) -> Any:
    _check_options(kind=kind, order=order, stable=stable)
    a, axis = along_axis(door.convert(a), axis)
    return _put_back(sorting.argsort(_as_rows(_reversed(a) if descending else a, axis)), axis, range(a.ndim))


@native(left_to_numpy=at_any_size)
def lexsort(door: Door, keys: Any, axis: Any = -1) -> Any:
    keys = list(map(door.convert, keys))
    if not keys:
        raise TypeError("need sequence of keys with len > 0 in lexsort")
    if len({key.shape for key in keys}) > 1:
        raise ValueError("all keys need to be the same shape")
    shape = keys[0].shape
    axis = along_axis(keys[0], axis)[1]
    order = sorting.lexsort([_as_rows(key if shape else flat(key), axis) for key in keys])
    return _put_back(order, axis, range(len(shape))) if shape else door.result(order.reshape(()))


@native(left_to_numpy=at_any_size)
def sort_complex(door: Door, a: Any) -> Any:
    ordered = sort(door, a)
    dtype = ordered._form.dtype
    is_narrow = dtype.is_integer and dtype.itemsize <= 2
    return ops.cast(ordered, dtype if dtype.kind == "c" else dtypes.complex64 if is_narrow else dtypes.complex128)


def _check_partition(a: Any, kth: Any, axis: Any, kind: Any, order: Any) -> None:
    numpy.empty(1).partition(0, kind=kind, order=order)
    a, axis = along_axis(a, axis)
    ranks, extent = numpy.asarray(kth), a.shape[axis]
    if ranks.dtype == bool or ranks.ndim > 1:
        raise ValueError(f"expected kth to be an integer or a vector of them, got {kth!r}")
    if ranks.dtype.kind not in "iu":
        raise TypeError("Partition index must be integer")
    if a.size and ranks.size and not -extent <= int(ranks.min()) <= int(ranks.max()) < extent:
        raise ValueError(f"kth(={kth}) out of bounds ({extent})")


@native(left_to_numpy=at_any_size)
def partition(door: Door, a: Any, kth: Any, axis: Any = -1, kind: Any = "introselect", order: Any = None) -> Any:
    a = door.convert(a)
    _check_partition(a, kth, axis, kind, order)
    return sort(door, a, axis)


@native("ndarray.partition", left_to_numpy=at_any_size)
def _partition_in_place(
    door: Door, self: Any, /, kth: Any, axis: Any = -1, kind: Any = "introselect", order: Any = None
) -> None:
    _check_partition(self, kth, axis, kind, order)
    _sort_in_place(door, self, axis)


@native(method=True, left_to_numpy=at_any_size)
def argpartition(door: Door, a: Any, kth: Any, axis: Any = -1, kind: Any = "introselect", order: Any = None) -> Any:
    a = door.convert(a)
    _check_partition(a, kth, axis, kind, order)
    return argsort(door, a, axis)
