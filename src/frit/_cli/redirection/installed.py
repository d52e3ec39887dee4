"""Reads what installed packages require. `importlib.metadata` takes longer to import than this takes to answer."""

import os
import re
import sys
from functools import cached_property

from frit._cli.redirection.scan import read_file


def _normal(distribution: str) -> str:
    return re.sub(r"[-_.]+", "_", distribution).lower()


def _requirements(folder: str) -> list[str]:
    """Without those that only an extra has."""
    headers = read_file(os.path.join(folder, "METADATA")).decode(errors="replace").partition("\n\n")[0]
    found = re.findall(r"^Requires-Dist: *([\w.-]+)(.*)", headers, re.MULTILINE)
    return [_normal(name) for name, conditions in found if not re.search(r"\bextra *==", conditions)]


def _provides(folder: str, package: str) -> bool:
    if listed := read_file(os.path.join(folder, "top_level.txt")):
        return package.encode() in listed.split()
    files = b"\n" + read_file(os.path.join(folder, "RECORD"))
    return any(f"\n{package}{mark}".encode() in files for mark in "/.")


class Installed:
    @cached_property
    def _folders(self) -> dict[str, str]:
        """Each distribution's folder of metadata."""
        folders: dict[str, str] = {}
        for place in sys.path:
            try:
                names = os.listdir(place)
            except OSError:
                continue
            for name in names:
                if name.endswith(".dist-info"):
                    folders.setdefault(_normal(name.partition("-")[0]), os.path.join(place, name))
        return folders

    def requires(self, package: str, place: str, wanted: str) -> bool:
        """Whether the importable `package` in the folder `place` needs the distribution `wanted`, at any remove."""
        if _normal(package) in self._folders:
            needed = [_normal(package)]
        else:
            nearby = ((name, folder) for name, folder in self._folders.items() if os.path.dirname(folder) == place)
            needed = [name for name, folder in nearby if _provides(folder, package)]
        for name in needed:  # The list grows on the way.
            if name == wanted:
                return True
            if name in self._folders:
                needed += [other for other in _requirements(self._folders[name]) if other not in needed]
        return False
