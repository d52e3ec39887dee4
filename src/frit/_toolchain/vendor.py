"""Loads the vendors' shared libraries.

The dynamic loader knows a library by the name inside it. So once a copy is loaded from here, that is the copy which
cuda-bindings, cuDNN's frontend and anything else gets when it asks by name.
"""

import ctypes
import os
from contextlib import suppress
from functools import cache

from frit._toolchain.libraries import DRIVER_PARTS, LIBRARIES, find_library
from frit._toolchain.system import matches


def _open_the_usual_way(name: str) -> ctypes.CDLL | None:
    """This also finds a copy that is loaded already, which a second must not join."""
    library = LIBRARIES[name]
    with suppress(ImportError, OSError, RuntimeError):
        if name in DRIVER_PARTS and "stubs" not in os.environ.get("LD_LIBRARY_PATH", ""):
            return ctypes.CDLL(library.patterns[0])
        if library.major:
            with suppress(OSError):
                return ctypes.CDLL(f"lib{name}.so.{library.major}", os.RTLD_NOLOAD)
            from cuda.pathfinder import load_nvidia_dynamic_lib

            return ctypes.CDLL(load_nvidia_dynamic_lib(name).abs_path)
    return None


@cache
def open_library(name: str) -> ctypes.CDLL:
    """Raises OSError, with what was rejected and why. The result's `_name` is its path, or its name for the loader."""
    if not os.environ.get(LIBRARIES[name].variable) and (opened := _open_the_usual_way(name)):
        return opened
    finding = find_library(name)
    if finding.found is None:
        raise OSError(finding.complaint())
    if name == "nvrtc":  # It opens this by name, when it first compiles.
        for builtins in matches(os.path.dirname(os.path.realpath(finding.found.path)), "libnvrtc-builtins.so.*"):
            with suppress(OSError):
                ctypes.CDLL(builtins)
    return ctypes.CDLL(finding.found.path)


def load_override(name: str) -> None:
    """Raises OSError if the library's variable names one that will not do."""
    if os.environ.get(LIBRARIES[name].variable):
        open_library(name)


def prepare_library(name: str) -> None:
    """Comes before the bindings that load `name` themselves, and that report its absence."""
    load_override(name)
    with suppress(OSError):
        open_library(name)
