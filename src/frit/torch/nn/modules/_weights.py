"""Makes the parameters of frit's own layers."""

import math
from typing import Any

from frit import torch
from frit.torch.nn import init
from frit.torch.nn.parameter import Parameter


def add_parameter(module: Any, name: str, shape: Any, device: Any, dtype: Any, present: bool = True) -> None:
    module.register_parameter(name, Parameter(torch.empty(shape, device=device, dtype=dtype)) if present else None)


def reset_uniformly(module: Any, fan_in: int) -> None:
    """The weight and bias of linear and convolution layers start within 1 / sqrt(fan_in) of zero."""
    bound = 1 / math.sqrt(fan_in) if fan_in else 0.0
    for parameter in module.weight, module.bias:
        if parameter is not None:
            init.uniform_(parameter, -bound, bound)


def reset_to_identity(module: Any) -> None:
    """The scale and shift of a norm."""
    if module.weight is not None:
        init.ones_(module.weight)
    if getattr(module, "bias", None) is not None:
        init.zeros_(module.bias)
