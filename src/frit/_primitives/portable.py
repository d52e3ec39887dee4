"""What a formula needs, besides operators, to run both on tiles and on NumPy's arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._compiler.builder import Tile
from frit._dtypes import DType

Step = Callable[..., Sequence[Any]]


def to(x: Any, dtype: DType) -> Any:
    return x.to(dtype) if isinstance(x, Tile) else x.astype(dtype.numpy)


def bitcast(x: Any, dtype: DType) -> Any:
    return x.bitcast(dtype) if isinstance(x, Tile) else x.view(dtype.numpy)


def call(function: str, x: Any, *others: Any) -> Any:
    """For the functions that the IR and NumPy name alike."""
    return x.call(function, *others) if isinstance(x, Tile) else getattr(numpy, function)(x, *others)


def where(condition: Any, yes: Any, no: Any) -> Any:
    return condition.where(yes, no) if isinstance(condition, Tile) else numpy.where(condition, yes, no)


def equals(x: Any, other: Any) -> Any:
    return x.eq(other) if isinstance(x, Tile) else x == other


def polynomial(coefficients: Sequence[float], x: Any) -> Any:
    """The constant term comes first."""
    total: Any = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


def _any(flags: Tile) -> Tile:
    flags = flags.to(dtypes.int32)
    for axis in range(len(flags.shape)):
        (flags,) = flags.builder.reduce([flags], axis, lambda left, right: [left[0] | right[0]])
    return flags.reshape(()).ne(0)


def repeat(pending: Any, state: Sequence[Any], step: Step, most_turns: int) -> Sequence[Any]:
    """Runs `step(turn, pending, *state)`, which gives the next of those, while any element of a tile is pending.

    `pending` must vary along every axis that the state will. The turn is an int64.
    """
    if not isinstance(pending, Tile):
        for turn in range(most_turns):
            if not pending.any():
                break
            pending, *state = step(numpy.int64(turn), pending, *state)
        return state
    builder = pending.builder
    carried = [builder.constant(0, dtypes.int64), pending, *(each.broadcast(pending.shape) for each in state)]
    return builder.loop_while(
        carried, lambda now: (now[0] < most_turns) & _any(now[1]), lambda now: [now[0] + 1, *step(*now)]
    )[2:]
