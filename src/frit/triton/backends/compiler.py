"""`triton.backends.compiler`."""

from frit.triton._driver import GPUTarget
from frit.triton._lacking import lacking as _lacking

__all__ = ["GPUTarget"]
__getattr__ = _lacking(__name__)
