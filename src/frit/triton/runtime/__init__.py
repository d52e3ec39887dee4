"""`triton.runtime`."""

from frit.triton._lacking import lacking as _lacking
from frit.triton.runtime import autotuner, errors, jit
from frit.triton.runtime.autotuner import Autotuner, Config, Heuristics, autotune, heuristics
from frit.triton.runtime.driver import driver
from frit.triton.runtime.errors import OutOfResources
from frit.triton.runtime.jit import JITFunction, KernelInterface, MockTensor, TensorWrapper, reinterpret

__all__ = [
    "Autotuner",
    "Config",
    "Heuristics",
    "JITFunction",
    "KernelInterface",
    "MockTensor",
    "OutOfResources",
    "TensorWrapper",
    "autotune",
    "autotuner",
    "driver",
    "errors",
    "heuristics",
    "jit",
    "reinterpret",
]
__getattr__ = _lacking(__name__)
