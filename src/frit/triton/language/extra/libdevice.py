"""CUDA's math library, on every device."""

from frit._compiler.language.library import libdevice as _libdevice

__all__ = sorted(_libdevice.FUNCTIONS)
__getattr__ = _libdevice.function_named
