"""The ufunc objects of a door, with their methods."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy

from frit._ops.indexing import add_at
from frit._ops.slicing import BASIC, sliced
from frit.numpy._arguments import ABSENT
from frit.numpy._door import NUMBERS, Door, Unsupported, promoted
from frit.numpy._elementwise import PRIMITIVES, elementwise
from frit.numpy._functions.reductions import accumulated, reduced
from frit.numpy._indexing import parsed
from frit.numpy._registry import Function, Native, public, published


def _reduce(
    name: str,
    door: Door,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = ABSENT,
    where: Any = True,
) -> Any:
    return door.result(reduced(door, name, door.array(array), axis, dtype, out, keepdims, initial, where), out)


def _accumulate(name: str, door: Door, array: Any, axis: Any = 0, dtype: Any = None, out: Any = None) -> Any:
    array = door.array(array)
    if not array._form.shape:
        raise TypeError("cannot accumulate on a scalar")
    if axis is None and len(array._form.shape) > 1:
        raise ValueError("accumulate does not allow multiple axes")
    return door.result(accumulated(door, name, array, axis, dtype, out), out)


def _outer(name: str, door: Door, a: Any, b: Any, /, **options: Any) -> Any:
    a, b = door.array(a), door.array(b)
    return elementwise(door, name).call(door, sliced(a, (..., *(None,) * len(b._form.shape))), b, **options)


def _at(name: str, door: Door, a: Any, indices: Any, b: Any, /) -> None:
    a, key, b = door.target(a), parsed(door, indices), door.operand(b)
    dtype = a._form.dtype
    # Floats are added to integers before they are truncated, which no single conversion does.
    if name != "add" or BASIC.issuperset(map(type, key)) or promoted(a, b).kind != dtype.kind:
        raise Unsupported
    add_at(a, key, b)


_METHODS: dict[str, Function] = {"reduce": _reduce, "accumulate": _accumulate, "outer": _outer, "at": _at}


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
        if attribute in _METHODS and name in PRIMITIVES and self._real.nin == 2:
            found = published(self._door, f"{name}.{attribute}", found, Native(partial(_METHODS[attribute], name)))
        elif attribute in (*_METHODS, "reduceat"):
            found = public(self._door, f"{name}.{attribute}", found)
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
