"""Functions that look only at shapes and dtypes, and so compute nothing."""

from typing import Any

import numpy

from frit.numpy._door import Door
from frit.numpy._registry import Function, native

DESCRIBING = ("shape", "ndim", "size", "result_type", "can_cast", "common_type", "iscomplexobj", "isrealobj")


def _blank(door: Door, item: Any) -> Any:
    """For an array of the door, a host array of its shape and dtype that takes no memory."""
    if type(item) is not door.cls:
        return item
    return numpy.ndarray(item.shape, item.dtype, bytes(item.itemsize), strides=(0,) * item.ndim)


def _on_blanks(real: Function) -> Function:
    def describe(door: Door, *args: Any, **kwargs: Any) -> Any:
        return real(*(_blank(door, item) for item in args), **{key: _blank(door, item) for key, item in kwargs.items()})

    return describe


for _name in DESCRIBING:
    native(_name, always=True)(_on_blanks(getattr(numpy, _name)._implementation))


@native()
def isfortran(door: Door, a: Any) -> Any:
    return door.array(a).flags.fnc
