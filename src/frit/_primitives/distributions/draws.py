"""Gives a distribution's formula as many random numbers as it needs for each element, and loops to use them in."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._primitives.elementwise import Elementwise
from frit._primitives.node import Array
from frit._primitives.portable import Step, equals, repeat, where
from frit._primitives.random import BITS, CACHED_ELEMENTS, NORMAL, leading

# Philox's counter has the element's position, above it which of the formula's numbers this is, and then the turn.
_NUMBER, _TURN = 1 << 40, 1 << 48
_NUMBERS_IN_A_TURN = 4
_MOST_TURNS = 200  # A turn fails at most half the time, so only parameters that are out of range get this far.


class Draws:
    def __init__(self, counter: Any, key: Any) -> None:
        self._counter, self._key = counter, key

    def _next(self) -> Any:
        self._counter = self._counter + _NUMBER
        return self._counter

    def bits(self) -> Any:
        return BITS.formula(self._next(), self._key)

    def unit(self) -> Any:
        """Neither 0 nor 1."""
        return (leading(self.bits(), 52) + 0.5) * 2.0**-52

    def normal(self) -> Any:
        return NORMAL[dtypes.float64].formula(self._next(), self._key)

    def everywhere(self) -> Any:
        return equals(self._counter, self._counter)

    def repeat(self, pending: Any, state: Sequence[Any], step: Step) -> Sequence[Any]:
        return repeat(pending & self.everywhere(), state, step, _MOST_TURNS)

    def accepted(self, attempt: Callable[["Draws"], tuple[Any, Any]], start: Any, pending: Any = None) -> Any:
        """The first candidate that is not rejected, where `attempt` gives both. An element not pending keeps `start`.

        Each element has its own numbers for each turn, so its result does not depend on its neighbours in a tile.
        """
        counter = self._counter
        self._counter = counter + _NUMBERS_IN_A_TURN * _NUMBER

        def step(turn: Any, pending: Any, found: Any) -> Sequence[Any]:
            candidate, is_rejected = attempt(Draws(counter + turn * _TURN, self._key))
            return pending & is_rejected, where(pending, candidate, found)

        return self.repeat(self.everywhere() if pending is None else pending, [start], step)[0]


def distribution(formula: Callable[..., Any], cost: int) -> Elementwise:
    """The primitive for `formula(draws, *parameters)`."""

    def of_position(position: Any, key: Any, *parameters: Any) -> Any:
        return formula(Draws(position, key), *parameters)

    def function(positions: Array, key: Any, *parameters: Any, out: Array, casting: Any) -> None:
        for start in range(0, out.size, CACHED_ELEMENTS):
            piece = slice(start, start + CACHED_ELEMENTS)
            at, *given = (numpy.broadcast_to(each, out.shape).flat[piece] for each in (positions, *parameters))
            out.flat[piece] = of_position(at, key, *given)

    return Elementwise(f"random_{formula.__name__}", of_position, function, cost)
