"""Redirects a library in the whole process, by making each of its modules another name for the door's."""

import importlib.util
import sys
from collections.abc import Sequence
from functools import wraps
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import CodeType, ModuleType
from typing import Any, NoReturn

from frit._cli.redirection.distribution import asking_package
from frit._cli.redirection.doors import COMPANIONS, NEED_REAL_TORCH, SATELLITES, STOOD_IN_FOR, TORCH
from frit._cli.redirection.scan import Program
from frit._cli.redirection.unoffered import StandIn


class Refusal:
    """The loader of a module that frit lacks."""

    def __init__(self, door: str) -> None:
        self._door = door

    def create_module(self, spec: ModuleSpec) -> NoReturn:
        message = f"frit has no {spec.name} yet, and the real one cannot work while {self._door} is redirected"
        if spec.name in COMPANIONS:
            message = f"the program seems able to do without {spec.name}, so it gets frit's only if you name it"
        if (asker := asking_package(sys._getframe(1))) not in ("__main__", "frit", ""):
            message += f"; {asker} needs it"
        raise ModuleNotFoundError(f"{message} (`frit run --redirect` chooses what is)", name=spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """Never reached, but `importlib` knows a loader by it."""


class AliasFinder:
    """A finder for `sys.meta_path`, and the loader of what it finds."""

    def __init__(self, doors: Sequence[str], program: Program) -> None:
        self._doors, self._program = doors, program
        self._satellites = {satellite: door for door in doors for satellite in SATELLITES.get(door, ())}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if name in NEED_REAL_TORCH and TORCH in self._doors and name not in self._doors:
            return ModuleSpec(name, Refusal(TORCH))  # type: ignore[arg-type]
        if package not in self._doors and self._satellites.keys().isdisjoint((name, package)):
            return None
        alias = ModuleSpec(name, self)  # type: ignore[arg-type]
        if f"frit.{name}" not in sys.modules:
            is_in_stand_in = isinstance(getattr(sys.modules.get(name.rpartition(".")[0]), "__loader__", None), StandIn)
            own = None if is_in_stand_in else find_spec(f"frit.{name}")
            if own is None and f"{name}.".startswith(STOOD_IN_FOR) and self._program.wants(name):
                return ModuleSpec(name, StandIn())  # type: ignore[arg-type]
            if own is None:
                return ModuleSpec(name, Refusal(self._satellites.get(package, package)))  # type: ignore[arg-type]
            alias.origin, alias.submodule_search_locations = own.origin, own.submodule_search_locations
        return alias

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def get_code(self, name: str) -> CodeType | None:
        """For `python -m`."""
        own: Any = find_spec(f"frit.{name}")
        return own.loader.get_code(own.name)

    def exec_module(self, placeholder: ModuleType) -> None:
        # An import yields whatever is in `sys.modules` afterwards. This way the door's own `__spec__` stays as it is.
        name = placeholder.__name__
        sys.modules[name] = import_module(f"frit.{name}")
        # Importing these later would bind each in its package again, perhaps over a function of the same name.
        for inner in [inner for inner in list(sys.modules) if inner.startswith(f"frit.{name}.")]:
            sys.modules.setdefault(inner.removeprefix("frit."), sys.modules[inner])


def alias(doors: Sequence[str], program: Program) -> None:
    sys.meta_path.insert(0, AliasFinder(doors, program))

    @wraps(find_spec)
    def find_usable_spec(name: str, package: str | None = None) -> ModuleSpec | None:
        """Programs ask this whether an optional package is there."""
        spec = find_spec(name, package)
        return None if spec and isinstance(spec.loader, Refusal | StandIn) else spec

    importlib.util.find_spec = find_usable_spec
