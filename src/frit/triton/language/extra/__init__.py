"""The vendors' additions to the language."""

from frit.triton.language.extra import cuda, libdevice

__all__ = ["cuda", "libdevice"]
