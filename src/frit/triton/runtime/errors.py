"""`triton.runtime.errors`."""

from frit._launch.errors import AutotunerError, OutOfResources
from frit.triton._lacking import lacking as _lacking

__all__ = ["AutotunerError", "OutOfResources"]
__getattr__ = _lacking(__name__)
