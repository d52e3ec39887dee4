"""Checks on arguments that do not wait for the device."""

from collections.abc import Callable
from functools import cache
from typing import Any

from frit._ops.access.positions import checked
from frit.cupy._ndarray import ndarray


@cache
def _complaint(message: str) -> Callable[..., Exception]:
    return lambda *details: ValueError(message)


def refuse(is_bad: Any, message: str) -> None:
    """For an array, ValueError comes by the next synchronisation."""
    if type(is_bad) is ndarray:
        checked(is_bad.any(), 0, 0, _complaint(message))  # type: ignore[attr-defined]
    elif is_bad:
        raise ValueError(message)
