"""The functions of `nn.functional`. Each module lists its own in `__all__`."""
