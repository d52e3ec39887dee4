"""Joins values along an axis: one allocation, then a write for each piece."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy

from frit._config import settings
from frit._dtypes import DType
from frit._graph.evaluate import evaluate
from frit._graph.exchange import peek, poke
from frit._graph.record import allocate
from frit._graph.value import V, view
from frit._graph.write import HOST_WRITE_ELEMENTS
from frit._ops.access.slicing import along
from frit._ops.autograd.tape import Origin, attach, origins_of, switched
from frit._ops.elementwise import RULES_KEPT, assign, common_device, laid_out
from frit._ops.splicing import spliced
from frit._ops.views import restrided
from frit._primitives.elementwise import converted
from frit._primitives.form import Form, Shape
from frit._primitives.node import Array


def _joined_shape(forms: Sequence[Form], axis: int, extent: int) -> Shape:
    first = forms[0].shape
    for shape in (form.shape for form in forms):
        if len(shape) != len(first):
            raise ValueError(
                f"all the input arrays must have same number of dimensions, got {len(first)} and {len(shape)}"
            )
        if shape[:axis] != first[:axis] or shape[axis + 1 :] != first[axis + 1 :]:
            raise ValueError(
                "all the input array dimensions except for the concatenation axis must match exactly, "
                f"got shapes {first} and {shape} for axis {axis}"
            )
    return (*first[:axis], extent, *first[axis + 1 :])


def _joined_order(forms: Sequence[Form]) -> list[int]:
    """The axes, outermost first. One moves outside another only if it lies so in every piece where both are long."""
    order: list[int] = []
    for axis in range(len(forms[0].shape)):
        place = len(order)
        for earlier, other in reversed(list(enumerate(order))):
            long = [form for form in forms if 1 not in (form.shape[axis], form.shape[other])]
            if any(abs(form.strides[axis]) <= abs(form.strides[other]) for form in long):
                break
            if long:
                place = earlier
        order.insert(place, axis)
    return order


class _Joined(Origin):
    __slots__ = ("axis", "extents")
    name = "concatenate"

    axis: int
    extents: list[int]

    def backward(self, gradient: Any, needed: Sequence[bool]) -> list[Any]:
        bounds = pairwise(accumulate(self.extents, initial=0))
        return [along(gradient, self.axis, slice(*pair)) if wanted else None for pair, wanted in zip(bounds, needed)]


def concatenate(pieces: Sequence[V], axis: int, dtype: DType, order: Sequence[int] | None = None) -> V:
    """`axis` is one of the first piece's. The result lies in memory as the pieces do, unless `order` is given."""
    forms = list(dict.fromkeys(piece._form for piece in pieces))
    device = common_device(forms)
    shape = _joined_shape(forms, axis, sum(sum(piece._form.shape[axis : axis + 1]) for piece in pieces))
    form = laid_out(device, dtype, shape, _joined_order(forms) if order is None else order)
    if (result := spliced(pieces, axis, form)) is not None:
        result._form = form  # The two differ at most in the strides of axes of extent 1.
        return result
    origins = origins_of(pieces)
    if origins is None:
        return _written(pieces, axis, form)
    with switched(False):
        result = _written(pieces, axis, form)
    origin = _Joined(result._form, origins)
    origin.axis, origin.extents = axis, [piece._form.shape[axis] for piece in pieces]
    attach(result, origin)
    return result


def _written(pieces: Sequence[V], axis: int, form: Form) -> V:
    result = allocate(pieces[0]._cls, form)

    def fill(out: Array) -> None:
        with numpy.errstate(all="ignore"):
            numpy.concatenate([converted(peek(piece), form.dtype) for piece in pieces], axis, out=out)

    if form.device.is_host and settings.jit != "always" and form.size < HOST_WRITE_ELEMENTS * len(pieces):
        evaluate(pieces)
        poke(result, fill)
        return result
    start = 0
    for piece in pieces:
        assign(view(result, form.viewed(piece._form.shape, form.strides), start * form.strides[axis]), piece)
        start += piece._form.shape[axis]
    return result


@lru_cache(RULES_KEPT)
def _widened(form: Form, axis: int) -> tuple[Form, int]:
    shape, strides = form.shape, form.strides
    return form.viewed((*shape[:axis], 1, *shape[axis:]), (*strides[:axis], 0, *strides[axis:])), 0


def stack(pieces: Sequence[V], axis: int, dtype: DType, order: Sequence[int] | None = None) -> V:
    """Joins pieces of one shape along a new axis."""
    if len({piece._form.shape for piece in pieces}) > 1:
        raise ValueError("all input arrays must have the same shape")
    return concatenate([restrided(piece, _widened, axis) for piece in pieces], axis, dtype, order)
