"""The ufunc objects of a door, with their methods."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy

from frit.numpy._door import NUMBERS, Door
from frit.numpy._elementwise import PRIMITIVES, elementwise
from frit.numpy._registry import Function, Native, public, published
from frit.numpy._ufunc_methods import METHODS, refusal


def _caller(door: Door, real: numpy.ufunc) -> Function:
    name = real.__name__
    if name not in PRIMITIVES:
        return public(door, name, real)
    general = published(door, name, real, Native(elementwise(door, name).call))
    quick = elementwise(door, name).shortcut(general)
    plain = NUMBERS if door.is_numpy else frozenset()

    def unary(a: Any, /, *outs: Any, **options: Any) -> Any:
        if outs or options:
            return general(a, *outs, **options)
        return real(a) if type(a) in plain else quick(a)

    def binary(a: Any, b: Any, /, *outs: Any, **options: Any) -> Any:
        if outs or options:
            return general(a, b, *outs, **options)
        return real(a, b) if type(a) in plain and type(b) in plain else quick(a, b)

    call = unary if real.nin == 1 else binary
    call.__name__ = call.__qualname__ = name
    return call


class _AcceptsNumPys(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return type(instance) in (cls, numpy.ufunc)


class ufunc(metaclass=_AcceptsNumPys):
    # `__call__` is a slot so that a call goes straight to the function in it.
    __slots__ = ("__call__", "__dict__", "_door", "_real")
    __call__: Callable[..., Any]

    def __init__(self, door: Door, real: numpy.ufunc) -> None:
        self._door, self._real = door, real
        self.__call__ = _caller(door, real)
        self.__name__ = self.__qualname__ = real.__name__
        self.__module__, self.__doc__ = f"frit.{door.name}", real.__doc__

    def __getattr__(self, attribute: str) -> Any:
        name, found = self._real.__name__, getattr(self._real, attribute)
        if attribute in METHODS and name in PRIMITIVES:
            version = Native(partial(METHODS[attribute], name))
            found = refusal(self._real, attribute) or published(self._door, f"{name}.{attribute}", found, version)
        elif attribute in METHODS:
            found = refusal(self._real, attribute) or public(self._door, f"{name}.{attribute}", found)
        self.__dict__[attribute] = found
        return found

    def __dir__(self) -> list[str]:
        return dir(self._real)

    def __repr__(self) -> str:
        return repr(self._real)

    def __eq__(self, other: object) -> bool:
        """Equal to NumPy's own, which is what an `__array_ufunc__` method is given to compare."""
        return self is other or self._real is other

    def __hash__(self) -> int:
        return hash(self._real)

    def __reduce__(self) -> str:
        return self.__name__


def ufunc_of(door: Door, real: numpy.ufunc) -> Any:
    """The door's ufunc for one of NumPy's."""
    name = real.__name__
    return door.ufuncs.get(name) or door.ufuncs.setdefault(name, ufunc(door, real))
