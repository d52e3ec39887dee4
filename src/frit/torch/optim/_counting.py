"""Step counts. Programs see a 0-d tensor, as in PyTorch; the optimizer counts in the host memory that it shares.

While steps may be skipped, only the device knows how many were taken, so the counts are there, as 0-d float64 values.
"""

from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit import torch
from frit._graph.value import Storage, fresh, locate, storage_of, whole_node
from frit._ops.elementwise import full
from frit._ops.operand import Operand, operand
from frit._ops.training.optimizers import counted
from frit._ops.training.rewriting import condition, rewrite
from frit._primitives.form import form_of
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


class DeviceCounts:
    """Advances counts by one step that may be skipped. Equal counts share a node, and so all that follows from it."""

    def __init__(self) -> None:
        self._form = form_of(condition.skip._form.device, dtypes.float32, ())
        self._advanced: dict[Any, tuple[Tensor, Operand]] = {}  # by the node or the number that they were

    def advance(self, state: dict[str, Any]) -> Operand:
        """The step's number, if it is taken."""
        count = state["step"]
        is_here = isinstance(count, Tensor) and count._form is self._form and whole_node(count, self._form)
        key: Any = locate(count)[0] if is_here else float(count)
        if key not in self._advanced:
            after = fresh(Tensor, self._form, key) if is_here else full(Tensor, self._form, key)
            number = operand(after).to(dtypes.float64) + 1
            rewrite(counted, (after,))
            self._advanced[key] = after, number
        after, number = self._advanced[key]
        state["step"] = fresh(Tensor, self._form, locate(after)[0])
        return number
