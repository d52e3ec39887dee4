"""Distinct elements, and the operations on sets of them."""

from typing import Any

import numpy
from numpy.lib._arraysetops_impl import UniqueAllResult, UniqueCountsResult, UniqueInverseResult

from frit import _dtypes as dtypes
from frit._ops import elementwise as ops
from frit._ops.access.along import take_slices
from frit._ops.access.indexing import select
from frit._ops.elements import is_handy
from frit._ops.joining import concatenate
from frit._ops.operand import as_class, operand
from frit._ops.ordering import sorting
from frit._ops.ordering.distinct import Runs, is_among, look_up, sorted_runs
from frit._ops.views import permute
from frit.numpy._arguments import axis_of, flat
from frit.numpy._door import Door, promoted
from frit.numpy._left_to_numpy import at_any_size, unless
from frit.numpy._registry import native


def _outruns_hashing(door: Door, *args: Any, **kwargs: Any) -> bool:
    """For the values alone NumPy hashes integers, which takes far longer than its sort."""
    is_plain = len(args) == 1 and not kwargs and type(args[0]) is door.cls
    return is_plain and args[0]._form.dtype.is_integer and not is_handy(args[0])


@native(left_to_numpy=unless(_outruns_hashing))
def unique(
    door: Door,
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Any = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """Without `sorted` any order is right, so they are sorted all the same."""
    ar = door.convert(ar)
    first = 0 if axis is None else axis_of(axis, ar)
    slices = flat(ar) if axis is None else permute(ar, [first, *range(first), *range(first + 1, ar.ndim)])
    runs = sorted_runs(slices, bool(return_index or return_inverse), bool(equal_nan))
    extras = [runs.firsts()] if return_index else []
    if return_inverse:
        extras.append(runs.inverse().reshape(ar.shape) if axis is None else runs.inverse())
    if return_counts:
        extras.append(runs.counts())
    values = runs.values()
    if slices.ndim > 1:
        values = ops.copy(values, None, range(ar.ndim))
        values = permute(values, [*range(1, first + 1), 0, *range(first + 1, ar.ndim)])
    return (values, *extras) if extras else values


@native(left_to_numpy=unless(lambda door, *args, **kwargs: not door.is_numpy))  # CuPy's come sorted.
def unique_values(door: Door, x: Any) -> Any:
    return unique(door, x, equal_nan=False)


@native(left_to_numpy=at_any_size)
def unique_counts(door: Door, x: Any) -> Any:
    return UniqueCountsResult(*unique(door, x, return_counts=True, equal_nan=False))


@native(left_to_numpy=at_any_size)
def unique_inverse(door: Door, x: Any) -> Any:
    return UniqueInverseResult(*unique(door, x, return_inverse=True, equal_nan=False))


@native(left_to_numpy=at_any_size)
def unique_all(door: Door, x: Any) -> Any:
    return UniqueAllResult(*unique(door, x, True, True, True, equal_nan=False))


def _comparable(door: Door, *arrays: Any) -> list[Any]:
    converted = list(map(door.convert, arrays))
    return [ops.cast(array, promoted(*converted)) for array in converted]


@native(left_to_numpy=at_any_size)
def isin(
    door: Door, element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False, *, kind: Any = None
) -> Any:
    """`assume_unique` and `kind` are hints for speed."""
    element, known = door.convert(element), door.convert(test_elements)
    if kind is not None:
        numpy.isin(numpy.zeros(1, element.dtype), numpy.zeros(1, known.dtype), kind=kind)
    if element._form.dtype.is_integer and known._form.dtype.is_integer and not promoted(element, known).is_integer:
        # No dtype holds both, but what they share fits either. A number that only looks equal has its top bit set.
        element, known = ops.cast(element, dtypes.int64), ops.cast(known, dtypes.int64)
        found = is_among(element, known) & (operand(element) >= 0)
    else:
        found = is_among(*_comparable(door, element, known))
    return ops.copy(as_class(door.cls, ~found if invert else found), None, range(element.ndim))


def _joined(*vectors: Any) -> Any:
    return concatenate(vectors, 0, promoted(*vectors))


def _as_set(door: Door, array: Any, assume_unique: bool) -> Any:
    return flat(door.convert(array)) if assume_unique else unique(door, array)


@native(left_to_numpy=at_any_size)
def union1d(door: Door, ar1: Any, ar2: Any) -> Any:
    return unique(door, _joined(flat(door.convert(ar1)), flat(door.convert(ar2))))


@native(left_to_numpy=at_any_size)
def intersect1d(door: Door, ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False) -> Any:
    first, second = map(flat, _comparable(door, ar1, ar2))
    if not first.size or not second.size:
        values, nowhere = first[:0].copy(), ops.cast(first[:0] != 0, dtypes.int64)
        return (values, nowhere, nowhere.copy()) if return_indices else values
    if not return_indices:
        values = unique(door, first)
        return select(values, [is_among(values, second)])
    (values, in_first), (others, in_second) = unique(door, first, True), sorting.sort_with_order(second)
    is_shared, places = look_up(others, values)
    return tuple(select(each, [is_shared]) for each in (values, in_first, take_slices(in_second, 0, places)))


@native(left_to_numpy=at_any_size)
def setdiff1d(door: Door, ar1: Any, ar2: Any, assume_unique: bool = False) -> Any:
    values = _as_set(door, ar1, assume_unique)
    return select(values, [isin(door, values, ar2, invert=True)])


@native(left_to_numpy=at_any_size)
def setxor1d(door: Door, ar1: Any, ar2: Any, assume_unique: bool = False) -> Any:
    runs = Runs(sorting.sort(_joined(_as_set(door, ar1, assume_unique), _as_set(door, ar2, assume_unique))))
    is_alone = operand(runs.counts()).equals(1)
    return select(runs.values(), [is_alone])
