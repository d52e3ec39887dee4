"""Lays many values end to end in one vector, for a collective to carry, and takes them out again."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy

from frit._graph.record import record
from frit._graph.value import V, view
from frit._ops.elementwise import copy, laid_out
from frit._ops.views import permute, reshape
from frit._primitives.form import Form
from frit._primitives.library import Opaque
from frit._primitives.node import Array, Operation, operation_of
from frit._runtime.device import Buffer


class _EndToEnd(Opaque):
    """(vectors...): one node and one plan, where `concatenate` would run a plan for each piece."""

    name = "end_to_end"

    def routine(self, op: Operation) -> Callable[..., None]:
        sizes = [op.form(place).nbytes for place in range(len(op.operands))]
        starts, copy_bytes = list(accumulate(sizes, initial=0)), op.result.device.copy

        def issue(*addresses: int) -> None:
            for address, start, size in zip(addresses, starts, sizes):
                copy_bytes(Buffer(addresses[-1] + start, size), Buffer(address, size))

        return issue

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        numpy.concatenate(operands, out=out)


_END_TO_END = _EndToEnd()


def flat(value: V, like: Form) -> V:
    """A contiguous vector of its elements, in the order that they would have in `like`. It copies only if it must."""
    form = value._form
    if form.contiguous and like.contiguous:
        return view(value, form.viewed((form.size,)))
    turned = permute(value, like.memory_order())
    return reshape(turned if turned._form.contiguous else copy(turned, order=range(len(form.shape))), (form.size,))


def end_to_end(vectors: Sequence[V]) -> V:
    """They are contiguous, and of one dtype and device. The result has a storage of its own."""
    filled = [vector for vector in vectors if vector._form.size] or vectors[:1]
    if len(filled) == 1:
        return copy(filled[0])
    forms = tuple(vector._form for vector in filled)
    result = forms[0].viewed((sum(form.size for form in forms),))
    return record(vectors[0]._cls, operation_of(_END_TO_END, forms, result), filled)


def shaped(vector: V, start: int, like: Form) -> V:
    """The view of a contiguous vector from `start` on that undoes `flat`."""
    form = vector._form
    if like.contiguous:
        return view(vector, form.viewed(like.shape), start)
    return view(vector, laid_out(form.device, form.dtype, like.shape, like.memory_order()), start)


def taken_out(vector: V, start: int, like: Form) -> V:
    """A copy of that view in `like`'s dtype. It is only recorded, so what reads it next reads the vector itself."""
    return copy(shaped(vector, start, like), like.dtype)
