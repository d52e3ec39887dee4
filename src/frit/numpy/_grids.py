"""`mgrid`, `ogrid`, `r_` and `c_`: the objects that make arrays from subscripts."""

from functools import partial
from typing import Any

import numpy

from frit._ops.layouts import rearranged
from frit.numpy._door import NUMBERS, Door, Unsupported, promoted
from frit.numpy._functions.joining import concatenate, with_rank
from frit.numpy._functions.ranges import dense_grid
from frit.numpy._host import arrays_among, mapped, on_host
from frit.numpy._left_to_numpy import when_small
from frit.numpy._ndarray import DOOR
from frit.numpy._registry import Function, Native, published


class _Subscripted:
    def __init__(self, function: Function) -> None:
        self._function = function

    def __getitem__(self, key: Any) -> Any:
        return self._function(key)


def _joined(layout: tuple[int, int, int], door: Door, key: Any) -> Any:
    """`layout` has the axis, the least rank, and where the axes of a piece with fewer go. A string can change them."""
    items = list(key) if isinstance(key, tuple) else [key]
    if isinstance(items[0], str):
        if items[0] in ("r", "c"):
            raise Unsupported
        numbers = list(map(int, items.pop(0).split(",")))
        layout = (*numbers, *layout[len(numbers) :])[:3]  # type: ignore[assignment]
    axis, rank, place = layout
    pieces, kinds = [], []
    for item in items:
        if isinstance(item, str):
            raise ValueError("special directives must be the first entry.")
        piece = door.convert(numpy.r_[item] if isinstance(item, slice) else item)
        kinds.append(item if type(item) in NUMBERS else piece)
        own, piece = piece.ndim, with_rank(piece, rank)
        if place != -1 and own < rank and type(item) not in NUMBERS:
            added, axes = rank - own, list(range(rank))
            start = place + added + 1 if place < 0 else place
            order = axes[:start] + axes[added:] + axes[start:added]
            piece = rearranged(piece, numpy.swapaxes, -1, place) if isinstance(item, slice) else piece.transpose(order)
        pieces.append(piece)
    dtype = promoted(*kinds).numpy
    pieces = [
        with_rank(door.convert(dtype.type(kind)), rank) if type(kind) in NUMBERS else piece
        for kind, piece in zip(kinds, pieces)
    ]
    return concatenate(door, pieces, axis, dtype=dtype)


def subscripted(door: Door) -> list[_Subscripted]:
    """The four, in that order. NumPy works out a grid's short axes, and the device spreads them."""

    def sparse(key: Any) -> Any:
        return on_host(door, numpy.ogrid.__getitem__, (key,), {})

    def dense(key: Any) -> Any:
        if isinstance(key, slice):
            return sparse(key)
        return dense_grid(mapped(door.adopt, numpy.ogrid[key]))

    def joined(name: str, layout: tuple[int, int, int]) -> Function:
        real = getattr(numpy, name).__getitem__
        version = published(door, name, real, Native(partial(_joined, layout), left_to_numpy=when_small))
        return lambda key: version(key) if arrays_among(door.cls, [key]) else on_host(door, real, (key,), {})

    return list(map(_Subscripted, (dense, sparse, joined("r_", (0, 1, -1)), joined("c_", (-1, 2, 0)))))


mgrid, ogrid, r_, c_ = subscripted(DOOR)
