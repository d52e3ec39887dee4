"""`mgrid`, `ogrid`, `r_` and `c_`: the objects that make arrays from subscripts."""

from typing import Any

import numpy

from frit.numpy._door import Door
from frit.numpy._functions.ranges import dense_grid
from frit.numpy._host import fall_back, mapped, on_host
from frit.numpy._ndarray import DOOR
from frit.numpy._registry import Function


class _Subscripted:
    def __init__(self, function: Function) -> None:
        self._function = function

    def __getitem__(self, key: Any) -> Any:
        return self._function(key)


def subscripted(door: Door) -> list[_Subscripted]:
    """The four, in that order. NumPy works out a grid's short axes, and the device spreads them."""

    def sparse(key: Any) -> Any:
        return on_host(door, numpy.ogrid.__getitem__, (key,), {})

    def dense(key: Any) -> Any:
        if isinstance(key, slice):
            return sparse(key)
        return dense_grid(mapped(door.adopt, numpy.ogrid[key]))

    def joined(name: str) -> Function:
        return lambda key: fall_back(door, name, getattr(numpy, name).__getitem__, (key,), {})

    return [_Subscripted(function) for function in (dense, sparse, joined("r_"), joined("c_"))]


mgrid, ogrid, r_, c_ = subscripted(DOOR)
