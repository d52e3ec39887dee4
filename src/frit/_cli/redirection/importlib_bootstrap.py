"""Redirects a library for some importers only, by wrapping `__import__` and its relatives in `importlib`.

`sys.modules` keeps the real library under its name. The wrappers see every import in the process, so they must not
show: `warnings` and `logging` skip the frames of a file with this one's name, and each takes itself out of tracebacks.
"""

import builtins
import importlib
import importlib.util
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from types import FrameType, ModuleType
from typing import Any, TypeVar

from frit._cli.redirection.doors import NUMPY

# (an importer's module name, its file) -> whether it gets the door
Rule = Callable[[str, str], bool]
Found = TypeVar("Found")


def _gets_door(rules: Mapping[str, Rule], name: object, namespace: object, frame: FrameType | None) -> bool:
    """Text run by `exec` in a bare namespace belongs to the code that ran it."""
    rule = rules.get(name.partition(".")[0]) if isinstance(name, str) else None
    if rule is None:
        return False
    while True:
        if isinstance(namespace, dict):
            module, file = namespace.get("__name__"), namespace.get("__file__")
            if isinstance(file, str):
                return rule(str(module), file)
            if module == "__main__":  # `python -c`, or standard input
                return True
        if frame is None:
            return False
        namespace, frame = frame.f_globals, frame.f_back


def _drop_own_frame(error: BaseException) -> None:
    """A bare `raise` after this does not put the frame back."""
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next


def _wrap_import(real: Callable[..., ModuleType], rules: Mapping[str, Rule]) -> Callable[..., ModuleType]:
    @wraps(real)
    def redirecting_import(
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        try:
            if level or not _gets_door(rules, name, globals, sys._getframe().f_back):
                return real(name, globals, locals, fromlist, level)
            if fromlist:
                return real(f"frit.{name}", globals, locals, fromlist)
            # An import statement passes None. C code, such as pickle's, calls with an empty list and the globals of
            # whichever frame is on top, drops the result, and takes the real module from `sys.modules`.
            door = name.partition(".")[0]
            wants_real = fromlist is not None if door == NUMPY else isinstance(fromlist, list)
            real(name if wants_real else f"frit.{name}")
            return getattr(real(f"frit.{door}"), door)
        except BaseException as error:
            _drop_own_frame(error)
            raise

    return redirecting_import


def _wrap_by_name(real: Callable[..., Found], rules: Mapping[str, Rule]) -> Callable[..., Found]:
    @wraps(real)
    def redirecting(name: str, package: str | None = None) -> Found:
        try:
            caller = sys._getframe().f_back
            if _gets_door(rules, name, None, caller):
                name = f"frit.{name}"
            elif _gets_door(rules, package, None, caller) and name.startswith("."):
                package = f"frit.{package}"
            return real(name, package)
        except BaseException as error:
            _drop_own_frame(error)
            raise

    return redirecting


def redirect(rules: Mapping[str, Rule]) -> None:
    builtins.__import__ = _wrap_import(builtins.__import__, rules)
    importlib.__import__ = _wrap_import(importlib.__import__, rules)
    importlib.import_module = _wrap_by_name(importlib.import_module, rules)
    # NumPy is always installed, and those who look for it want its files.
    optional = {door: rule for door, rule in rules.items() if door != NUMPY}
    importlib.util.find_spec = _wrap_by_name(importlib.util.find_spec, optional)
