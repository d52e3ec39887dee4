"""`triton.tools`."""

from frit.triton._lacking import lacking as _lacking
from frit.triton.tools import tensor_descriptor

__all__ = ["tensor_descriptor"]
__getattr__ = _lacking(__name__)
