"""Triton's types and basic operations."""

from frit._compiler.language.core import *  # noqa: F403
from frit._compiler.language.types import unwrapped as _unwrap_if_constexpr  # noqa: F401
