"""Stochastic gradient descent, with momentum if asked."""

from typing import Any

from frit import torch
from frit._ops.optimizers import (
    blended,
    descended,
    plus_multiple,
)
from frit._ops.rewriting import rewrite
from frit.torch._tensor import Tensor
from frit.torch.optim._elementwise import ElementwiseOptimizer, Group, Update, require_at_least_zero
from frit.torch.optim.optimizer import ParamsT


class SGD(ElementwiseOptimizer):
    def __init__(
        self,
        params: ParamsT,
        lr: Any = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: Any = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        require_at_least_zero(momentum=momentum)
        if nesterov and (not momentum or dampening):
            raise ValueError("Nesterov momentum needs a momentum above 0 and no dampening")
        formula = {"lr": lr, "momentum": momentum, "dampening": dampening, "weight_decay": weight_decay}
        manner = {"maximize": maximize, "foreach": foreach, "differentiable": differentiable, "fused": fused}
        super().__init__(params, {**formula, "nesterov": nesterov, **manner})

    def _update_for(self, group: Group) -> Update:
        rate, momentum, taken = float(group["lr"]), float(group["momentum"]), 1 - float(group["dampening"])
        nesterov = group["nesterov"]

        def update(parameter: Tensor, gradient: Tensor) -> None:
            if momentum:
                state = self.state[parameter]
                velocity = state.get("momentum_buffer")
                if velocity is None:
                    velocity = state["momentum_buffer"] = torch.empty_like(parameter).copy_(gradient)
                else:
                    rewrite(blended, (velocity, gradient), momentum, taken)
                gradient = plus_multiple(gradient, velocity, momentum) if nesterov else velocity
            rewrite(descended, (parameter, gradient), rate)

        return update
