"""CuPy's interface, on frit's engine. Each name is looked up when it is first used."""

import sys as _sys
import typing as _typing

from frit.cupy._names import NAMESPACE as _NAMESPACE

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...


__version__ = "14.2.0"
__array_api_version__ = "2024.12"

_NAMESPACE.fill(_sys.modules[__name__])
