"""The table of frit's own versions of NumPy's functions, and the wrapper that makes one public in a door.

A version raises Unsupported for arguments that it cannot serve; a parameter that it leaves out takes the fallback too.
"""

from collections.abc import Callable
from inspect import signature
from typing import Any, NamedTuple, TypeVar

import numpy

from frit._graph.exchange import peek
from frit._ops.elements import is_handy
from frit._ops.ordering.sorting import RowTooLong
from frit._runtime.device import lock
from frit.numpy._door import Door, Foreign, Unsupported
from frit.numpy._host import arrays_among, fall_back, on_host
from frit.numpy._left_to_numpy import Rule

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)


class Native(NamedTuple):
    function: Function
    always: bool = False  # whether it also serves calls with no frit array, and calls under a strict `errstate`
    left_to_numpy: Rule | None = None  # when NumPy's own function serves instead


# By the name under NumPy: "sum", "linalg.norm", "ndarray.sum".
NATIVE: dict[str, Native] = {}
# Those that give a scalar when given just an array, and so cannot be put off.
_SUMMARIES = "all amax amin any argmax argmin count_nonzero max mean min norm prod ptp std sum var"
# CuPy's call the argument's own method, so they serve NumPy's arrays too.
_BY_METHOD = "all amax amin any argmax argmin max mean min prod std sum var"
# Programs may pass these lists and host arrays in the CuPy door too, as they may all of `linalg` and `fft`.
_LENIENT = """bitwise_count convolve corrcoef correlate cov cross degrees einsum fix frexp isneginf isposinf kron ldexp
    modf radians row_stack vecdot"""


def native(
    *names: str, method: bool = False, always: bool = False, left_to_numpy: Rule | None = None
) -> Callable[[F], F]:
    """Registers a function under `names`, or else its own. With `method`, the first is an array method too."""

    def register(function: F) -> F:
        spellings = list(names) or [function.__name__]
        if method:
            spellings.append(f"ndarray.{spellings[0]}")
        NATIVE.update(dict.fromkeys(spellings, Native(function, always, left_to_numpy)))
        return function

    return register


def _accepts(function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    try:
        signature(function).bind(*args, **kwargs)
    except TypeError:
        return False
    except ValueError:  # It states no signature.
        pass
    return True


def _drop_placement(door: Door, kwargs: dict[str, Any]) -> None:
    """Removes a `device` or `like` that asks for what the door does anyway."""
    device = kwargs.get("device")
    if device is None or device == door.device_label():
        kwargs.pop("device", None)
    if type(kwargs.get("like")) in (door.cls, type(None)):
        kwargs.pop("like", None)


def published(door: Door, name: str, real: Function, version: Native) -> Function:
    """The door's function for frit's `version` of NumPy's `real` one."""
    cls, (function, always, left_to_numpy) = door.cls, version
    screens = door.is_numpy and not always
    summarises = door.is_numpy and name.rpartition(".")[2] in _SUMMARIES.split()
    is_lenient = name in _LENIENT.split() or (name.startswith(("linalg.", "fft.")) and name != "linalg.norm")

    def call(*args: Any, **kwargs: Any) -> Any:
        if summarises and len(args) == 1 and not kwargs and type(args[0]) is cls and is_handy(args[0]):
            with lock:
                return real(peek(args[0]))
        if left_to_numpy is not None and left_to_numpy(door, args, kwargs):
            try:
                return on_host(door, real, args, kwargs)
            except numpy.linalg.LinAlgError:
                if door.is_numpy:  # CuPy gives NaN for a matrix that cannot be factorised.
                    raise
        if screens and (
            door.reports_errors or not ((args and type(args[0]) is cls) or arrays_among(cls, (*args, *kwargs.values())))
        ):
            return on_host(door, real, args, kwargs)
        if always and kwargs:
            _drop_placement(door, kwargs)
        try:
            return function(door, *args, **kwargs)
        except Foreign as error:
            if not (door.is_numpy or is_lenient):
                if name in _BY_METHOD.split() and args and type(args[0]) is numpy.ndarray:
                    return real(*args, **kwargs)
                raise TypeError(*error.args) from None
            is_foreign = door.is_numpy
        except (Unsupported, RowTooLong):
            is_foreign = False
        except TypeError:
            if _accepts(function, (door, *args), kwargs) or not _accepts(real, args, kwargs):
                raise
            is_foreign = False
        return on_host(door, real, args, kwargs) if is_foreign else fall_back(door, name, real, args, kwargs)

    return call


def public(door: Door, name: str, real: Function, quiet: bool = False) -> Function:
    """The door's function for NumPy's of that name. A `quiet` one is NumPy's own business, and no fallback."""

    def through_host(*args: Any, **kwargs: Any) -> Any:
        return on_host(door, real, args, kwargs) if quiet else fall_back(door, name, real, args, kwargs)

    call: Any = published(door, name, real, NATIVE[name]) if name in NATIVE else through_host
    call.__name__ = call.__qualname__ = name.rpartition(".")[2]
    call.__doc__, call.__wrapped__ = real.__doc__, real
    return call
