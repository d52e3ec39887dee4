"""`triton.runtime.jit`."""

from frit._compiler.language.function import constexpr_function
from frit._launch.interface import KernelInterface
from frit._launch.jit import JITFunction, jit
from frit._launch.stand_ins import MockTensor, TensorWrapper, reinterpret
from frit.triton._lacking import lacking as _lacking

__all__ = ["JITFunction", "KernelInterface", "MockTensor", "TensorWrapper", "constexpr_function", "jit", "reinterpret"]
__getattr__ = _lacking(__name__)
