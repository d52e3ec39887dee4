"""Functions that build a larger array from pieces or repeats."""

from collections.abc import Sequence
from math import prod
from operator import index
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index

from frit import _dtypes as dtypes
from frit._graph.value import Value, view
from frit._ops import elementwise as ops
from frit._ops import joining
from frit._ops.access import positions
from frit._ops.access.indexing import add_at
from frit._ops.access.positions import gather
from frit._ops.access.slicing import sliced
from frit._ops.layouts import rearranged
from frit._ops.reduce import reduce, scan
from frit._ops.views import broadcast_to, reshape
from frit._primitives.form import Shape
from frit.numpy._arguments import along_axis, axis_of, flat, shape_of
from frit.numpy._door import PYTHON_NUMBERS, Door, dtype_of, promoted, require_cast, scalar_of
from frit.numpy._functions.creation import converted, zeros
from frit.numpy._functions.shapes import owning
from frit.numpy._left_to_numpy import when_small
from frit.numpy._registry import native


def _pieces(door: Door, arrays: Any) -> list[Any]:
    if not hasattr(arrays, "__getitem__"):
        raise TypeError(f"expected a sequence of arrays, got {type(arrays).__name__}")
    pieces = list(map(door.array, arrays))
    if not pieces:
        raise ValueError("need at least one array to concatenate")
    return pieces


def _joined_dtype(door: Door, pieces: Sequence[Any], out: Any, dtype: Any, casting: Any) -> dtypes.DType:
    kinds = {piece._form.dtype: piece for piece in pieces}
    if out is not None and dtype is not None:
        raise TypeError("concatenate() only takes `out` or `dtype` as an argument, but both were provided.")
    if out is not None:
        dtype = door.target(out).dtype
    common = promoted(*kinds.values()) if dtype is None else dtype_of(dtype)
    for kind in kinds:
        require_cast(kind, common, casting)
    return common


@native("concatenate", "concat")
def concatenate(
    door: Door, arrays: Any, /, axis: Any = 0, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind"
) -> Any:
    pieces = _pieces(door, arrays)
    if axis is None:
        if PYTHON_NUMBERS & set(map(type, arrays)) and dtype is None:
            weak = promoted(*map(door.operand, arrays))
            pieces = [ops.cast(piece, weak) for piece in pieces]
        pieces, axis = list(map(flat, pieces)), 0
    if not pieces[0].ndim:
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    axis = axis_of(axis, pieces[0])
    return door.result(joining.concatenate(pieces, axis, _joined_dtype(door, pieces, out, dtype, casting)), out)


@native()
def stack(
    door: Door, arrays: Any, axis: Any = 0, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind"
) -> Any:
    pieces = _pieces(door, arrays)
    axis = normalize_axis_index(axis, pieces[0].ndim + 1)
    return door.result(joining.stack(pieces, axis, _joined_dtype(door, pieces, out, dtype, casting)), out)


def with_rank(piece: Any, rank: int) -> Any:
    """With axes put in front until there are that many."""
    return piece if piece.ndim >= rank else sliced(piece, (None,) * (rank - piece.ndim))


@native()
def hstack(door: Door, tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> Any:
    pieces = [with_rank(piece, 1) for piece in _pieces(door, tup)]
    return concatenate(door, pieces, 0 if pieces[0].ndim == 1 else 1, dtype=dtype, casting=casting)


@native("vstack", "row_stack")
def vstack(door: Door, tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> Any:
    return concatenate(door, [with_rank(piece, 2) for piece in _pieces(door, tup)], dtype=dtype, casting=casting)


@native()
def dstack(door: Door, tup: Any) -> Any:
    return concatenate(door, [rearranged(piece, numpy.atleast_3d) for piece in _pieces(door, tup)], 2)


@native()
def column_stack(door: Door, tup: Any) -> Any:
    return concatenate(door, [piece if piece.ndim > 1 else with_rank(piece, 2).T for piece in _pieces(door, tup)], 1)


@native()
def append(door: Door, arr: Any, values: Any, axis: Any = None) -> Any:
    return concatenate(door, (door.convert(arr), door.convert(values)), axis)


def _depth(blocks: Any) -> int:
    """How deeply the lists are nested, which must be the same everywhere."""
    if type(blocks) is tuple:
        raise TypeError("only lists can arrange blocks, and np.block does not convert a tuple to an array")
    if type(blocks) is not list:
        return 0
    depths = set(map(_depth, blocks))
    if len(depths) != 1:
        raise ValueError("List depths are mismatched" if depths else "A list of blocks cannot be empty")
    return depths.pop() + 1


@native(left_to_numpy=when_small)
def block(door: Door, arrays: Any) -> Any:
    def rank_of(blocks: Any) -> int:
        return max(map(rank_of, blocks)) if type(blocks) is list else door.convert(blocks).ndim

    def joined(blocks: Any, level: int) -> Any:
        if not level:
            return with_rank(door.convert(blocks), rank)
        return concatenate(door, [joined(each, level - 1) for each in blocks], -level)

    depth = _depth(arrays)
    rank = max(depth, rank_of(arrays))
    return joined(arrays, depth) if depth else converted(door.convert(arrays), None, "C", True)


@native()
def roll(door: Door, a: Any, shift: Any, axis: Any = None) -> Any:
    a = door.array(a)
    if axis is None:
        return reshape(roll(door, flat(a), shift, 0), a.shape)
    pairs = numpy.broadcast(shift, axis)
    if pairs.ndim > 1:
        raise ValueError("'shift' and 'axis' should be scalars or 1D sequences")
    shifts = [0] * a.ndim
    for step, one in pairs:
        shifts[axis_of(one, a)] += int(step)
    return positions.roll(a, shifts)


def _spread(a: Any, shape: Sequence[int], strides: Sequence[int], merged: Shape) -> Any:
    """A copy of a view with repeated elements, whose axes are then merged."""
    repeated = view(a, a._form.viewed(tuple(shape), tuple(strides)))
    return owning(reshape(ops.copy(repeated, order=range(len(shape))), merged))


@native()
def tile(door: Door, A: Any, reps: Any) -> Any:
    counts = shape_of(reps)
    a = with_rank(door.array(A), len(counts))
    if set(counts) <= {1}:
        return converted(a, None, "K", True)
    pairs = list(zip((1,) * (a.ndim - len(counts)) + counts, a.shape))
    strides = [step for stride in a._form.strides for step in (0, stride)]
    return _spread(a, [extent for pair in pairs for extent in pair], strides, tuple(map(prod, pairs)))


def cycled(door: Door, values: Any, count: int) -> Any:
    """That many of an array's elements, in C order, starting again when they run out. It may be a view."""
    values = flat(values)
    return (values if values.size >= count else tile(door, values, -(-count // values.size)))[:count]


@native(left_to_numpy=when_small)
def resize(door: Door, a: Any, new_shape: Any) -> Any:
    a, shape = door.convert(a), shape_of(new_shape)
    return reshape(cycled(door, ops.copy(a), prod(shape)), shape) if a.size else zeros(door, shape, a.dtype)


@native(method=True)
def repeat(door: Door, a: Any, repeats: Any, axis: Any = None) -> Any:
    a, axis = along_axis(door.array(a), axis)
    shape, strides, after = a.shape, a._form.strides, axis + 1
    if not isinstance(repeats, int | numpy.integer):
        counts = door.convert(repeats if isinstance(repeats, Value | numpy.ndarray) else numpy.array(repeats, int))
        require_cast(counts._form.dtype, dtypes.int64, "safe")
        if counts.ndim > 1:
            raise ValueError(f"expected one count or a vector of them, got an array of shape {counts.shape}")
        if counts.size != 1:
            return gather(a, [(axis, _repeated_positions(door, broadcast_to(counts, (shape[axis],))))], axis, True)
        repeats = counts.item()
    (count,) = shape_of(repeats)
    merged = (*shape[:axis], shape[axis] * count, *shape[after:])
    return _spread(a, (*shape[:after], count, *shape[after:]), (*strides[:after], 0, *strides[after:]), merged)


def _repeated_positions(door: Door, counts: Any) -> Any:
    """Each position as often as its count says: a running sum of marks at the ends of the runs."""
    if not counts.size:
        return zeros(door, 0, int)
    if scalar_of(reduce("minimum", counts, [0], dtypes.int64)) < 0:
        raise ValueError("repeats may not contain negative values.")
    ends = scan("add", counts, 0, dtypes.int64)
    total = index(ends[-1])
    marks = zeros(door, total + 1, int)
    add_at(marks, [ends], 1)
    return scan("add", marks[:total], 0, dtypes.int64)
