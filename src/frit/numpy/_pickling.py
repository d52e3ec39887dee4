"""Pickles of the NumPy door's arrays, which also load where there is no frit.

They hold NumPy's own pickle of the elements. A process that has imported `frit.numpy` makes a frit array of that, and
any other keeps NumPy's.
"""

import pkgutil
from collections.abc import Callable
from typing import Any

import numpy

from frit._primitives.node import Array


class _Call:
    """Is unpickled as the result of a call."""

    def __init__(self, function: Callable[..., Any], *args: Any) -> None:
        self._call = function, args

    def __reduce__(self) -> Any:
        return self._call

    def __call__(self, *args: Any) -> Any:
        function, given = self._call
        return _made(function)(*map(_made, given))(*args)


def _made(item: Any) -> Any:
    return _made(item._call[0])(*map(_made, item._call[1])) if type(item) is _Call else item


_DOOR_IF_LOADED = _Call(_Call(pkgutil.resolve_name, "sys:modules.get"), "frit.numpy")
RESTORE = _Call(getattr, _DOOR_IF_LOADED, "_unpickled", numpy.asarray)


def _unpickled(array: Array) -> Any:
    from frit._runtime.devices import can_use_default
    from frit.numpy._ndarray import DOOR

    if type(array) is not numpy.ndarray or not can_use_default():  # joblib may have mapped it from its file.
        return array
    is_private = array.flags.writeable and (array.base is None or type(array.base) is bytes)
    return DOOR.adopt(array if is_private else array.copy("K"))
