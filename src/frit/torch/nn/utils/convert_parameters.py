"""A model's parameters as one vector."""

from collections.abc import Iterable

from frit import torch
from frit.torch._tensor import Tensor


def _on_one_device(parameters: Iterable[Tensor]) -> list[Tensor]:
    parameters = list(parameters)
    if len({parameter.device for parameter in parameters}) > 1:
        raise TypeError("expected parameters on one device, got several")
    return parameters


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    return torch.cat([parameter.reshape(-1) for parameter in _on_one_device(parameters)])


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """The parameters become views of the vector."""
    if not isinstance(vec, Tensor):
        raise TypeError(f"vector_to_parameters: expected a Tensor, got {type(vec).__name__}")
    start = 0
    for parameter in _on_one_device(parameters):
        parameter.data = vec.detach()[start : start + parameter.numel()].view(parameter.shape)
        start += parameter.numel()
