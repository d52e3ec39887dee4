"""Sorting and searching, of real numbers along the last axis."""

from frit import _dtypes as dtypes
from frit._graph.value import V, Value, alias
from frit._ops import library
from frit._ops.along import coordinates, take_along
from frit._ops.elementwise import apply, compute_in, copy, full
from frit._ops.fused import fused
from frit._ops.operand import Operand, operand
from frit._ops.positions import gather
from frit._ops.reduce import reduce
from frit._primitives.form import form_of
from frit._primitives.sorting import FLOAT_KEY, SORT

LONGEST_ROW = 1 << 30
_LOW_HALF = (1 << 32) - 1


def order_keys(value: Operand) -> Operand:
    """Signed integers of 32 or 64 bits that compare as the elements do. NaN is the greatest."""
    dtype = value.dtype
    if dtype.kind == "f":
        return apply(FLOAT_KEY, (value,), (dtype.working,), dtypes.integer("i", dtype.working.itemsize))
    if dtype.kind == "u" and dtype.itemsize >= 4:
        signed = dtypes.integer("i", dtype.itemsize)
        return value.to(signed).call("bitwise_xor", signed.limits[0])
    return value.to(dtypes.int64 if dtype.itemsize == 8 else dtypes.int32)


@fused
def _packed(value: Operand, descending: bool, is_low_half: bool) -> Operand:
    """32 bits of each key, above the element's position."""
    keys = ~order_keys(value) if descending else order_keys(value)
    if keys.dtype is dtypes.int64:
        keys = (keys & _LOW_HALF) - (1 << 31) if is_low_half else keys.call("right_shift", 32)
    rank = len(value.shape)
    return copy(keys.to(dtypes.int64) * (1 << 32) + coordinates(value.shape, rank - 1, value.device), None, range(rank))


def _order_by_half(value: V, descending: bool, keep: int, is_low_half: bool) -> V:
    packed = _packed(value, descending, is_low_half)
    *outer, _ = packed._form.shape
    if keep == 1:
        least = reduce("minimum", packed, [len(outer)], dtypes.int64, keepdims=True)
    else:
        least = library.call(value._cls, SORT, (packed,), packed._form.viewed((*outer, keep)))
    return compute_in(dtypes.int64, "bitwise_and", least, _LOW_HALF)


def argsort(value: V, descending: bool = False, keep: int | None = None) -> V:
    """The positions of the first `keep` elements in sorted order. Equal ones stay in their order."""
    form, axis = value._form, len(value._form.shape) - 1
    length = form.shape[axis]
    keep = length if keep is None else keep
    if length > LONGEST_ROW:
        raise NotImplementedError(f"frit sorts rows of at most {LONGEST_ROW} elements; got {length}")
    if length <= 1 or not keep or not form.size:
        return full(value._cls, form_of(form.device, dtypes.int64, (*form.shape[:-1], keep)), 0)
    value = alias(value._cls, value)
    if form.dtype.itemsize < 8:
        return _order_by_half(value, descending, keep, False)
    by_low = _order_by_half(value, descending, length, True)
    return take_along(by_low, axis, _order_by_half(take_along(value, axis, by_low), descending, keep, False))


def row_order(matrix: V) -> V:
    """The positions of the rows, sorted by their first elements, then by their second, and so on."""
    rows, columns = matrix._form.shape
    by_columns, order = operand(matrix).permute((1, 0)), coordinates((rows,), 0, matrix._form.device)
    for column in reversed(range(columns)):
        at = full(Operand, order._form.viewed(()), column)
        order = take_along(order, 0, argsort(gather(by_columns, [(0, at), (1, order)], 0, trusted=True)))
    return copy(alias(matrix._cls, order))


@fused
def _search(rows: Operand, wanted: Operand, right: bool) -> Operand:
    length = rows.shape[-1]
    passed = full(Operand, form_of(rows.device, dtypes.int64, wanted.shape), 0)
    for bit in reversed(range(length.bit_length())):
        probe = (passed + (1 << bit)).call("minimum", length)
        if len(rows.shape) == 1:
            found = gather(rows, [(0, probe - 1)], 0, trusted=True)
        else:
            found = take_along(rows, len(rows.shape) - 1, probe - 1)
        passed = (found > wanted if right else found >= wanted).where(passed, probe)
    return passed


def search(rows: Value, wanted: V, right: bool = False) -> V:
    """How many elements of its sorted row are less than each wanted number, or with `right` not greater.

    They have one dtype. There is one row, or their other axes agree.
    """
    return _search(alias(wanted._cls, rows), alias(wanted._cls, wanted), right)
