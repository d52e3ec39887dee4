"""Answers `importlib.metadata.version("triton")` for those who get the door, installed or not."""

import sys
from types import FrameType
from typing import Any

from frit._cli.doors import KEEP_REAL_TRITON, TRITON


def _asking_package(frame: FrameType | None) -> str:
    while frame is not None:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package not in ("importlib", "importlib_metadata"):
            return package
        frame = frame.f_back
    return ""


class TritonDistribution:
    """A finder for `sys.meta_path` that finds no module, and one distribution."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        return None

    def find_distributions(self, context: Any = None) -> list[Any]:
        if getattr(context, "name", None) != TRITON or _asking_package(sys._getframe(1)) in KEEP_REAL_TRITON:
            return []
        from importlib.metadata import Distribution
        from pathlib import Path

        from frit import triton

        class Door(Distribution):
            def read_text(self, filename: str) -> str | None:
                return f"Name: {TRITON}\nVersion: {triton.__version__}\n" if filename == "METADATA" else None

            def locate_file(self, path: Any) -> Path:
                return Path(triton.__file__).parent.parent / path

        return [Door()]
