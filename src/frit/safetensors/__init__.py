"""The `safetensors` library's functions for PyTorch, on frit's tensors. The library checks and writes the files."""

from frit.safetensors._reader import safe_open

__all__ = ["safe_open"]
