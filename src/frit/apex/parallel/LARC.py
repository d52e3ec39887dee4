"""Layer-wise adaptive rate control: each gradient is scaled to the size of its parameter before the step."""

from typing import Any

from frit import torch
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._ops.training.optimizers import euclidean_norm
from frit.torch._inplace import put

__all__ = ["LARC"]


@fused
def _adapted(
    gradient: Operand, parameter: Operand, trust: float, decay: float, eps: float, rate: float | None
) -> Operand:
    """With a `rate`, the layer's own rate goes no higher than that. Where a norm is 0, the gradient stays."""
    size, slope = (euclidean_norm(each.dtype.working, each) for each in (parameter, gradient))
    factor = size * trust / (slope + size * decay + eps)
    if rate is not None:
        factor = (factor / rate).call("minimum", 1)
    return (
        (size.differs(0) & slope.differs(0)).where((gradient + parameter * decay) * factor, gradient).to(gradient.dtype)
    )


class LARC:
    """Whatever it lacks, such as `state_dict` and `zero_grad`, is the wrapped optimizer's."""

    def __init__(self, optimizer: Any, trust_coefficient: float = 0.02, clip: bool = True, eps: float = 1e-8) -> None:
        self.optim, self.trust_coefficient, self.clip, self.eps = optimizer, trust_coefficient, clip, eps

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("optim", "_takes_grad_scaler"):
            raise AttributeError(f"'LARC' object has no attribute {name!r}")
        return getattr(self.optim, name)

    def __repr__(self) -> str:
        return repr(self.optim)

    @property
    def param_groups(self) -> Any:
        return self.optim.param_groups

    @param_groups.setter
    def param_groups(self, groups: Any) -> None:
        self.optim.param_groups = groups

    def step(self) -> None:
        """The weight decay goes into the gradients here, so the wrapped optimizer steps without it."""
        decays = [(group, group["weight_decay"]) for group in self.param_groups if "weight_decay" in group]
        with torch.no_grad():
            for group in self.param_groups:
                numbers = float(self.trust_coefficient), float(group.get("weight_decay", 0)), float(self.eps)
                rate = float(group["lr"]) if self.clip else None
                for parameter in group["params"]:
                    if parameter.grad is not None:
                        put(parameter.grad, _adapted(parameter.grad, parameter, *numbers, rate))
        try:
            for group, _ in decays:
                group["weight_decay"] = 0
            self.optim.step()
        finally:
            for group, decay in decays:
                group["weight_decay"] = decay
