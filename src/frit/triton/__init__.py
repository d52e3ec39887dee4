"""Triton's interface, on frit's compiler. The same kernel runs on a GPU or, as native code, on the CPU."""

from frit._compiler.language.errors import CompilationError, TritonError
from frit._compiler.language.function import constexpr_function
from frit._graph.value import Value as _Value
from frit._launch.arrays import readers as _readers
from frit._launch.config import Config
from frit._launch.errors import OutOfResources
from frit._launch.interface import KernelInterface
from frit._launch.jit import JITFunction, jit
from frit._launch.stand_ins import MockTensor, TensorWrapper, reinterpret
from frit._launch.tuning.autotune import autotune
from frit._launch.tuning.heuristics import heuristics
from frit.triton import backends, compiler, errors, language, runtime, testing, tools
from frit.triton._helpers import cdiv, next_power_of_2, set_allocator
from frit.triton._lacking import lacking as _lacking
from frit.triton._values import OwnArray as _OwnArray

__version__ = "3.6.0"
__all__ = [
    "CompilationError",
    "Config",
    "JITFunction",
    "KernelInterface",
    "MockTensor",
    "OutOfResources",
    "TensorWrapper",
    "TritonError",
    "autotune",
    "backends",
    "cdiv",
    "compiler",
    "constexpr_function",
    "errors",
    "heuristics",
    "jit",
    "language",
    "next_power_of_2",
    "reinterpret",
    "runtime",
    "set_allocator",
    "testing",
    "tools",
]
__getattr__ = _lacking(__name__)

_readers[_Value] = _OwnArray
