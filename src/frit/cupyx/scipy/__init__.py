"""SciPy's interface on the device. Each submodule loads on first use."""

import importlib as _importlib
import importlib.util as _util
import sys as _sys
import typing as _typing


def get_array_module(*args: _typing.Any) -> _typing.Any:
    """This module if any argument is on the device, and else SciPy."""
    from frit.cupy._ndarray import ndarray
    from frit.cupyx._sparse.compressed import spmatrix

    is_ours = any(isinstance(each, ndarray | spmatrix) for each in args)
    return _sys.modules[__name__] if is_ours else _importlib.import_module("scipy")


def __getattr__(name: str) -> _typing.Any:
    if not name.isidentifier() or name.startswith("_") or _util.find_spec(f"{__name__}.{name}") is None:
        raise AttributeError(f"module 'cupyx.scipy' has no attribute {name!r} in frit")
    return _importlib.import_module(f"{__name__}.{name}")
