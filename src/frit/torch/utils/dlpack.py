"""Exchange of tensors with other libraries, without a copy."""

from frit.torch._functions.dlpack import DLDeviceType, from_dlpack, to_dlpack

__all__ = ["DLDeviceType", "from_dlpack", "to_dlpack"]
