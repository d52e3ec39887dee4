"""Stochastic gradient descent, with momentum if asked."""

from functools import cache
from typing import Any

from frit import torch
from frit._ops.training.optimizers import (
    blended,
    descended,
    plus_multiple,
)
from frit._ops.training.rewriting import condition, rewrite
from frit.torch._tensor import Tensor
from frit.torch.optim._elementwise import ElementwiseOptimizer, Group, Update, at_first, require_at_least_zero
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
        taken_at = cache(lambda step: at_first(step, 1.0, taken))

        def update(parameter: Tensor, gradient: Tensor) -> None:
            if momentum:
                state = self.state[parameter]
                velocity = state.get("momentum_buffer")
                if velocity is None and condition.skip is None:
                    velocity = state["momentum_buffer"] = torch.empty_like(parameter).copy_(gradient)
                else:
                    if velocity is None:
                        velocity = state["momentum_buffer"] = torch.zeros_like(parameter)
                        if taken != 1:  # The first step is not damped, and only a count can say which that is.
                            state["step"] = 0
                    share = taken_at(self._count_step(parameter, state)) if "step" in state else taken
                    rewrite(blended, (velocity, gradient), momentum, share)
                gradient = plus_multiple(gradient, velocity, momentum) if nesterov else velocity
            rewrite(descended, (parameter, gradient), rate)

        return update
