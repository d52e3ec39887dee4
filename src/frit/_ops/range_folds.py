"""Folds of a matrix's rows with any ufunc, in order, each result over a range of rows of its own."""

from typing import Any

from frit import _dtypes as dtypes
from frit._graph.exchange import peek
from frit._graph.value import Value
from frit._ops import library
from frit._ops.access.along import take_slices
from frit._ops.access.slicing import sliced
from frit._ops.autograd.tape import is_tracked
from frit._ops.elementwise import apply, cast, copy, full, where
from frit._ops.joining import concatenate
from frit._ops.operand import Operand, operand
from frit._ops.reduce import reduce
from frit._primitives.calls.walk import WALK, Step
from frit._primitives.form import form_of
from frit._primitives.reduction import REDUCTIONS

_BLOCK = 64  # rows that an associative fold takes at once


def _constant(like: Value, number: Any) -> Operand:
    dtype = dtypes.bool_ if isinstance(number, bool) else dtypes.int64
    return full(Operand, form_of(like._form.device, dtype, (1,)), number)


def _is_composed(*values: Value) -> bool:
    """The kernel has no derivative, and on the CPU the doors leave all that needs none to NumPy."""
    return values[0]._form.device.is_host or any(map(is_tracked, values))


def _advanced(step: Step, state: Any, element: Any) -> Any:
    return cast(apply(step.primitive, (state, element)[: len(step.loop)], step.loop, step.result), state._form.dtype)


def _launched(step: Step, is_running: bool, firsts: Any, rows: Any, starts: Any, stops: Any, mask: Any) -> Any:
    chosen = operand(_constant(rows, True) if mask is None else mask).broadcast(rows.shape)
    firsts, starts, stops = (copy(each, order=range(len(each.shape))) for each in (firsts, starts, stops))
    form = firsts._form.viewed(rows.shape if is_running else firsts.shape)
    return library.call(Operand, WALK, (firsts, rows, chosen, starts, stops), form, (step, is_running))


def _walked(step: Step, state: Any, rows: Operand, starts: Operand, stops: Operand, mask: Any) -> Operand:
    if not _is_composed(state, rows):
        return _launched(step, False, state, rows, starts, stops, mask)
    starts, stops = starts.reshape((starts.shape[0], 1)), stops.reshape((stops.shape[0], 1))
    for turn in range(int(peek((stops - starts).max((0, 1))))):
        counts = starts + turn < stops
        at = counts.where(starts + turn, 0).reshape(starts.shape[:1])
        counts = counts if mask is None else counts & take_slices(mask, 0, at)
        # A lane that rests works on ones, so that no NaN reaches its gradient.
        given = [where(counts, each, 1, each.dtype) for each in (state, take_slices(rows, 0, at))]
        state = where(counts, _advanced(step, *given), state, state.dtype)
    return state


def fold_ranges(step: Step, firsts: Any, rows: Any, starts: Any, stops: Any, mask: Any = None) -> Operand:
    """Row i of the result is that of `firsts`, joined in turn by the rows from `starts[i]` up to `stops[i]`.

    All are Operands. No range ends before it starts, or after the rows. `mask` says which elements count.
    """
    (length, columns), name = rows.shape, step.primitive.name
    if not length or not firsts._form.size:
        return firsts
    is_associative = name in REDUCTIONS and {*step.loop, step.result} == {firsts.dtype}
    if length <= 2 * _BLOCK or mask is not None or not is_associative:
        return _walked(step, firsts, rows, starts, stops, mask)
    # However long a range is, its whole blocks are folded in parallel, and only its ends are walked.
    count = length // _BLOCK
    blocks = reduce(name, sliced(rows, [slice(count * _BLOCK)]).reshape((count, _BLOCK, columns)), [1], firsts.dtype)
    low = ((starts + (_BLOCK - 1)) // _BLOCK * _BLOCK).call("minimum", stops)
    high = (stops // _BLOCK * _BLOCK).call("maximum", low)
    state = fold_ranges(step, _walked(step, firsts, rows, starts, low, None), blocks, low // _BLOCK, high // _BLOCK)
    return _walked(step, state, rows, high, stops, None)


def fold_rows(step: Step, first: Any, rows: Any, mask: Any = None) -> Operand:
    """`fold_ranges`, for one range with all the rows."""
    return fold_ranges(step, first, rows, _constant(rows, 0), _constant(rows, rows.shape[0]), mask)


def running_fold(step: Step, rows: Operand) -> Operand:
    """Each row, joined to the fold of those before it."""
    if rows.shape[0] < 2 or not rows.shape[1]:
        return copy(rows)
    states = [sliced(rows, [slice(1)])]
    if not _is_composed(rows):
        return _launched(step, True, states[0], rows, _constant(rows, 1), _constant(rows, rows.shape[0]), None)
    for row in range(1, rows.shape[0]):
        states.append(_advanced(step, states[-1], sliced(rows, [slice(row, row + 1)])))
    return concatenate(states, 0, rows.dtype)
