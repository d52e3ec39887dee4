"""Sorting and searching along the last axis. NaN is the greatest number, and equal numbers stay in their order.

Long rows on a GPU take the radix sort. Otherwise, 32 bits of each key are packed above its position, and those distinct
integers are sorted: by NumPy, or by a merge sort that can stop at the least few.
"""

from collections.abc import Sequence

from frit import _dtypes as dtypes
from frit._graph.value import V, Value, alias
from frit._ops import library
from frit._ops.access.along import coordinates, take_along
from frit._ops.access.positions import gather, scatter
from frit._ops.access.slicing import along
from frit._ops.autograd.tape import is_tracked
from frit._ops.elementwise import apply, cast, common_device, compute_in, copy, full
from frit._ops.fused import fused
from frit._ops.joining import concatenate
from frit._ops.operand import Operand, operand
from frit._ops.parts import parts
from frit._ops.reduce import reduce, scan
from frit._ops.views import in_c_order
from frit._primitives.calls.sorting import FLOAT_KEY, LEAST, SEARCH, SORT
from frit._primitives.form import Form, form_of

LONGEST_ROW = 1 << 30
LONGEST_IN_A_TILE, FEW_TO_MERGE, FEW_TO_KEEP = 1 << 10, 1 << 16, 128
_LOW_HALF = (1 << 32) - 1


class RowTooLong(NotImplementedError):
    pass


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
        least = library.call(value._cls, LEAST, (packed,), packed._form.viewed((*outer, keep)))
    return compute_in(dtypes.int64, "bitwise_and", least, _LOW_HALF)


def _suits_radix(form: Form, keep: int) -> bool:
    if form.shape[-1] > LONGEST_ROW:
        raise RowTooLong(f"frit sorts rows of at most {LONGEST_ROW} elements; got {form.shape[-1]}")
    is_long = form.shape[-1] > LONGEST_IN_A_TILE and form.size > FEW_TO_MERGE and keep > FEW_TO_KEEP
    return is_long and not form.device.is_host and form.dtype.kind != "c"


def _order_form(form: Form) -> Form:
    return form_of(form.device, dtypes.int64, form.shape)


def argsort(value: V, descending: bool = False, keep: int | None = None) -> V:
    """The positions of the first `keep` elements in sorted order. Complex numbers are in NumPy's order, ascending."""
    form, axis = value._form, len(value._form.shape) - 1
    length = form.shape[axis]
    keep = length if keep is None else keep
    if length <= 1 or not keep or not form.size:
        return full(value._cls, form_of(form.device, dtypes.int64, (*form.shape[:-1], keep)), 0)
    value = alias(value._cls, value)
    if _suits_radix(form, keep):
        order = library.call(value._cls, SORT, (in_c_order(value),), _order_form(form), (descending, None, 0))
        return order if keep == length else copy(along(order, axis, slice(keep)))
    if form.dtype.kind == "c":
        return lexsort([value])
    if form.dtype.itemsize < 8:
        return _order_by_half(value, descending, keep, False)
    by_low = _order_by_half(value, descending, length, True)
    return take_along(by_low, axis, _order_by_half(take_along(value, axis, by_low), descending, keep, False))


def sort_with_order(value: V, descending: bool = False) -> tuple[V, V]:
    form, cls = value._form, value._cls
    if is_tracked(value) or not _suits_radix(form, form.shape[-1]):
        order = argsort(value, descending)
        return take_along(value, len(form.shape) - 1, order), order
    forms = form.viewed(form.shape), _order_form(form)
    packing = library.Packing(forms)
    block = library.call(Value, SORT, (in_c_order(value),), packing.form, (descending, *packing.shifts))
    return library.part(cls, block, forms[0], packing.shifts[0]), library.part(cls, block, forms[1], packing.shifts[1])


def sort(value: V, stable: bool = False) -> V:
    """Unless it is `stable`, the CPU may mix up zeros of both signs."""
    form = value._form
    is_numpys = form.device.is_host and not stable and form.dtype is not dtypes.bfloat16  # NumPy misses its NaNs.
    if is_tracked(value) or not (is_numpys or _suits_radix(form, form.shape[-1])):
        return sort_with_order(value)[0]
    return library.call(value._cls, SORT, (in_c_order(value),), form.viewed(form.shape), (False, 0, None))


def real_keys(value: Value) -> list[Value]:
    """Keys for `lexsort`. Complex numbers go by where they have a NaN, then by their real and imaginary parts."""
    if value._form.dtype.kind != "c":
        return [value]
    real, imaginary = parts(alias(Operand, value))
    return [imaginary, real, real.differs(real).to(dtypes.int8) * 2 + imaginary.differs(imaginary).to(dtypes.int8)]


def lexsort(keys: Sequence[V]) -> V:
    """The order by the last key, then by the one before it, and so on. They have one shape."""
    first, *others = (alias(keys[0]._cls, real) for key in keys for real in real_keys(key))
    order, axis = argsort(first), len(first._form.shape) - 1
    for key in others:
        order = take_along(order, axis, argsort(take_along(key, axis, order)))
    return order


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


def _merged_places(row: Value, wanted: Value, right: bool) -> Operand:
    """Sorts the two together, and counts the row's elements in front of each wanted one."""
    length, count = row._form.size, wanted._form.size
    pieces = [alias(Operand, row), alias(Operand, wanted).reshape((count,))]
    order = argsort(concatenate(pieces if right else pieces[::-1], 0, row._form.dtype))
    places = full(Operand, order._form, 0)
    passed = scan("add", order < length if right else order >= count, 0, dtypes.int64)
    scatter(places, [(0, order)], 0, passed, trusted=True, distinct=True)
    return along(places, 0, slice(length, None) if right else slice(count)).reshape(wanted._form.shape)


def insertion_points(row: Value, wanted: V, right: bool = False) -> V:
    """`search` of one row, in the order of `sort`, by a kernel that serves every length."""
    form, cls = wanted._form, wanted._cls
    common_device((row._form, form))
    if not row._form.size or not form.size:
        return full(cls, _order_form(form), 0)
    if form.dtype.kind == "c":
        return copy(alias(cls, _merged_places(row, wanted, right)))
    operands = [in_c_order(cast(alias(Value, each), form.dtype.working)) for each in (row, wanted)]
    return library.call(cls, SEARCH, operands, _order_form(form), right)
