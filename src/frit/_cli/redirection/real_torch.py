"""Finds out whether a program needs the real PyTorch, from its imports and without running any."""

import os
import sys
from collections.abc import Iterable
from importlib.machinery import PathFinder

from frit._cli.redirection.doors import (
    BUILT_ON_TORCH,
    COMPANIONS,
    DOORS,
    NEED_REAL_TORCH,
    NOT_OFFERED,
    REAL_IF_INSTALLED,
    TORCH,
)
from frit._cli.redirection.installed import Installed
from frit._cli.redirection.scan import specs_of

# These doors also work on the real PyTorch's tensors, and programs that rely on that may use any of its functions.
_BESIDE_REAL_TORCH = ("triton", "cupy")


def is_torch_installed() -> bool:
    real = PathFinder.find_spec(TORCH)
    return real is not None and real.has_location and real.submodule_search_locations is not None


def reason_to_keep_torch(imports: Iterable[str]) -> str | None:
    """An import that the door cannot serve, and why. None if there is none, or no PyTorch to serve it instead."""
    if not is_torch_installed():
        return None
    installed, packages, known = Installed(), set(), {"frit", *DOORS, *sys.stdlib_module_names} - set(COMPANIONS)
    for name in imports:
        package = name.partition(".")[0]
        if package == TORCH and (reason := _unserved_module(name)):
            return reason
        if package not in packages and package not in known and _needs_torch(package, installed):
            return f"{package}, which is built on it"
        packages.add(package)
    beside = next((door for door in _BESIDE_REAL_TORCH if door in packages), None)
    return f"{beside} beside it" if beside and TORCH in packages else None


def _unserved_module(name: str) -> str | None:
    served = {module.removeprefix("frit.") for module, _ in specs_of(f"frit.{name}")} - NOT_OFFERED
    for module, _ in specs_of(name):
        if module not in served:
            return f"{module}, which frit lacks"
        if module.startswith(REAL_IF_INSTALLED):
            return module
    return None


def _needs_torch(package: str, installed: Installed) -> bool:
    spec = dict(specs_of(package)).get(package)
    if spec is None:
        return False
    if package in NEED_REAL_TORCH or package in BUILT_ON_TORCH:
        return True
    places = spec.submodule_search_locations or [spec.origin or ""]
    return any(installed.requires(package, os.path.dirname(place), TORCH) for place in places)
