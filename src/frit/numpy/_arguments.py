"""Reads the arguments that many functions share: shapes, axes, orders and masks."""

from collections.abc import Sequence
from functools import cache
from operator import index
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index

from frit import _dtypes as dtypes
from frit._graph.faults import Complaint
from frit._graph.value import Value
from frit._ops.access.positions import checked
from frit._ops.autograd.tape import is_tracked
from frit._ops.elements import at_hand
from frit._ops.elementwise import cast, result_order
from frit._ops.reduce import reduce
from frit._ops.views import reshape
from frit._primitives.form import Form, Shape
from frit.numpy._door import Door, dtype_of, require_cast

ABSENT: Any = numpy._NoValue  # NumPy's own marker, which its functions pass on.


def integers(given: Any) -> tuple[int, ...]:
    """One integer or a sequence of them."""
    if type(given) not in (tuple, list):
        try:
            return (index(given),)
        except TypeError:
            if not numpy.iterable(given):
                raise
    return tuple(map(index, given))


def shape_of(given: Any) -> Shape:
    shape = integers(given)
    if min(shape, default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    return shape


def axis_of(axis: Any, value: Value) -> int:
    return normalize_axis_index(index(axis), len(value._form.shape))


def axes_of(axis: Any, value: Value) -> Sequence[int]:
    """The axes of a reduction: all for None, else one or a tuple of them."""
    rank = len(value._form.shape)
    if axis is None:
        return range(rank)
    if type(axis) is not tuple:
        return () if not rank and index(axis) in (0, -1) else (axis_of(axis, value),)
    axes = [axis_of(one, value) for one in axis]
    if len(set(axes)) < len(axes):
        raise ValueError("duplicate value in 'axis'")
    return axes


def flat(value: Any) -> Any:
    return value if len(value._form.shape) == 1 else reshape(value, (value._form.size,))


def along_axis(value: Any, axis: Any) -> tuple[Any, int]:
    """The value and the axis to work along. None asks for the flattened value."""
    if axis is None or not value._form.shape:
        value = flat(value)
    return value, 0 if axis is None else axis_of(axis, value)


def is_fortran(form: Form) -> bool:
    return form.permuted(range(len(form.shape))[::-1]).contiguous


def order_letter(order: Any, default: str) -> str:
    if order is None:
        return default
    if not isinstance(order, str):
        raise TypeError(f"order must be str, not {type(order).__name__}")
    if order.upper() not in ("C", "F", "A", "K"):
        raise ValueError(f"order must be one of 'C', 'F', 'A', or 'K' (got {order!r})")
    return order.upper()


def memory_order(order: Any, form: Form) -> Sequence[int]:
    """The axes of a new array like `form`, outermost first."""
    letter, axes = order_letter(order, "K"), range(len(form.shape))
    if letter == "C" or (letter != "F" and form.contiguous):
        return axes
    if letter == "F" or is_fortran(form):
        return axes[::-1]
    return axes if letter == "A" else form.memory_order()


def common_order(order: Any, forms: Sequence[Form], shape: Shape) -> Sequence[int]:
    """The same for the result of a ufunc."""
    letter, axes = order_letter(order, "K"), range(len(shape))
    if letter == "K":
        return result_order([form.broadcast(shape) for form in forms])
    return axes[::-1] if letter == "F" or (letter == "A" and all(map(is_fortran, forms))) else axes


def mask_of(door: Door, where: Any) -> Any:
    """The array for a `where=` argument; None if it chooses everything."""
    if where is True or where is ABSENT:
        return None
    mask = door.adopt(numpy.array(where, bool)) if isinstance(where, list | tuple | int) else door.array(where)
    require_cast(mask._form.dtype, dtypes.bool_, "safe")
    return mask


def inexact(a: Any, dtype: Any = None) -> dtypes.DType:
    """The dtype given, else the array's own if it holds fractions, else float64."""
    if dtype is not None:
        return dtype_of(dtype)
    return a._form.dtype if a._form.dtype.kind in "fc" else dtypes.float64


def bounded(integers: Any, least: int, greatest: int, complaint: Complaint) -> Any:
    """The integers as int64. They are checked now if they are at hand, and else by their kernel."""
    known = at_hand(integers) if integers._form.size else numpy.empty(0)
    if known is None:
        return checked(integers, least, greatest, complaint)
    if known.size and not least <= int(known.min()) <= int(known.max()) <= greatest:
        raise complaint(int(known[(known < least) | (known > greatest)][0]), greatest, 0)
    return cast(integers, dtypes.int64)


def suits_numpy(*arrays: Any) -> bool:
    """For work that NumPy's own loop does best: whether it can run on the arrays' memory, with no gradient to lose."""
    return all(array._form.device.is_host and not is_tracked(array) for array in arrays)


def zero_unless(is_wrong: Any, message: str) -> Any:
    """An int64 0, which raises ValueError when it is computed if any of the booleans is true."""
    verdict = reduce("bitwise_or", is_wrong, range(len(is_wrong._form.shape)), dtypes.bool_)
    return checked(verdict, 0, 0, _value_error(message))


@cache
def _value_error(message: str) -> Complaint:
    return lambda *_: ValueError(message)
