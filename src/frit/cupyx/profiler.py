"""Timing."""

from frit.cupyx._timing import benchmark

__all__ = ["benchmark"]
