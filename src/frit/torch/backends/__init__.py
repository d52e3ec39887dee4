"""The switches of the libraries that PyTorch stands on."""

import sys as _sys
from types import ModuleType as _ModuleType

from frit.torch._submodules import on_demand as _on_demand
from frit.torch.backends._switches import precision as _precision

__getattr__ = _on_demand(__name__)


class _Module(_ModuleType):
    fp32_precision = _precision("matmul_tf32", "cudnn_tf32")


_sys.modules[__name__].__class__ = _Module
