"""Speed hints, which frit does not need."""

from frit.torch._hints import Group as _Group

__getattr__ = _Group().__getattr__
