"""On the CPU, hands a whole call to NumPy where its routine would do nearly all of the work anyway, as with LAPACK
and the FFT. That spares the graph, and a copy of each result."""

from collections.abc import Callable, Iterable
from functools import partial, wraps
from operator import attrgetter
from typing import Any

import numpy

from frit._config import settings
from frit._graph.evaluate import evaluate
from frit._graph.exchange import peek
from frit._ops.autograd.tape import is_tracked
from frit._runtime.device import lock
from frit.numpy._door import NUMBERS, Door
from frit.numpy._host import mapped
from frit.numpy._registry import F, native

_PLAIN = NUMBERS | {str, type(None)}
_FEW_ELEMENTS = 256  # On fewer, a FRIT_JIT other than "auto" is obeyed even here.


def _arrays_for_numpy(door: Door, arguments: Iterable[Any]) -> list[Any]:
    """The door's arrays among the arguments, if NumPy is to serve the call; otherwise none."""
    arrays = []
    for each in arguments:
        kind = type(each)
        if kind is door.cls:
            if not each._form.device.is_host or each._form.dtype.is_half or is_tracked(each):
                return []
            arrays.append(each)
        elif not (
            kind in _PLAIN
            or (kind in (tuple, list) and all(type(item) is int for item in each))
            or (kind is numpy.ndarray and door.is_numpy and each.dtype.type in NUMBERS)
        ):
            return []
    return arrays if settings.jit == "auto" or any(each._form.size >= _FEW_ELEMENTS for each in arrays) else []


def _adopted(door: Door, result: Any) -> Any:
    if type(result) is numpy.ndarray:
        return door.adopt(result)
    return door.convert(result) if isinstance(result, numpy.generic) and not door.is_numpy else result


def direct(name: str, positional: int | None = None) -> Callable[[F], F]:
    """`native`, for a function whose results are never views of its arguments.

    If it takes `out` by position, `positional` is the number of parameters before that.
    """

    def register(function: F) -> F:
        @wraps(function)
        def call(door: Door, *args: Any, **kwargs: Any) -> Any:
            has_out = kwargs.get("out") is not None or (positional is not None and len(args) > positional)
            if has_out or not (arrays := _arrays_for_numpy(door, (*args, *kwargs.values()))):
                return function(door, *args, **kwargs)
            try:
                with lock:
                    if len(arrays) > 1:
                        evaluate(arrays)
                    shown = {id(each): peek(each) for each in arrays}
                    options = {key: shown.get(id(each), each) for key, each in kwargs.items()}
                    result = attrgetter(name)(numpy)(*[shown.get(id(each), each) for each in args], **options)
            except numpy.linalg.LinAlgError:
                if door.is_numpy:
                    raise
                return function(door, *args, **kwargs)  # CuPy gives NaN for a matrix that cannot be factorised.
            for each in arrays:
                if result is shown[id(each)]:
                    return each
            return mapped(partial(_adopted, door), result)

        native(name)(call)
        return call  # type: ignore[return-value]

    return register
