"""`triton.errors`."""

from frit._compiler.language.errors import TritonError
from frit.triton._lacking import lacking as _lacking

__all__ = ["TritonError"]
__getattr__ = _lacking(__name__)
