"""The error for a name that Triton may have and frit does not."""

from collections.abc import Callable
from typing import NoReturn


def lacking(module: str) -> Callable[[str], NoReturn]:
    """A `__getattr__` for the module."""

    def refuse(name: str) -> NoReturn:
        raise AttributeError(f"frit has no {module.removeprefix('frit.')}.{name}")

    return refuse
