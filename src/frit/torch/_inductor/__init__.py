"""The hints that programs give to PyTorch's code generator."""

from frit.torch._inductor import config

__all__ = ["config"]
