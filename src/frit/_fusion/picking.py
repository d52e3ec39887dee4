"""Picks arguments out of a list, at places that are worked out once."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any


def picker(places: Sequence[int]) -> Callable[[list[Any]], Any]:
    """`itemgetter`, but it gives a tuple for any number of places."""
    return itemgetter(*places) if len(places) > 1 else lambda items: tuple([items[place] for place in places])
