"""Loads a package's submodules when they are first used as its attributes."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def on_demand(package: str) -> Callable[[str], Any]:
    """The package's `__getattr__`."""

    def find(name: str) -> Any:
        if name.startswith("__") or find_spec(f"{package}.{name}") is None:
            raise AttributeError(f"module {package.removeprefix('frit.')!r} has no attribute {name!r} in frit")
        return import_module(f"{package}.{name}")

    return find
