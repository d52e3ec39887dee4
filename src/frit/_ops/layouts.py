"""Lets NumPy's own view functions work out views, by running them on an array whose elements have no bytes."""

from collections.abc import Callable
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy

from frit._graph.value import V, view
from frit._primitives.form import Form
from frit._primitives.node import Array

_ORIGIN = 1 << 46  # Any address will do, since nothing is ever read from it.


@lru_cache(1024)
def outline(form: Form) -> Array:
    """An array of the form's shape and strides, whose addresses count elements."""
    interface = {"version": 3, "typestr": "|V0", "shape": form.shape, "strides": form.strides, "data": (_ORIGIN, False)}
    return numpy.asarray(SimpleNamespace(__array_interface__=interface))


def rearranged(value: V, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """What `function` gives for the value: one view or a sequence of them. It must be one that never copies."""
    original = outline(value._form)

    def restored(result: Any) -> Any:
        if result is original:
            return value
        if isinstance(result, list | tuple):
            return type(result)(map(restored, result))
        if not isinstance(result, numpy.ndarray):  # the only element of a value with no axes
            return view(value, value._form)
        address, read_only = result.__array_interface__["data"]
        return view(value, value._form.viewed(result.shape, result.strides), address - _ORIGIN, not read_only)

    return restored(function(original, *args, **kwargs))
