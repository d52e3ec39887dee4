"""NumPy's own random generators, whose arrays become the door's."""

from functools import wraps
from typing import Any

import numpy.random

from frit.numpy._host import on_host
from frit.numpy._libraries import is_library_calling
from frit.numpy._ndarray import DOOR, ndarray
from frit.numpy._registry import Function


def _drawn(function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if not args and not kwargs:
        return function()
    if function.__name__ == "shuffle" and type(args[0] if args else kwargs.get("x")) is not ndarray:
        return function(*args, **kwargs)  # A list of arrays is shuffled itself, not a converted copy.
    return on_host(DOOR, function, args, kwargs, adopt=not is_library_calling())


class _Wraps(type):
    """Each method goes to a real generator inside, since NumPy's methods call each other and expect real arrays."""

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
        super().__init__(name, bases, namespace)
        if isinstance(bases[0], _Wraps):
            return
        for method in dir(bases[0]):
            if not method.startswith("_") and method not in namespace and callable(getattr(bases[0], method)):
                setattr(cls, method, _forwarded(getattr(bases[0], method)))

    def __instancecheck__(cls, instance: Any) -> bool:
        real = cls.__bases__[0]
        return super().__instancecheck__(instance) if isinstance(real, _Wraps) else isinstance(instance, real)


def _forwarded(method: Function) -> Function:
    name = method.__name__

    @wraps(method)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        return _drawn(getattr(self._real, name), args, kwargs)

    return call


def _around(real: Any) -> Any:
    if isinstance(real, numpy.random.Generator):
        return Generator(real.bit_generator)
    state = RandomState(real._bit_generator)
    state._real = real
    return state


class Generator(numpy.random.Generator, metaclass=_Wraps):
    __module__ = "frit.numpy.random"

    def __init__(self, bit_generator: Any) -> None:
        super().__init__(bit_generator)
        self._real = numpy.random.Generator(bit_generator)

    def spawn(self, n_children: int) -> list[Any]:
        return list(map(_around, self._real.spawn(n_children)))

    def __reduce__(self) -> Any:
        return _around, (self._real,)


class RandomState(numpy.random.RandomState, metaclass=_Wraps):
    __module__ = "frit.numpy.random"

    def __init__(self, seed: Any = None) -> None:
        self._real = on_host(DOOR, numpy.random.RandomState, (seed,), {})
        super().__init__(self._real._bit_generator)

    def __reduce__(self) -> Any:
        return _around, (self._real,)


@wraps(numpy.random.default_rng, assigned=("__doc__",))
def default_rng(seed: Any = None) -> Any:
    return (
        seed
        if isinstance(seed, Generator) and hasattr(seed, "_real")
        else _around(on_host(DOOR, numpy.random.default_rng, (seed,), {}))
    )


@wraps(numpy.random.shuffle, assigned=("__doc__",))
def shuffle(x: Any) -> None:
    _drawn(numpy.random.shuffle, (x,), {})
