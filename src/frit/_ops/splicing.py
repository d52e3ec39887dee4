"""Joins a few small values as one node. Writing them into place would cut the graph, which costs a GPU more."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from frit._graph.value import Value
from frit._ops.access.along import coordinates
from frit._ops.access.positions import gather, iota
from frit._ops.access.slicing import along
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import cast, copy, where
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._primitives.form import Form

MOST_PIECES = 4
MOST_BYTES = 1 << 24  # Every element is read from each piece, and not in vectors.


@fused
def _chosen(axis: int, order: tuple[int, ...], *pieces: Operand) -> Operand:
    turned, axis = [piece.permute(order) for piece in pieces], order.index(axis)
    *starts, extent = accumulate((piece.shape[axis] for piece in turned), initial=0)
    shape, device = (*turned[0].shape[:axis], extent, *turned[0].shape[axis + 1 :]), pieces[0].device
    result = None
    for piece, start in zip(turned, starts):
        index = (iota(Operand, extent, device) - start).call("maximum", 0).call("minimum", piece.shape[axis] - 1)
        part = gather(piece, [(axis, index)], axis, trusted=True)
        result = part if result is None else where(coordinates(shape, axis, device) >= start, part, result, part.dtype)
    assert result is not None
    return copy(result, order=range(len(order))).permute([order.index(each) for each in range(len(order))])


@differentiable
def _spliced(a: Value, b: Value, c: Any, d: Any, axis: int, order: tuple[int, ...], extents: Sequence[int]) -> Value:
    return _chosen(axis, order, *(a, b, c, d)[: len(extents)])


@_spliced.gradient("a", "b", "c", "d")
def _(gradient: Operand, needed: Sequence[bool], axis: int, extents: Sequence[int]) -> list[Operand | None]:
    bounds = list(accumulate(extents, initial=0))
    return [along(gradient, axis, slice(*bounds[at : at + 2])) if wanted else None for at, wanted in enumerate(needed)]


def spliced(pieces: Sequence[Value], axis: int, form: Form) -> Any:
    """The pieces joined along the axis, in a value of that form; None if they are better written into it."""
    if form.device.is_host or not 1 < len(pieces) <= MOST_PIECES or form.nbytes > MOST_BYTES:
        return None
    if not all(piece._form.size for piece in pieces):
        return None
    extents = tuple([piece._form.shape[axis] for piece in pieces])
    given = [*(cast(piece, form.dtype) for piece in pieces), None, None][:MOST_PIECES]
    return _spliced(*given, axis, tuple(form.memory_order()), extents)
