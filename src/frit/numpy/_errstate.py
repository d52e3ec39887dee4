"""`errstate` and `seterr`. Kernels report no floating-point errors, so NumPy computes while they are asked for."""

from functools import wraps
from threading import get_ident
from typing import Any

import numpy

from frit._runtime.device import lock
from frit.numpy._ndarray import DOOR

_askers: set[int] = set()  # the threads that ask for reports


def _note_thread() -> None:
    with lock:
        if {"raise", "call", "log", "print"} & set(numpy.geterr().values()):
            _askers.add(get_ident())
        else:
            _askers.discard(get_ident())
        if DOOR.reports_errors != bool(_askers):
            DOOR.reports_errors = bool(_askers)
            for forget in DOOR.on_new_errstate:
                forget()


class errstate(numpy.errstate):
    __doc__ = numpy.errstate.__doc__
    __module__ = "frit.numpy"

    def __init__(self, **choices: Any) -> None:
        super().__init__(**choices)
        self._choices = choices

    def __enter__(self) -> None:
        super().__enter__()
        _note_thread()

    def __exit__(self, *exception: Any) -> None:
        super().__exit__(*exception)
        _note_thread()

    def __call__(self, function: Any) -> Any:
        @wraps(function)
        def within(*args: Any, **kwargs: Any) -> Any:
            with errstate(**self._choices):
                return function(*args, **kwargs)

        return within


def seterr(*args: Any, **kwargs: Any) -> Any:
    before = numpy.seterr(*args, **kwargs)
    _note_thread()
    return before
