"""`load`. Like the other readers and writers it is NumPy's own, but it can give an archive, which reads later."""

from functools import cache
from typing import Any

import numpy
from numpy.lib.npyio import NpzFile

from frit import _dtypes as dtypes
from frit.numpy._door import Door
from frit.numpy._host import on_host
from frit.numpy._registry import native


@cache
def _archive_class(door: Door) -> type:
    def __getitem__(self: Any, key: str) -> Any:
        return on_host(door, NpzFile.__getitem__, (self, key), {})

    return type("NpzFile", (NpzFile,), {"__getitem__": __getitem__, "__module__": NpzFile.__module__})


@native(always=True)
def load(door: Door, *args: Any, **kwargs: Any) -> Any:
    found = on_host(door, numpy.load, args, kwargs)
    if type(found) is NpzFile:
        found.__class__ = _archive_class(door)
    elif isinstance(found, numpy.memmap) and not door.is_numpy and dtypes.from_numpy(found.dtype):
        return door.adopt(numpy.asarray(found), own=False)
    return found
