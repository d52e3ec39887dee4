"""`triton.tools.tensor_descriptor`."""

from frit._launch.descriptor import TensorDescriptor
from frit.triton._lacking import lacking as _lacking

__all__ = ["TensorDescriptor"]
__getattr__ = _lacking(__name__)
