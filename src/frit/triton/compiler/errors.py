"""`triton.compiler.errors`."""

from frit._compiler.language.errors import CompilationError, CompileTimeAssertionFailure
from frit.triton._lacking import lacking as _lacking

__all__ = ["CompilationError", "CompileTimeAssertionFailure"]
__getattr__ = _lacking(__name__)
