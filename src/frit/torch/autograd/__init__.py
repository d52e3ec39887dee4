"""Automatic differentiation."""

from frit.torch._backward import backward, grad

__all__ = ["backward", "grad"]
