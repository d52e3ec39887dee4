"""Functions that look only at shapes and dtypes, and so compute nothing."""

from types import SimpleNamespace
from typing import Any

import numpy

from frit._graph.value import storage_of
from frit.numpy._door import Door
from frit.numpy._host import on_host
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


def _overlap_test(real: Function) -> Function:
    def test(door: Door, a: Any, b: Any, /, *args: Any, **kwargs: Any) -> Any:
        """NumPy decides from addresses alone, so arrays on a GPU lend it theirs within their storage."""
        if not all(type(each) is door.cls and not each._form.device.is_host for each in (a, b)):
            return on_host(door, real, (a, b, *args), kwargs)
        return storage_of(a) is storage_of(b) and real(_addresses(a), _addresses(b), *args, **kwargs)

    return test


def _addresses(a: Any) -> Any:
    """A host array that lies as the door's does. Its elements must never be read."""
    interface = {"version": 3, "typestr": f"|V{a.itemsize}", "shape": a.shape, "strides": a.strides}
    return numpy.asarray(
        SimpleNamespace(__array_interface__={**interface, "data": (64 + a._offset * a.itemsize, True)})
    )


for _name in ("shares_memory", "may_share_memory"):
    native(_name)(_overlap_test(getattr(numpy, _name)))
native("mintypecode")(
    lambda door, typechars, *args, **kwargs: numpy.mintypecode(
        [_blank(door, each) for each in typechars], *args, **kwargs
    )
)


@native()
def isfortran(door: Door, a: Any) -> Any:
    return door.array(a).flags.fnc
