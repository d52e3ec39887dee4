"""Tells the user's own code from installed packages, the standard library and frit."""

import os
import sys
from collections.abc import Sequence

import frit

_INSTALL_FOLDERS = {"site-packages", "dist-packages"}


def _holds_installed_packages(folder: str) -> bool:
    try:
        return any(name.endswith(".dist-info") for name in os.listdir(folder))
    except OSError:
        return False


class OwnCode:
    def __init__(self, script: str, also: Sequence[str]) -> None:
        """`script` and the packages in `also` count wherever they lie."""
        self._packages = tuple(f"{package}." for package in also)
        self._files = {script: True}
        folders = [os.path.dirname(os.__file__), *frit.__path__]
        folders += filter(_holds_installed_packages, sys.path)  # such as the target of `pip install --target`
        self._foreign_folders = tuple(os.path.realpath(folder) + os.sep for folder in folders)

    def includes(self, module: str, file: str) -> bool:
        if file not in self._files:
            folder = os.path.realpath(os.path.dirname(file)) + os.sep
            is_installed = not _INSTALL_FOLDERS.isdisjoint(file.split(os.sep))
            self._files[file] = not is_installed and not folder.startswith(self._foreign_folders)
        return self._files[file] or f"{module}.".startswith(self._packages)
