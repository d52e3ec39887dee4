"""Hands NumPy's own arrays to installed packages that were written for them.

A lazy array cannot be a subclass of `numpy.ndarray`, whose data C code reads without asking. Most packages call
`numpy.asarray` and never notice. Some first ask `isinstance(x, numpy.ndarray)`, and treat anything else as a list:
pandas would take a mask for column names, and Matplotlib would plot rows for columns. Merely answering yes would send
the lazy array on into their C code. So when such a package asks, its variables that hold the array are pointed at
NumPy's view of the same memory, as a debugger would do it, and then the answer is yes.
"""

import ctypes
import sys
import threading
from functools import lru_cache
from types import FrameType
from typing import Any

import numpy

from frit._callsite import is_frit, user_frame
from frit._graph.exchange import lend
from frit._ops.autograd.tape import is_tracked

_last = threading.local()


@lru_cache(4096)
def _is_installed(filename: str) -> bool:
    return ("site-packages" in filename or "dist-packages" in filename) and not is_frit(filename)


def _numpy_of(frame: FrameType) -> Any:
    return frame.f_globals.get("np", frame.f_globals.get("numpy"))


def _is_library(frame: FrameType) -> bool:
    """Installed, and not one of the packages that `frit run --also` redirects."""
    return _is_installed(frame.f_code.co_filename) and _numpy_of(frame) is not sys.modules["frit.numpy"]


def is_library_calling() -> bool:
    """Whether the caller is an installed package that works with the real NumPy, and so expects real arrays."""
    frame = user_frame()
    if frame.f_code is numpy.poly1d.__call__.__code__ and frame.f_back:  # It only passes its argument on to `polyval`.
        frame = frame.f_back
    return _is_library(frame)


def _rebind(frame: FrameType, names: list[str], real: Any) -> None:
    variables = frame.f_locals
    for name in names:
        variables[name] = real
    if sys.version_info < (3, 13):  # Before then, `f_locals` is a copy.
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), ctypes.c_int(0))


def apparent_class(array: Any) -> type:
    """The array's `__class__`, which `isinstance` consults once the array's type has failed to match."""
    frame = asker = sys._getframe(1)
    if not _is_library(asker) or _numpy_of(asker) is not numpy or is_tracked(array):
        return type(array)
    question = (id(array), asker.f_code, asker.f_lasti)  # It is asked again for each class in a tuple.
    real = None
    while _is_library(frame):
        names = [name for name, value in frame.f_locals.items() if value is array]
        if names:
            real = lend(array) if real is None else real
            _rebind(frame, names, real)
        elif frame is asker:  # The array is in some container, where it would stay.
            return numpy.ndarray if getattr(_last, "question", None) == question else type(array)
        if frame.f_back is None:
            break
        frame = frame.f_back
    _last.question = question
    return numpy.ndarray
