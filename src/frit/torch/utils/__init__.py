"""Each submodule loads on first use."""

import importlib as _importlib
import importlib.util as _util
from types import ModuleType as _ModuleType


def __getattr__(name: str) -> _ModuleType:
    if name.isidentifier() and _util.find_spec(f"{__name__}.{name}"):
        return _importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"frit has no torch.utils.{name}")
