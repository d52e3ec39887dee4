"""Redirects a library in the whole process, by making each of its modules another name for the door's."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

from frit._cli.doors import DOORS


class AliasFinder:
    """A finder for `sys.meta_path`, and the loader of what it finds."""

    def __init__(self, doors: Sequence[str]) -> None:
        self._doors = doors
        self._lacking = {companion: door for door in doors for companion in DOORS[door]}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_ours = name in self._lacking or (name.partition(".")[0] in self._doors and find_spec(f"frit.{name}"))
        return ModuleSpec(name, self) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        if door := self._lacking.get(spec.name):
            message = f"frit has no {spec.name} yet, and the real one cannot work while {door} is redirected"
            raise ModuleNotFoundError(message, name=spec.name)

    def exec_module(self, placeholder: ModuleType) -> None:
        # An import yields whatever is in `sys.modules` afterwards. This way the door's own `__spec__` stays as it is.
        sys.modules[placeholder.__name__] = import_module(f"frit.{placeholder.__name__}")
