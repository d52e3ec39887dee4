"""On the CPU, functions whose best routine is NumPy's own run that, on the same memory."""

from collections.abc import Callable
from functools import wraps
from operator import attrgetter
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._config import settings
from frit._ops.sorting import RowTooLong
from frit._runtime.devices import default_device
from frit.numpy._arguments import suits_numpy
from frit.numpy._door import Door, Unsupported
from frit.numpy._host import arrays_among, on_host
from frit.numpy._registry import F, native


def _is_numpys(door: Door, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """A set FRIT_JIT asks for the engine. NumPy does not know that bfloat16 has NaNs."""
    if settings.jit != "auto" or not default_device().is_host:
        return False
    arrays = arrays_among(door.cls, (*args, *kwargs.values()))
    return suits_numpy(*arrays) and all(array._form.dtype is not dtypes.bfloat16 for array in arrays)


def native_or_numpys(name: str = "", unless: Callable[..., Any] | None = None) -> Callable[[F], F]:
    """`native`, for a function that the CPU leaves to NumPy, `unless` that is true of the door and the arguments."""

    def register(function: F) -> F:
        real = attrgetter(name or function.__name__)(numpy)

        @wraps(function)
        def choose(door: Door, *args: Any, **kwargs: Any) -> Any:
            if _is_numpys(door, args, kwargs) and not (unless and unless(door, *args, **kwargs)):
                try:
                    return on_host(door, real, args, kwargs)
                except numpy.linalg.LinAlgError:
                    if door.is_numpy:  # CuPy gives NaN for a matrix that cannot be factorised.
                        raise
            try:
                return function(door, *args, **kwargs)
            except RowTooLong:
                raise Unsupported from None

        native(name or function.__name__)(choose)
        return function

    return register
