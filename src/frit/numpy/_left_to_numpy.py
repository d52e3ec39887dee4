"""Rules that say when the CPU is better off running NumPy's own function, on the same memory."""

from collections.abc import Callable
from typing import Any

from frit import _dtypes as dtypes
from frit._config import settings
from frit._ops.autograd.tape import tape
from frit._ops.elements import is_handy
from frit._runtime.choosing import default_device
from frit.numpy._arguments import suits_numpy
from frit.numpy._door import Door
from frit.numpy._host import arrays_among

Rule = Callable[[Door, tuple[Any, ...], dict[str, Any]], bool]


def _may_choose() -> bool:
    """A set FRIT_JIT asks for the engine."""
    return settings.jit == "auto" and default_device().is_host


def when_small(door: Door, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """For a function of many steps, which take longer to record than NumPy needs for small arrays."""
    if not door.is_numpy or tape.watched or not _may_choose():
        return False
    return all(map(is_handy, arrays_among(door.cls, (*args, *kwargs.values()))))


def at_any_size(door: Door, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """For a function whose best routine is NumPy's. NumPy does not know that bfloat16 has NaNs."""
    if not _may_choose():
        return False
    arrays = arrays_among(door.cls, (*args, *kwargs.values()))
    return suits_numpy(*arrays) and all(array._form.dtype is not dtypes.bfloat16 for array in arrays)


def unless(exception: Callable[..., Any]) -> Rule:
    """`at_any_size`, except where this is true of the door and the call's arguments."""
    return lambda door, args, kwargs: at_any_size(door, args, kwargs) and not exception(door, *args, **kwargs)
