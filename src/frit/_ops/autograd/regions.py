"""The gradients of views and of writes. Both come down to where a view's elements lie among those of its parent."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import prod
from typing import NamedTuple

from frit import _dtypes as dtypes
from frit._graph.record import allocate
from frit._graph.value import Storage, locate, stored, view
from frit._ops.access.positions import iota, scatter
from frit._ops.autograd.rules import WRITE
from frit._ops.autograd.tape import taping
from frit._ops.elementwise import RULES_KEPT, assign, copy, full, laid_out, result_order
from frit._ops.operand import Operand
from frit._ops.splicing import spliced
from frit._ops.views import reshaped_form
from frit._primitives.form import Form, form_of


class Region(NamedTuple):
    """A view's place in a block that has the parent's elements, in their order in memory, and no others."""

    block: Form  # with the parent's shape
    flipped: tuple[int, ...]  # the axes along which the parent runs backwards
    form: Form  # the view's, in the block, with an extent of 1 on the repeated axes
    shift: int
    repeated: tuple[int, ...]  # the axes along which the view is broadcast
    is_all: bool


class Piece(NamedTuple):
    """The gradient of some of a value's elements."""

    gradient: Operand
    region: Region


def _is_dense(form: Form) -> bool:
    return not form.low and not form.overlaps and form.high == form.size


@lru_cache(RULES_KEPT)
def region_of(parent: Form, form: Form, shift: int) -> Region:
    order = parent.memory_order()
    block = laid_out(parent.device, parent.dtype, parent.shape, order)
    # Positions count bytes, since a real value may be a view of a complex one, or the reverse.
    size, own = parent.dtype.itemsize, form.dtype.itemsize
    steps = [(abs(parent.strides[axis]) * size, block.strides[axis] * size) for axis in order if parent.shape[axis] > 1]

    def place(position: int) -> int:
        left, found = position * own - parent.low * size, 0
        for stride, packed in steps:
            digit, left = divmod(left, stride)
            found += digit * packed
        return (found + left) // own

    if parent.overlaps or form.dtype.real is not parent.dtype.real:
        raise NotImplementedError(f"frit has no derivative for viewing the memory of this {parent} as {form}")
    repeated = tuple(axis for axis, extent in enumerate(form.shape) if extent > 1 and not form.strides[axis])
    shape = tuple(1 if axis in repeated else extent for axis, extent in enumerate(form.shape))
    start = place(shift)
    inner = form.viewed(
        shape, tuple(place(shift + stride) - start if extent > 1 else 0 for extent, stride in zip(shape, form.strides))
    )
    flipped = tuple(axis for axis, stride in enumerate(parent.strides) if stride < 0)
    is_all = not flipped and form.dtype is parent.dtype and inner.size == block.size and _is_dense(inner)
    return Region(block, flipped, inner, start, repeated, is_all)


def _flipped(value: Operand, axes: Sequence[int]) -> Operand:
    if not axes:
        return value
    form = value._form
    strides = tuple(-stride if axis in axes else stride for axis, stride in enumerate(form.strides))
    return view(value, form.viewed(form.shape, strides), sum((form.shape[a] - 1) * form.strides[a] for a in axes))


@lru_cache(RULES_KEPT)
def _unviewed(gradient: Form, form: Form, block: Form) -> Form | None:
    """How a gradient for a view of all of the block can be seen as one for the block."""
    order = block.memory_order()
    found = reshaped_form(gradient.permuted(form.memory_order()), block.permuted(order).shape)
    return found and found.permuted([order.index(axis) for axis in range(len(order))])


def gradient_of_view(gradient: Operand, parent: Form, form: Form, shift: int) -> Operand | Piece:
    if not form.size:
        return full(Operand, parent.viewed(parent.shape), 0)
    region = region_of(parent, form, shift)
    if region.repeated:
        gradient = gradient.sum(region.repeated, keepdims=True)
    if not region.is_all:
        return Piece(gradient, region)
    found = _unviewed(gradient._form, region.form, region.block)
    if found is None or (taping() and gradient._form.overlaps):
        gradient = copy(gradient, order=region.form.memory_order())
        found = _unviewed(gradient._form, region.form, region.block)
    assert found is not None
    return view(gradient, found)


@lru_cache(256)
def _tile_their_block(regions: tuple[Region, ...]) -> bool:
    """Whether they are consecutive slices along one axis, which leave nothing out."""
    block = regions[0].block
    if sum(region.form.size for region in regions) != block.size:
        return False
    spans = set()
    for region in regions:
        if region.form.dtype is not block.dtype or region.form.overlaps:
            return False
        ends = region.shift + region.form.low, region.shift + region.form.high - 1
        box = [[end // stride % extent for end in ends] for extent, stride in zip(block.shape, block.strides)]
        cut = [axis for axis, (first, last) in enumerate(box) if (first, last) != (0, block.shape[axis] - 1)]
        if len(cut) != 1 or prod(last - first + 1 for first, last in box) != region.form.size:
            return False
        spans.add((cut[0], *box[cut[0]]))
    return len(spans) == len(regions) and all(a[0] == b[0] and a[2] + 1 == b[1] for a, b in pairwise(sorted(spans)))


def _already_joined(pieces: Sequence[Piece]) -> Operand | None:
    """The block, if one call has produced all of its pieces in their places."""
    places = set()
    for gradient, region in pieces:
        (node, offset), form = locate(gradient), gradient._form
        pairs = zip(form.shape, form.strides, region.form.strides)
        if form.dtype is not region.form.dtype or any(extent > 1 and a != b for extent, a, b in pairs):
            return None
        places.add((node, offset - region.shift))
    if len(places) > 1 or taping() or any(each._node is None and each._storage.loans for each, _ in pieces):
        return None
    node, offset = places.pop()
    return stored(Operand, pieces[0].region.block, Storage(node, node.nbytes), offset, None, False)


def _spliced(pieces: Sequence[Piece]) -> Operand | None:
    """For pieces that tile their block, if they are slices that have kept its axes."""
    block, form = pieces[0].region.block, pieces[0].region.form
    for _, region in pieces:
        strides = zip(region.form.shape, region.form.strides, block.strides)
        if len(region.form.shape) != len(block.shape) or any(extent > 1 and a != b for extent, a, b in strides):
            return None
    axis = next(axis for axis, extent in enumerate(block.shape) if extent != form.shape[axis])
    return spliced([piece.gradient for piece in sorted(pieces, key=lambda piece: piece.region.shift)], axis, block)


def _add_overlapping(block: Operand, gradient: Operand, region: Region) -> None:
    form, rank = region.form, len(region.form.shape)
    positions = full(Operand, form_of(form.device, dtypes.int64, ()), region.shift)
    for axis, (extent, stride) in enumerate(zip(form.shape, form.strides)):
        positions += iota(Operand, extent, form.device).reshape((extent, *(1,) * (rank - 1 - axis))) * stride
    flat = view(block, form.viewed((block._form.nbytes // form.dtype.itemsize,)))
    total = copy(flat, form.dtype.working)
    scatter(total, [(0, positions)], 0, gradient, trusted=True, accumulate=True)
    assign(flat, total)


def joined(pieces: Sequence[Piece]) -> Operand:
    """The gradient of a value, from those of parts of it."""
    first = pieces[0].region
    tiled = len(pieces) > 1 and _tile_their_block(tuple([piece.region for piece in pieces]))
    block = _already_joined(pieces) if tiled else None
    if block is None and tiled:
        block = _spliced(pieces)
    if block is None:
        block = allocate(Operand, first.block) if tiled else full(Operand, first.block, 0)
        for count, (gradient, region) in enumerate(pieces):
            if region.form.overlaps:
                _add_overlapping(block, gradient, region)
            else:
                target = view(block, region.form, region.shift)
                assign(target, gradient if tiled or not count else target + gradient)
    return _flipped(block, first.flipped)


def _in_block(gradient: Operand, region: Region) -> Operand:
    return copy(_flipped(gradient, region.flipped), order=region.block.memory_order())


@WRITE.gradient("old")
def _(gradient: Operand, region: tuple[Form, Form, int] | None) -> Operand:
    if region is None:
        form = gradient._form
        return full(Operand, laid_out(form.device, form.dtype, form.shape, result_order([form])), 0)
    place = region_of(*region)
    block = _in_block(gradient, place)
    assign(view(block, place.form, place.shift), 0)
    return _flipped(block, place.flipped)


@WRITE.gradient("source")
def _(gradient: Operand, region: tuple[Form, Form, int] | None) -> Operand:
    if region is None:
        return gradient
    place = region_of(*region)
    return view(_in_block(gradient, place), place.form, place.shift)
