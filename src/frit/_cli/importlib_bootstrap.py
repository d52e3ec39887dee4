"""Redirects `numpy` for some importers only, by wrapping `__import__` and `importlib.import_module`.

`sys.modules["numpy"]` stays the real NumPy. The wrappers see every import in the process, so they must not show:
`warnings` and `logging` skip the frames of a file with this one's name, and each takes itself out of tracebacks.
"""

import builtins
import importlib
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from types import FrameType, ModuleType
from typing import Any

from frit._cli.doors import NUMPY
from frit._cli.own_code import OwnCode

_DOOR = f"frit.{NUMPY}"


def _is_numpy(name: object) -> bool:
    return isinstance(name, str) and name.partition(".")[0] == NUMPY


def _is_own(own_code: OwnCode, namespace: object, frame: FrameType | None) -> bool:
    """Whether the importer is the user's. Text run by `exec` in a bare namespace belongs to the code that ran it."""
    while True:
        if isinstance(namespace, dict):
            module, file = namespace.get("__name__"), namespace.get("__file__")
            if isinstance(file, str):
                return own_code.includes(str(module), file)
            if module == "__main__":  # `python -c`, or standard input
                return True
        if frame is None:
            return False
        namespace, frame = frame.f_globals, frame.f_back


def _drop_own_frame(error: BaseException) -> None:
    """A bare `raise` after this does not put the frame back."""
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next


def _wrap_import(real: Callable[..., ModuleType], own_code: OwnCode) -> Callable[..., ModuleType]:
    @wraps(real)
    def redirecting_import(
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        try:
            if level or not _is_numpy(name) or not _is_own(own_code, globals, sys._getframe().f_back):
                return real(name, globals, locals, fromlist, level)
            if fromlist:
                return real(f"frit.{name}", globals, locals, fromlist)
            # An import statement passes None. C code, such as pickle's, calls with an empty list and the globals of
            # whichever frame is on top, drops the result, and takes the real module from `sys.modules`.
            real(f"frit.{name}" if fromlist is None else name)
            return real(_DOOR).numpy
        except BaseException as error:
            _drop_own_frame(error)
            raise

    return redirecting_import


def _wrap_import_module(real: Callable[..., ModuleType], own_code: OwnCode) -> Callable[..., ModuleType]:
    @wraps(real)
    def redirecting_import_module(name: str, package: str | None = None) -> ModuleType:
        try:
            if _is_numpy(name) and _is_own(own_code, None, sys._getframe().f_back):
                name = f"frit.{name}"
            elif _is_numpy(package) and name.startswith(".") and _is_own(own_code, None, sys._getframe().f_back):
                package = f"frit.{package}"
            return real(name, package)
        except BaseException as error:
            _drop_own_frame(error)
            raise

    return redirecting_import_module


def redirect_numpy(own_code: OwnCode) -> None:
    builtins.__import__ = _wrap_import(builtins.__import__, own_code)
    importlib.__import__ = _wrap_import(importlib.__import__, own_code)
    importlib.import_module = _wrap_import_module(importlib.import_module, own_code)
