"""The loader's parts. Programs import some of them by these paths."""
