"""Splits a weight into a length and a direction."""

from typing import Any

from frit.torch.nn.parameter import Parameter
from frit.torch.nn.utils._derived import DerivedWeight


class WeightNorm(DerivedWeight):
    suffixes = ("_g", "_v")

    def __init__(self, name: str, dim: int | None) -> None:
        self.name, self.dim = name, -1 if dim is None else dim

    def lengths(self, weight: Any) -> Any:
        if self.dim == -1:  # As in PyTorch, that is no axis: the whole weight has one length.
            return weight.norm()
        kept = range(weight.ndim)[self.dim]
        others = [axis for axis in range(weight.ndim) if axis != kept]
        return weight.norm(2, others, True) if others else weight.abs()

    def joined(self, length: Any, direction: Any) -> Any:
        return direction * (length / self.lengths(direction))

    def compute_weight(self, module: Any) -> Any:
        return self.joined(*self._parts(module))


def weight_norm(module: Any, name: str = "weight", dim: int | None = 0) -> Any:
    hook = WeightNorm(name, dim)
    weight = hook._take_over(module).detach()
    module.register_parameter(f"{name}_g", Parameter(hook.lengths(weight)))
    module.register_parameter(f"{name}_v", Parameter(weight))
    hook(module, ())
    return module


def remove_weight_norm(module: Any, name: str = "weight") -> Any:
    return WeightNorm._hand_back(module, name)
