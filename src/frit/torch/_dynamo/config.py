"""Speed hints, which frit does not need."""

from frit.torch._hints import Group as _Group

cache_size_limit = recompile_limit = 8
__getattr__ = _Group().__getattr__
