"""Answers `importlib.metadata.version("torch")` and the like for those who get the door, installed or not."""

import sys
from collections.abc import Sequence
from importlib import import_module
from types import FrameType
from typing import Any

from frit._cli.redirection.doors import KEEP_REAL_TRITON, TRITON


def asking_package(frame: FrameType | None) -> str:
    while frame is not None:
        package = (module := str(frame.f_globals.get("__name__"))).partition(".")[0]
        if package not in ("importlib", "importlib_metadata", "_frozen_importlib") and "frit._cli." not in module:
            return package
        frame = frame.f_back
    return ""


class DoorDistributions:
    """A finder for `sys.meta_path` that finds no module, and a distribution for each door."""

    def __init__(self, doors: Sequence[str]) -> None:
        self._doors = doors

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        return None

    def find_distributions(self, context: Any = None) -> list[Any]:
        name = getattr(context, "name", "")
        if name not in self._doors or (name == TRITON and asking_package(sys._getframe(1)) in KEEP_REAL_TRITON):
            return []
        from importlib.metadata import Distribution
        from pathlib import Path

        door = import_module(f"frit.{name}")
        version = getattr(door, "__version__", "0.1")  # Apex has none of its own.

        class Door(Distribution):
            def read_text(self, filename: str) -> str | None:
                return f"Name: {name}\nVersion: {version}\n" if filename == "METADATA" else None

            def locate_file(self, path: Any) -> Path:
                return Path(door.__path__[0]).parent / path

        return [Door()]
