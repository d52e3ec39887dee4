"""Advanced indexing, by NumPy's rules: keys that hold integer or boolean arrays, as Values or on the host."""

from collections.abc import Sequence
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.exchange import from_host
from frit._graph.value import V, Value, view
from frit._ops.access.along import add_to_picked
from frit._ops.access.compaction import can_pack, flat_nonzero, pack
from frit._ops.access.positions import Pick, gather, out_of_bounds, scatter
from frit._ops.access.slicing import BASIC, sliced, too_many_indices
from frit._ops.autograd.tape import is_tracked
from frit._ops.elements import at_hand
from frit._ops.elementwise import broadcast_shapes, compute_in, result_order, spelled
from frit._ops.update import assign_where
from frit._ops.views import permute, reshape, reshaped_form
from frit._primitives.form import Shape
from frit._primitives.node import Array


def unravel(positions: V, shape: Shape) -> list[V]:
    """The coordinates of positions in C order."""
    coordinates = []
    for extent in reversed(shape[1:]):
        coordinates.append(compute_in(dtypes.int64, "remainder", positions, extent))
        positions = compute_in(dtypes.int64, "floor_divide", positions, extent)
    return [positions, *reversed(coordinates)]


def _shape(index: Value | Array) -> Shape:
    return index._form.shape if isinstance(index, Value) else index.shape


def _is_mask(item: Any) -> bool:
    if isinstance(item, Value):
        return item._form.dtype is dtypes.bool_
    return isinstance(item, numpy.ndarray) and item.dtype == bool


def axes_used(item: Any) -> int:
    return len(_shape(item)) if _is_mask(item) else item is not None and item is not Ellipsis


def _check_mask(shape: Shape, mask: Shape, first: int) -> None:
    for axis, (extent, given) in enumerate(zip(shape[first:], mask), first):
        if extent != given:
            raise IndexError(
                f"boolean index did not match indexed array along axis {axis}; size of axis is {extent} "
                f"but size of corresponding boolean axis is {given}"
            )


def is_known_in_bounds(index: Value | Array, extent: int, axis: int) -> bool:
    """Raises IndexError for integers at hand that are not. Others are left for their kernel to check."""
    integers = at_hand(index) if isinstance(index, Value) else index
    if integers is None:
        return False
    if integers.size and (int(integers.min()) < -extent or int(integers.max()) >= extent):
        raise out_of_bounds(int(integers[(integers < -extent) | (integers >= extent)][0]), extent - 1, axis)
    return True


class Selection:
    """A key, worked out for one value: a view of it, the picks from that view, and where their shape goes."""

    def __init__(self, value: Value, key: Sequence[Any]) -> None:
        shape = value._form.shape
        used = sum(map(axes_used, key))
        if used > len(shape):
            raise too_many_indices(len(shape), used)
        basic: list[Any] = []
        arrays = []  # each with its first axis in the value, and in the view
        places = {}  # the axis of the view at each item that counts as advanced, by its position in the key
        axis = kept = 0
        for position, item in enumerate(key):
            count = len(shape) - used if item is Ellipsis else axes_used(item)
            if type(item) is int or type(item) not in BASIC:
                places[position] = kept
            if type(item) in BASIC:
                basic.append(item)
                kept += 0 if type(item) is int else count + (item is None)
            else:
                arrays.append((item, axis, kept))
                basic += [slice(None)] * count or [None]
                kept += count or 1
            axis += count
        self.view = sliced(value, basic)
        self.place = places[min(places)] if max(places) - min(places) < len(places) else 0
        self.picks: list[Pick] = []
        self.trusted, self.distinct = True, len(arrays) == 1 and _is_mask(arrays[0][0])
        for index, axis, kept in arrays:
            if _is_mask(index):
                _check_mask(shape, _shape(index), axis)
                self._add_mask(self._on_device(index), kept)
            else:
                self.trusted &= is_known_in_bounds(index, shape[axis], axis)
                self.picks.append((kept, self._on_device(index)))
        shapes = [index._form.shape for _, index in self.picks]
        try:
            self.picked = broadcast_shapes(shapes)
        except ValueError:
            listed = " ".join(map(spelled, shapes))
            raise IndexError(
                f"shape mismatch: indexing arrays could not be broadcast together with shapes {listed} "
            ) from None

    def _on_device(self, index: Value | Array) -> Value:
        return index if isinstance(index, Value) else from_host(Value, index, self.view._form.device)

    def _add_mask(self, mask: Value, axis: int) -> None:
        form, extents = self.view._form, mask._form.shape or (1,)
        positions = flat_nonzero(mask)
        if self.distinct:  # With no other picks, the mask's axes may become one.
            merged = reshaped_form(form, (*form.shape[:axis], mask._form.size, *form.shape[axis + len(extents) :]))
            if merged is not None:
                self.view, extents = reshape(self.view, merged.shape), (mask._form.size,)
        self.picks += enumerate(unravel(positions, extents), axis)


def select(value: V, key: Sequence[Any]) -> V:
    """`value[key]`. As in NumPy, the picked axes are outermost in memory, and the others keep their order there."""
    mask = key[0]
    is_whole_mask = len(key) == 1 and isinstance(mask, Value) and _is_mask(mask) and _shape(mask) == value._form.shape
    if is_whole_mask and can_pack(value) and not is_tracked(value):
        return pack(value, mask)
    selection = Selection(value, key)
    source, picks, rank = selection.view, dict(selection.picks), len(selection.picked)
    rest = [axis for axis in range(len(source._form.shape)) if axis not in picks]
    indices, inner, outer = list(picks.values()), result_order([source._form.permuted(rest)]), list(range(rank))
    if rank > 1 and source._form.permuted(rest).size == 1:
        forms = [index._form.broadcast(selection.picked) for index in indices]
        outer = result_order(forms)
        indices = [view(index, form.permuted(outer)) for index, form in zip(indices, forms)]
    source = permute(source, [*picks, *(rest[axis] for axis in inner)])
    result = gather(source, list(enumerate(indices)), 0, selection.trusted)
    others = [rank + inner.index(axis) for axis in range(len(rest))]
    axes = [*others[: selection.place], *map(outer.index, range(rank)), *others[selection.place :]]
    return result if axes == sorted(axes) else permute(result, axes)  # type: ignore[return-value]


def assign_at(target: Value, key: Sequence[Any], source: Any) -> None:
    """`target[key] = source`, for a Value or a number."""
    shape, mask = target._form.shape, key[0]
    if (
        _is_mask(mask)
        and isinstance(mask, Value)
        and all(type(item) is slice and item == slice(None) for item in key[1:])
    ):
        spare = len(shape) - len(mask._form.shape)
        if spare >= len(key) - 1 and (not isinstance(source, Value) or len(source._form.shape) <= spare):
            _check_mask(shape, mask._form.shape, 0)
            assign_where(target, source, sliced(mask, (..., *(None,) * spare)) if spare else mask)
            return
    selection = Selection(target, key)
    scatter(selection.view, selection.picks, selection.place, source, selection.trusted, selection.distinct)


def add_at(target: Value, key: Sequence[Any], source: Any) -> None:
    """Adds to each selected element, once for each time that it is selected."""
    selection = Selection(target, key)
    add_to_picked(selection.view, selection.picks, selection.place, source, selection.trusted)
