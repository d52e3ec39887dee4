"""The same as `triton.language.extra.libdevice`."""

from frit.triton.language.extra.libdevice import __all__, __getattr__  # noqa: F401
