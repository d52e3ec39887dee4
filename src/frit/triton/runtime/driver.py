"""`triton.runtime.driver`, as a module. The attribute of that name is its `driver`."""

from frit.triton._driver import driver
from frit.triton._lacking import lacking as _lacking

__all__ = ["driver"]
__getattr__ = _lacking(__name__)
