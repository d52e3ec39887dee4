"""Where attention's results lie in the blocks that its two calls fill. All of it depends on forms alone."""

from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from frit import _dtypes as dtypes
from frit._ops.elementwise import RULES_KEPT, laid_out
from frit._ops.library import Packing
from frit._primitives.calls.attention import ATTENTION, ATTENTION_GRADIENT
from frit._primitives.form import Form, form_of
from frit._primitives.node import Operation, operation_of
from frit._runtime.attention import Attention, Place, Places


class Settings(NamedTuple):
    scale: float
    causal: bool = False
    dropout: float = 0.0
    may_use_vendor: bool = True
    like_query: bool = True  # whether the result's axes lie in the order of the query's, rather than in C order


class Layout(NamedTuple):
    """`parts` has the form of each result, and its first byte in the block."""

    op: Operation
    parts: tuple[tuple[Form, int], ...]


def _place(form: Form, position: int, shift: int = 0) -> Place:
    strides = tuple(stride if extent > 1 else 0 for extent, stride in zip(form.shape, form.strides))
    return Place(position, shift, form.dtype, form.shape, (*strides[:3], form.strides[3] if form.shape[3] > 1 else 1))


def _like(form: Form, size: int) -> Form:
    """Dense, with rows of that size, and its other axes in the same order unless one is broadcast."""
    is_broadcast = form.distinct < form.size
    order = [0, 1, 2] if is_broadcast else [axis for axis in form.memory_order() if axis != 3]
    return laid_out(form.device, form.dtype, (*form.shape[:3], size), [*order, 3])


def _widest_head(query: Form) -> int:
    """On a GPU, the kernels' smallest tiles take up to 96 rows of shared memory, padded to a power of two."""
    if query.device.is_host:
        return 1024
    return min(512, 1 << (query.device.target.shared_bytes // (96 * query.dtype.itemsize + 1)).bit_length() - 1)


@lru_cache(RULES_KEPT)
def forward_layout(query: Form, key: Form, value: Form, mask: Form | None, settings: Settings) -> Layout | None:
    """The operands are the query, key, value, mask if any, and seed if any. The one part is the result.

    None if the kernels cannot take it.
    """
    if not (query.size and key.size and value.size) or max(query.shape[3], value.shape[3]) > _widest_head(query):
        return None
    device, dtype, rows = query.device, query.dtype, query.shape[:3]
    out = _like(query, value.shape[3]) if settings.like_query else query.viewed((*rows, value.shape[3]))
    is_biased = mask is not None and mask.dtype is not dtypes.bool_
    is_quick = dtype.is_half and not device.is_host and not is_biased and settings.scale > 0
    statistics = form_of(device, dtype.working, (*rows, 1 if is_quick else 2))
    packing = Packing((out, statistics))
    arrays = (query, key, value) if mask is None else (query, key, value, mask)
    operands = (*arrays, dtypes.int64) if settings.dropout else arrays
    block = len(operands)
    places = Places(
        _place(query, 0),
        _place(key, 1),
        _place(value, 2),
        None if mask is None else _place(mask.broadcast((*rows, key.shape[2])), 3),
        _place(out, block, packing.shifts[0]),
        _place(statistics, block, packing.shifts[1]),
    )
    problem = Attention(places, settings.scale, settings.causal, settings.dropout, len(arrays), settings.may_use_vendor)
    return Layout(operation_of(ATTENTION, operands, packing.form, problem), ((out, packing.shifts[0]),))


def _runs(form: Form) -> tuple[int, int, int] | None:
    """If its elements are evenly spaced runs of adjacent ones: how many runs, how far apart, and how long."""
    count, spacing, length = 1, 0, 1
    for axis in reversed(form.memory_order()):
        extent, stride = form.shape[axis], form.strides[axis]
        if extent == 1:
            continue
        if count == 1 and stride == length:
            length *= extent
        elif count == 1 or stride == count * spacing:
            count, spacing = count * extent, spacing if count > 1 else stride
        else:
            return None
    return count, spacing, length


def _are_tiling(forms: tuple[Form, ...], offsets: tuple[int, ...]) -> bool:
    """Whether, at those offsets, they fill a stretch from its start, with no gap and no overlap."""
    order = sorted(range(len(forms)), key=offsets.__getitem__)
    runs = [found for number in order if (found := _runs(forms[number]))]
    if len(runs) < len(forms) or any(form.strides[3] != 1 for form in forms):
        return False
    *starts, width = accumulate((length for _, _, length in runs), initial=0)
    count = runs[0][0]
    return sorted(offsets) == starts and all(run[:2] == (count, width if count > 1 else 0) for run in runs)


@lru_cache(RULES_KEPT)
def backward_layout(
    query: Form,
    key: Form,
    value: Form,
    mask: Form | None,
    settings: Settings,
    d_out: Form,
    offsets: tuple[int, ...] | None,
    with_mask: bool,
) -> Layout:
    """The operands are the forward call's, its block, and the result's gradient. The parts are the gradients.

    `offsets` are given if the query, key and value are views of one storage. If they tile it, as those of a fused
    projection do, their gradients tile the start of the block in the same way, and are thus that storage's gradient.
    """
    forward, inputs = forward_layout(query, key, value, mask, settings), (query, key, value)
    assert forward is not None
    scores = form_of(query.device, query.dtype.working, (*query.shape[:3], key.shape[2]))
    extra = (scores,) if with_mask else ()
    if offsets is not None and _are_tiling(inputs, offsets):
        packing = Packing((query.viewed((sum(form.size for form in inputs),)), *extra))
        forms = (*inputs, *extra)
        shifts = (*(offset * query.dtype.itemsize for offset in offsets), *packing.shifts[1:])
    else:
        forms = (*(_like(form, form.shape[3]) for form in inputs), *extra)
        packing = Packing(forms)
        shifts = tuple(packing.shifts)
    operands, problem = (*forward.op.operands, forward.op.result, d_out), forward.op.parameter
    results = [_place(form, len(operands), shift) for form, shift in zip(forms, shifts)]
    places = [*problem.places[:6], _place(d_out, len(operands) - 1), *results]
    problem = problem._replace(places=Places(*places))
    return Layout(operation_of(ATTENTION_GRADIENT, operands, packing.form, problem), tuple(zip(forms, shifts)))
