"""Reading and writing at positions that arrays give."""

from collections.abc import Sequence
from math import prod
from typing import Any

from frit import _dtypes as dtypes
from frit._config import settings
from frit._graph import faults
from frit._graph.exchange import peek
from frit._graph.record import allocate, record
from frit._graph.value import V, Value, locate
from frit._graph.write import require_writable, write_now
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.tape import is_tracked
from frit._ops.elementwise import (
    apply,
    assign,
    broadcast_shapes,
    cast,
    common_device,
    compute_in,
    copy,
    fitted,
    full,
    laid_out,
    passage,
    result_order,
    where,
)
from frit._ops.exchange.transfer import moved
from frit._ops.parts import parts
from frit._ops.reduce import reduce
from frit._ops.views import permute, reshape, span
from frit._primitives.elementwise import INDEX_OFFSET
from frit._primitives.form import Form, Shape, contiguous_strides, form_of
from frit._primitives.movement import CHECK, GATHER, IOTA, SCATTER, Addressing
from frit._primitives.node import operation_of
from frit._runtime.device import Device, lock
from frit._runtime.devices import get_device

FEW_PICKS = 8192
_INDEX, _BOOL = dtypes.int64, dtypes.bool_
# An axis of a value, and integers to index it with. They may be negative.
Pick = tuple[int, Value]


def iota(cls: type[V], count: int, device: Device) -> V:
    return record(cls, operation_of(IOTA, (), form_of(device, _INDEX, (count,))), ())


def checked(integers: V, least: int, greatest: int, complaint: faults.Complaint, detail: int = 0) -> V:
    """The integers as int64. One outside the bounds becomes 0, and raises the complaint by the next synchronisation."""
    form = integers._form
    op = operation_of(CHECK, (form, _INDEX, _INDEX, _INDEX), form_of(form.device, _INDEX, form.shape))
    result = record(integers._cls, op, (integers, least, greatest, faults.site(complaint, detail)))
    with lock:
        faults.unchecked.append(locate(result)[0])
        faults.forget_finished_checks()
    return result


def out_of_bounds(index: int, greatest: int, axis: int) -> IndexError:
    return IndexError(f"index {index} is out of bounds for axis {axis} with size {greatest + 1}")


class _Selection:
    """Where the picked elements of a value lie. The picks' common shape replaces their axes, at axis `place`."""

    def __init__(self, form: Form, picks: Sequence[Pick], place: int, trusted: bool) -> None:
        common_device([form, *(index._form for _, index in picks)])
        self.form, self.place = form, place
        self.picked: Shape = broadcast_shapes([index._form.shape for _, index in picks])
        rest = [axis for axis in range(len(form.shape)) if axis not in dict(picks)]
        shape, strides = form.permuted(rest).shape, form.permuted(rest).strides
        self.shape = (*shape[:place], *self.picked, *shape[place:])
        self.addressing = Addressing(-form.low, (*strides[:place], *(0,) * len(self.picked), *strides[place:]))
        self.picks = list(picks)
        if not trusted:
            for number, (axis, index) in enumerate(picks):
                extent = form.shape[axis]
                if not extent and 0 not in self.picked:
                    raise out_of_bounds(int(peek(index).flat[0]), -1, axis)
                self.picks[number] = (axis, checked(index, -extent, extent - 1, out_of_bounds, axis))

    def offsets(self, strides: Sequence[int] | dict[int, int]) -> Value:
        total = None
        for axis, index in self.picks:
            term = apply(INDEX_OFFSET, (index, self.form.shape[axis], strides[axis]), (_INDEX,) * 3, _INDEX)
            total = term if total is None else compute_in(_INDEX, "add", total, term)
        assert total is not None
        return total

    def spread(self, value: Value) -> Form:
        """How the whole selection reads a value that broadcasts to the picks' shape."""
        form = value._form.broadcast(self.picked)
        after = len(self.shape) - self.place - len(self.picked)
        return form.viewed(self.shape, (*(0,) * self.place, *form.strides, *(0,) * after))


def gather(value: V, picks: Sequence[Pick], place: int, trusted: bool = False) -> V:
    """NumPy's integer-array indexing. `trusted` indices are known to be within bounds."""
    return _gather(value, _as_they_are(picks) if is_tracked(value) else picks, place, trusted)


def _as_they_are(picks: Sequence[Pick]) -> list[Pick]:
    return [(axis, copy(index)) for axis, index in picks]


@differentiable
def _gather(value: Value, picks: Sequence[Pick], place: int, trusted: bool) -> Value:
    form = value._form
    selection = _Selection(form, picks, place, trusted)
    block, offsets = span(value), selection.offsets(form.strides)
    op = operation_of(
        GATHER, (block._form, selection.spread(offsets)), form.viewed(selection.shape), selection.addressing
    )
    return record(value._cls, op, (block, offsets))


@_gather.gradient("value")
def _(gradient: Value, value_form: Form, picks: Sequence[Pick], place: int, trusted: bool) -> Value:
    form = laid_out(value_form.device, value_form.dtype.working, value_form.shape, result_order([value_form]))
    total = full(gradient._cls, form, 0)
    scatter(total, picks, place, gradient, trusted, accumulate=True)
    return total


def roll(value: V, shifts: Sequence[int]) -> V:
    """Moves the elements along each axis, wrapping round. As a gather, it fuses into whatever uses it."""
    order = result_order([value._form])
    value = permute(value, order)
    for axis, extent in enumerate(value._form.shape):
        if extent and (shift := shifts[order[axis]] % extent):
            sources = compute_in(_INDEX, "subtract", iota(Value, extent, value._form.device), shift)
            value = gather(value, [(axis, sources)], axis, trusted=True)
    return copy(permute(value, [order.index(axis) for axis in range(len(order))]))


def _put(
    block: Value, addressing: Addressing, shape: Shape, operands: Sequence[tuple[Any, Any]], combine: str | None = None
) -> None:
    """`operands` are the values, the offsets and the mask, each with the form or dtype through which it is read."""
    if prod(shape):
        op = operation_of(SCATTER, tuple(kind for _, kind in operands), block._form, (addressing, combine))
        write_now(block, op, [operand for operand, _ in operands])


def _last_of_each(selection: _Selection, valid: Any) -> Value:
    """True for the last of the picks that name each element, which is the one whose value NumPy keeps."""
    device, shape = selection.form.device, selection.picked
    extents = [selection.form.shape[axis] for axis, _ in selection.picks]
    slots = selection.offsets(dict(zip(dict(selection.picks), contiguous_strides(extents))))
    turns = reshape(iota(Value, prod(shape), device), shape)
    if prod(shape) <= FEW_PICKS:  # Comparing all pairs needs no table as long as the axes.
        flat, count = reshape(slots, (prod(shape),)), prod(shape)
        same = compute_in(_INDEX, "equal", reshape(flat, (count, 1)), flat, result=_BOOL)
        winners = reshape(reduce("maximum", where(same, reshape(turns, (count,)), 0, _INDEX), [1], _INDEX), shape)
    else:
        latest = allocate(Value, form_of(device, _INDEX, (prod(extents),)))  # Only the slots in use are cleared.
        at = [(slots, slots._form), (valid, valid._form.broadcast(shape) if isinstance(valid, Value) else _BOOL)]
        addressing = Addressing(0, (0,) * len(shape))
        _put(latest, addressing, shape, [(-1, _INDEX), *at])
        _put(latest, addressing, shape, [(turns, turns._form), *at], "max")
        winners = gather(latest, [(0, slots)], 0, trusted=True)
    last = compute_in(_INDEX, "equal", winners, turns, result=_BOOL)
    return compute_in(_BOOL, "bitwise_and", last, valid)


def scatter(
    target: Value,
    picks: Sequence[Pick],
    place: int,
    source: Any,
    trusted: bool = False,
    distinct: bool = False,
    accumulate: bool = False,
) -> None:
    """Assigns a Value or a number to what `gather` would read. `distinct` picks are known not to repeat.

    With `accumulate`, values are added instead; a GPU does that for elements of at least 32 bits.
    """
    require_writable(target)
    form = target._form
    if is_tracked(target) or (isinstance(source, Value) and is_tracked(source)):
        assign(target, _scattered(target, source, _as_they_are(picks), place, trusted, distinct, accumulate))
        return
    if accumulate and settings.ordered_sums and form.dtype.kind in "fc" and not form.device.is_host:
        _add_on_host(target, picks, place, source, trusted)
        return
    if accumulate and form.dtype.kind == "c" and not form.device.is_host:
        addends = parts(cast(source, form.dtype)) if isinstance(source, Value) else (source.real, source.imag)
        for part, addend in zip(parts(target), addends):
            scatter(part, picks, place, addend, trusted, distinct, accumulate)
        return
    selection = _Selection(form, picks, place, trusted)
    kind: Any
    if isinstance(source, Value):
        common_device((form, source._form))
        kind = fitted(source._form, selection.shape)
        varies = any(kind.strides[place : place + len(selection.picked)])
    else:
        kind, plain = passage(type(source), form.dtype)
        source, varies = plain(source), False
    if not prod(selection.shape):
        return
    mask: Any = True
    if not form.device.is_host:  # There, a bad index raises before anything is written.
        for (_, given), (_, safe) in zip(picks, selection.picks):
            if safe is not given:
                mask = compute_in(_BOOL, "bitwise_and", compute_in(_INDEX, "equal", given, safe, result=_BOOL), mask)
        if varies and not (distinct or accumulate):
            mask = _last_of_each(selection, mask)
    offsets = selection.offsets(form.strides)
    operands = [
        (source, kind),
        (offsets, selection.spread(offsets)),
        (mask, selection.spread(mask) if isinstance(mask, Value) else _BOOL),
    ]
    _put(span(target), selection.addressing, selection.shape, operands, "add" if accumulate else None)


def _add_on_host(target: Value, picks: Sequence[Pick], place: int, source: Any, trusted: bool) -> None:
    host = get_device("cpu")
    total, source = moved(target, host), moved(source, host) if isinstance(source, Value) else source
    scatter(total, [(axis, moved(index, host)) for axis, index in picks], place, source, trusted, accumulate=True)
    assign(target, moved(total, target._form.device))


def scatter_maximum(target: Value, picks: Sequence[Pick], source: Value) -> None:
    """Raises each picked integer, of 32 or 64 bits, to its value in the source. The picks are trusted, and go first."""
    selection = _Selection(target._form, picks, 0, trusted=True)
    offsets = selection.offsets(target._form.strides)
    operands = [(source, fitted(source._form, selection.shape)), (offsets, selection.spread(offsets)), (True, _BOOL)]
    _put(span(target), selection.addressing, selection.shape, operands, "max")


@differentiable
def _scattered(
    old: Value, source: Any, picks: Sequence[Pick], place: int, trusted: bool, distinct: bool, accumulate: bool
) -> Value:
    result = copy(old)
    scatter(result, picks, place, source, trusted, distinct, accumulate)
    return result


@_scattered.gradient("old")
def _(gradient: Value, picks: Sequence[Pick], place: int, trusted: bool, accumulate: bool) -> Value:
    return gradient if accumulate else _scattered(gradient, 0, picks, place, trusted, False, False)


@_scattered.gradient("source")
def _(gradient: Value, picks: Sequence[Pick], place: int, trusted: bool) -> Value:
    return gather(gradient, picks, place, trusted)
