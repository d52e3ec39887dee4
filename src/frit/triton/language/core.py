"""Triton's types and basic operations."""

from frit._compiler.language.core import *  # noqa: F403
