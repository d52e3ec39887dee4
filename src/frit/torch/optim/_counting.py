"""Step counts. Programs see a 0-d tensor, as in PyTorch; the optimizer counts in the host memory that it shares."""

from typing import Any

import numpy

from frit import torch
from frit._graph.value import Storage, storage_of
from frit.torch._tensor import Tensor


def count_tensor(count: float) -> Tensor:
    return torch.from_numpy(numpy.array(count, "float64" if torch.get_default_dtype() is torch.float64 else "float32"))


class StepCounter:
    """Counts for one parameter, and follows whatever the program puts in its state."""

    __slots__ = ("cell", "storage", "tensor")

    def __init__(self) -> None:
        self.tensor: Any = None
        self.storage: Storage | None = None

    def advance(self, state: dict[str, Any]) -> float:
        tensor = state["step"]
        if tensor is not self.tensor or storage_of(tensor) is not self.storage:
            state["step"] = self.tensor = count_tensor(float(tensor))
            self.storage, self.cell = storage_of(self.tensor), self.tensor.numpy().reshape(1).data
        self.cell[0] = count = self.cell[0] + 1
        return count
