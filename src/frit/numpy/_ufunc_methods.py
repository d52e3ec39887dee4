"""`reduce`, `accumulate`, `reduceat`, `outer` and `at`. Each takes the name of its ufunc first.

The usual folds are primitives, and fuse. Any other goes in order: through NumPy's own loop on the CPU, and through a
kernel on a GPU.
"""

from math import prod
from operator import index
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.write import require_writable
from frit._ops import elementwise as ops
from frit._ops.access.along import take_slices
from frit._ops.access.indexing import add_at, select
from frit._ops.access.positions import iota
from frit._ops.access.slicing import BASIC, sliced
from frit._ops.joining import concatenate
from frit._ops.operand import Operand, as_class, operand
from frit._ops.ordering.sorting import argsort, search
from frit._ops.range_folds import fold_ranges, fold_rows, running_fold
from frit._primitives.calls.walk import Step
from frit._primitives.reduction import SCANS
from frit.numpy._arguments import ABSENT, axes_of, axis_of, bounded, mask_of, suits_numpy
from frit.numpy._door import NUMBERS, Door, dtype_of, promoted
from frit.numpy._elementwise import PRIMITIVES, elementwise, loop_of, whole_exponent
from frit.numpy._functions.reductions import FOLDS, accumulated, is_set, reduced
from frit.numpy._functions.shapes import owning
from frit.numpy._host import on_host
from frit.numpy._indexing import parsed
from frit.numpy._registry import Function
from frit.numpy._tracking import holds_tracked

_INDEX = dtypes.int64
_WITHOUT_GRADIENT = ("logaddexp", "logaddexp2", "maximum", "minimum", "fmax", "fmin")  # as scans


def _miniature(door: Door, array: Any) -> Any:
    """A host array with the same dtype and rank, on which NumPy can check the arguments and choose a dtype."""
    return numpy.ones([min(extent, 1) for extent in door.array(array).shape], array.dtype)


def _rehearsed(door: Door, name: str, method: str, array: Any, out: Any, *args: Any, **options: Any) -> DType:
    out = None if out is None else _miniature(door, door.target(out))
    real = getattr(getattr(numpy, name), method)
    with numpy.errstate(all="ignore"):
        found = dtype_of(real(_miniature(door, array), *args, **options).dtype)
    if out is None or options["dtype"] is not None:
        return found
    return dtype_of(
        getattr(numpy, name).resolve_dtypes((out.dtype, array.dtype, None), reduction=True, casting="unsafe")[0]
    )


def _step(name: str, dtype: DType) -> Step:
    """Half types work in float32 throughout."""
    primitive = PRIMITIVES[FOLDS.get(name, name)][0]
    work = dtype.working if primitive.widens else dtype
    return Step(primitive, (work, _INDEX if name == "ldexp" else work), work)


def _as_rows(array: Any, axes: Any) -> tuple[Operand, list[int]]:
    """A matrix whose rows go through the axes, and the other axes, in the order of its columns."""
    rest = [axis for axis in ops.result_order([array._form]) if axis not in axes]
    moved = operand(array).permute([*axes, *rest])
    return moved.reshape((prod(moved.shape[: len(axes)]), prod(moved.shape[len(axes) :]))), rest


def _from_rows(door: Door, rows: Operand, array: Any, axis: int, rest: list[int], dtype: DType) -> Any:
    order = [axis, *rest]
    found = rows.reshape((rows.shape[0], *(array.shape[other] for other in rest)))
    found = found.permute([order.index(other) for other in range(array.ndim)])
    return as_class(door.cls, ops.copy(found, dtype, ops.result_order([array._form])))


def _is_whole_power(step: Step) -> bool:
    return step.primitive.name == "power" and step.result.kind == "i"


def _checked(step: Step, rows: Operand) -> Operand:
    """The second operands, which as exponents of integers may not be negative."""
    return whole_exponent(rows).to(rows.dtype) if _is_whole_power(step) and rows._form.size else rows


def reduce(
    name: str,
    door: Door,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = ABSENT,
    where: Any = True,
) -> Any:
    array = door.convert(array)
    if name in FOLDS:
        return door.result(reduced(door, name, array, axis, dtype, out, keepdims, initial, where), out)
    real, mask = getattr(numpy, name), mask_of(door, where)
    options = {"axis": axis, "dtype": dtype, "keepdims": is_set(keepdims), "initial": initial}
    if suits_numpy(array):
        return on_host(door, real.reduce, (array,), {**options, "out": out, "where": True if mask is None else mask})
    dtype = _rehearsed(door, name, "reduce", array, out, **options, where=mask is None or [True])
    axes, step = axes_of(axis, array), _step(name, dtype)
    rows, rest = _as_rows(ops.cast(array, dtype), axes)
    initial = real.identity if initial is ABSENT else initial
    if initial is None:
        first, rows = sliced(rows, [slice(1)]).to(step.result), sliced(rows, [slice(1, None)])
    else:
        form = ops.laid_out(rows.device, step.result, (1, rows.shape[1]), (0, 1))
        first = ops.full(Operand, form, numpy.array(initial).astype(dtype.numpy)[()])
    if mask is not None:
        mask = operand(mask).broadcast(array.shape).permute([*axes, *rest]).reshape(rows.shape)
    found = fold_rows(step, first, _checked(step, rows), mask).reshape([array.shape[other] for other in rest])
    found = as_class(door.cls, ops.copy(found.permute([rest.index(other) for other in sorted(rest)]), dtype))
    if is_set(keepdims):
        found = owning(sliced(found, [None if other in axes else slice(None) for other in range(array.ndim)]))
    return door.result(found, out)


def accumulate(name: str, door: Door, array: Any, axis: Any = 0, dtype: Any = None, out: Any = None) -> Any:
    array = door.convert(array)
    if not array.ndim:
        raise TypeError("cannot accumulate on a scalar")
    if (axis is None and array.ndim > 1) or (type(axis) is tuple and len(axis) != 1):
        raise ValueError("accumulate does not allow multiple axes")
    axis = axis_of(axis[0] if type(axis) is tuple else axis or 0, array)
    if FOLDS.get(name) in SCANS and not (name in _WITHOUT_GRADIENT and holds_tracked(array)):
        return door.result(accumulated(door, name, array, axis, dtype, out), out)
    if suits_numpy(array):
        return on_host(door, getattr(numpy, name).accumulate, (array, axis, dtype), {"out": out})
    dtype = _rehearsed(door, name, "accumulate", array, out, axis=axis, dtype=dtype)
    step, (rows, rest) = _step(name, dtype), _as_rows(ops.cast(array, dtype), [axis])
    if _is_whole_power(step):
        rows = concatenate([sliced(rows, [slice(1)]), _checked(step, sliced(rows, [slice(1, None)]))], 0, dtype)
    return door.result(_from_rows(door, running_fold(step, rows.to(step.result)), array, axis, rest, dtype), out)


def _outside(position: int, greatest: int, detail: int) -> IndexError:
    return IndexError(f"index {position} out-of-bounds in reduceat [0, {greatest + 1})")


def reduceat(name: str, door: Door, array: Any, indices: Any, axis: Any = 0, dtype: Any = None, out: Any = None) -> Any:
    array = door.convert(array)
    if suits_numpy(array):
        return on_host(door, getattr(numpy, name).reduceat, (array, indices, axis, dtype), {"out": out})
    indices = door.convert(indices if hasattr(indices, "dtype") else numpy.array(indices, int))
    dtype = _rehearsed(door, name, "reduceat", array, out, _miniature(door, indices) < 0, axis=axis, dtype=dtype)
    if not numpy.can_cast(indices.dtype, numpy.intp):
        raise TypeError(f"Cannot cast array data from {indices.dtype!r} to dtype('int64') according to the rule 'safe'")
    axis = axis_of(index(axis or 0), array)
    step, (rows, rest), count = _step(name, dtype), _as_rows(ops.cast(array, dtype), [axis]), indices.size
    firsts = operand(bounded(indices, 0, rows.shape[0] - 1, _outside))
    later = iota(Operand, count, rows.device) + 1
    stops = (later < count).where(take_slices(firsts, 0, later.call("minimum", count - 1)), rows.shape[0])
    states = take_slices(rows, 0, firsts).to(step.result)
    starts, stops = firsts + 1, stops.call("maximum", firsts + 1)
    if _is_whole_power(step):  # Only an element within a range is an exponent.
        states = states + _checked(step, fold_ranges(_step("minimum", dtype), states.filled(0), rows, starts, stops))
        rows = rows.call("maximum", 0)
    found = fold_ranges(step, states, rows, starts, stops)
    return door.result(_from_rows(door, found, array, axis, rest, dtype), out)


def outer(name: str, door: Door, a: Any, b: Any, /, **options: Any) -> Any:
    a, b = door.array(a), door.array(b)
    return elementwise(door, name).call(door, sliced(a, (..., *(None,) * len(b._form.shape))), b, **options)


def at(name: str, door: Door, a: Any, indices: Any, b: Any = None, /) -> None:
    real, a, key = getattr(numpy, name), door.target(a), parsed(door, indices)
    if (b is None) != (real.nin == 1):
        raise ValueError(
            "second operand needed for ufunc" if b is None else "second operand provided when ufunc is unary"
        )
    given = [] if b is None else [b if type(b) in NUMBERS else door.convert(b)]
    # Floats are added to integers before they are truncated, which no single conversion does.
    if name == "add" and not BASIC.issuperset(map(type, key)) and promoted(a, *given).kind == a._form.dtype.kind:
        add_at(a, key, *given)
        return
    given = list(map(door.convert, given))
    if suits_numpy(a, *given):
        on_host(door, real.at, (a, tuple(key), *given), {})
        return
    require_writable(a)
    *loop, result = loop_of(real, (a, *given))
    slots = iota(Operand, a.size, a._form.device)
    places = slots.reshape(a.shape)
    places = sliced(places, key) if BASIC.issuperset(map(type, key)) else select(places, key)
    values = operand(given[0] if given else places).broadcast(places.shape).reshape((places._form.size,))
    step, places = Step(PRIMITIVES[name][0], tuple(loop), result), places.reshape(values.shape)
    values = _checked(step, values)
    # Sorting brings the values for each element together, in their order.
    order = argsort(places)
    places, rows = take_slices(places, 0, order), take_slices(values, 0, order).reshape((*values.shape, 1))
    states = operand(a).reshape((a.size, 1))
    found = fold_ranges(step, states, rows, search(places, slots), search(places, slots, right=True))
    ops.assign(a, found.reshape(a.shape))


METHODS: dict[str, Function] = {each.__name__: each for each in (reduce, accumulate, reduceat, outer, at)}


def refusal(real: numpy.ufunc, method: str) -> Function | None:
    """For a method that the ufunc does not have, a function that raises what NumPy's does."""
    is_served = real.nin == 2 if method == "outer" else real.nout == 1 and (real.nin == 2 or method == "at")
    if is_served and real.signature is None:
        return None
    blanks = {"outer": (1, 1), "at": (numpy.ones(1), 0, 1), "reduceat": ([1], [0])}.get(method, ([1],))
    return lambda *args, **kwargs: getattr(real, method)(*blanks)
