"""Layers, activations and losses as functions."""

import typing as _typing

from frit.torch import _registry
from frit.torch.nn import _functional

for _module in _registry.import_all(_functional):
    for _name in _module.__all__:
        globals()[_name] = getattr(_module, _name)


def __getattr__(name: str) -> _typing.Any:
    raise AttributeError(f"module 'torch.nn.functional' has no attribute {name!r} in frit")
