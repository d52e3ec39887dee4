"""`broadcast` and `vectorize`, the two classes of NumPy's that work on arrays."""

from collections.abc import Iterator
from math import prod
from typing import Any, ClassVar

import numpy

from frit._ops.elementwise import broadcast_shapes
from frit._ops.views import broadcast_to
from frit.numpy._door import Door, Foreign
from frit.numpy._host import arrays_among, on_host
from frit.numpy._ndarray import DOOR


class _AcceptsNumPys(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return type(instance) in (cls, numpy.broadcast)


class broadcast(metaclass=_AcceptsNumPys):
    """Arrays broadcast against one another. Only iterating reads their elements."""

    __module__ = "frit.numpy"
    _door: ClassVar[Door] = DOOR
    values: tuple[Any, ...]
    shape: tuple[int, ...]

    def __new__(cls, *arrays: Any) -> Any:
        given = [part for each in arrays for part in (each.values if type(each) is cls else [each])]
        try:
            values = list(map(cls._door.convert, given))
        except Foreign:
            return numpy.broadcast(*given)
        if cls._door.is_numpy and not arrays_among(cls._door.cls, given):
            return numpy.broadcast(*given)
        self = object.__new__(cls)
        self.shape = broadcast_shapes([value.shape for value in values])
        self.values = tuple(broadcast_to(value, self.shape) for value in values)
        self.reset()
        return self

    size = property(lambda self: prod(self.shape))
    ndim = nd = property(lambda self: len(self.shape))
    numiter = property(lambda self: len(self.values))
    index = property(lambda self: self.iters[0].index if self.iters else 0)

    def reset(self) -> None:
        self.iters = tuple(value.flat for value in self.values)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> tuple[Any, ...]:
        if self.index >= self.size or not self.iters:
            raise StopIteration
        return tuple([next(each) for each in self.iters])


class vectorize(numpy.vectorize):
    """NumPy promises a call of the Python function for each element, so those are read on the host."""

    __module__ = "frit.numpy"  # type: ignore[assignment]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return on_host(DOOR, super().__call__, args, kwargs)
