"""What the array API standard asks of a namespace beyond its functions."""

from typing import Any

import numpy

from frit.cupy._ndarray import DOOR

_NUMPYS = numpy.__array_namespace_info__()  # The dtypes are NumPy's own.


class __array_namespace_info__:
    __module__ = "frit.cupy"

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Any:
        return DOOR.device_label()

    def devices(self) -> list[Any]:
        return [self.default_device()]

    def default_dtypes(self, *, device: Any = None) -> Any:
        DOOR.require_device(device)
        return _NUMPYS.default_dtypes()

    def dtypes(self, *, device: Any = None, kind: Any = None) -> Any:
        DOOR.require_device(device)
        return _NUMPYS.dtypes(kind=kind)
