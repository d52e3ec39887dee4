"""`triton.compiler`."""

from frit._compiler.language.errors import CompilationError
from frit._launch.handle import CompiledKernel
from frit.triton._lacking import lacking as _lacking
from frit.triton.compiler import errors

__all__ = ["CompilationError", "CompiledKernel", "errors"]
__getattr__ = _lacking(__name__)
