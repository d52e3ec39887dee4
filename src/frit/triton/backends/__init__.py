"""`triton.backends`."""

from frit.triton._lacking import lacking as _lacking
from frit.triton.backends import compiler

__all__ = ["compiler"]
__getattr__ = _lacking(__name__)
