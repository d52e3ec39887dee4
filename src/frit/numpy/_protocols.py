"""Serves calls of the real NumPy's ufuncs and functions on a door's arrays."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy

from frit.numpy._door import Door
from frit.numpy._functions.describing import DESCRIBING
from frit.numpy._host import arrays_among, on_host
from frit.numpy._namespace import is_quiet
from frit.numpy._registry import Function, public
from frit.numpy._ufunc import ufunc_of


def array_ufunc(door: Door, ufunc: numpy.ufunc, method: str, inputs: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    if getattr(numpy, ufunc.__name__, None) is not ufunc:  # another library's
        return on_host(door, getattr(ufunc, method), inputs, kwargs)
    return getattr(ufunc_of(door, ufunc), method)(*inputs, **kwargs)


@cache
def _version(door: Door, function: Function) -> Function:
    name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
    return public(door, name, getattr(function, "_implementation", function), is_quiet(name))


def array_function(
    door: Door, function: Function, args: Sequence[Any], kwargs: Mapping[str, Any], adopt: bool = True
) -> Any:
    """Unless told to `adopt` the call, it runs on the host and gives NumPy's arrays."""
    if adopt or function.__name__ in DESCRIBING:
        return _version(door, function)(*args, **kwargs)
    if not arrays_among(door.cls, (*args, *kwargs.values())):  # They are in some other container, such as a deque.
        function = getattr(function, "_implementation", function)
    return on_host(door, function, args, kwargs, adopt=False)
