"""NVIDIA's additions to the language."""

from frit.triton.language.extra.cuda import libdevice

__all__ = ["libdevice"]
