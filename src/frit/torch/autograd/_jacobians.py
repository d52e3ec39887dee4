"""Jacobians, a row for each backward pass."""

from collections.abc import Sequence
from typing import Any

from frit import torch
from frit.torch._backward import grad
from frit.torch._tensor import Tensor


def as_tuple(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, tuple | list) else (given,)


def pulled_back(
    outputs: Sequence[Any], inputs: Sequence[Tensor], vectors: Sequence[Any], create_graph: bool = False
) -> tuple[Any, ...]:
    """The gradient of each input, or None where no output depends on it. The graph is kept."""
    pairs = [pair for pair in zip(outputs, vectors) if pair[0] is not None and pair[0].requires_grad]
    if not pairs:
        return (None,) * len(inputs)
    tracked, vectors = zip(*pairs)
    return grad(tracked, inputs, vectors, retain_graph=True, create_graph=create_graph, allow_unused=True)


def blocks(output: Tensor, inputs: Sequence[Tensor], create_graph: bool = False, unit: complex = 1) -> list[Any]:
    """For each input, a tensor of shape (*output.shape, *input.shape); None if the output does not depend on it."""
    count, rows = output.numel(), []
    positions = torch.arange(count, device=output.device).view(output.shape)
    for row in range(count):
        vector = (positions == row).to(output.dtype) * unit
        rows.append(pulled_back([output], inputs, [vector], create_graph))
    if not rows:
        return [each.new_zeros(output.shape + each.shape) for each in inputs]
    return [
        None if column[0] is None else torch.stack(column).view(output.shape + each.shape)
        for each, column in zip(inputs, zip(*rows))
    ]
