"""The grid of a launch."""

from operator import index
from typing import Any, NamedTuple

from frit._memo import Memo

MAX_PROGRAMS = 2**31 - 1


class Grid(NamedTuple):
    x: int
    y: int
    z: int
    rank: int
    programs: int

    @property
    def extents(self) -> tuple[int, ...]:
        return self[: self.rank]


known_grids: Memo[tuple[int, ...], Grid] = Memo(1024)


def grid_of(given: Any) -> Grid:
    try:
        extents = tuple(map(index, given))
    except TypeError:
        raise TypeError(
            f"expected the grid to be a tuple of integers, or a function that returns one; got {given!r}"
        ) from None
    if extents in known_grids:
        return known_grids[extents]
    if not 1 <= len(extents) <= 3 or min(extents) < 0:
        raise ValueError(f"expected a grid of one to three extents, none of them negative; got {extents}")
    x, y, z = (*extents, 1, 1)[:3]
    if max(x * y * z, *extents) > MAX_PROGRAMS:
        raise ValueError(f"expected a grid of at most {MAX_PROGRAMS} programs; got {extents}")
    return known_grids.keep(extents, Grid(x, y, z, len(extents), x * y * z))
