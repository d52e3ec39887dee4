"""Adagrad: steps along the gradient over the root of the sum of all its squares so far."""

from functools import cache
from typing import Any

from frit import torch
from frit._ops.training.optimizers import (
    blended_square,
    descended,
    normalised,
)
from frit._ops.training.rewriting import rewrite
from frit.torch._tensor import Tensor
from frit.torch.optim._counting import count_tensor
from frit.torch.optim._elementwise import ElementwiseOptimizer, Group, State, Update, require_at_least_zero
from frit.torch.optim.optimizer import ParamsT


class Adagrad(ElementwiseOptimizer):
    def __init__(
        self,
        params: ParamsT,
        lr: Any = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        require_at_least_zero(lr_decay=lr_decay, initial_accumulator_value=initial_accumulator_value)
        formula = {"lr": lr, "lr_decay": lr_decay, "eps": eps, "weight_decay": weight_decay}
        manner = {"foreach": foreach, "maximize": maximize, "differentiable": differentiable, "fused": fused}
        super().__init__(params, {**formula, "initial_accumulator_value": initial_accumulator_value, **manner})
        for parameter in self._all_parameters():
            self._state_of(parameter)

    def _state_of(self, parameter: Tensor) -> State:
        state = self.state[parameter]
        if not state:
            state["step"] = count_tensor(0)
            state["sum"] = torch.full_like(parameter, self.defaults["initial_accumulator_value"])
        return state

    def _update_for(self, group: Group) -> Update:
        rate, decay, eps = (float(group[name]) for name in ("lr", "lr_decay", "eps"))
        rate_at = cache(lambda step: rate / (1 + (step - 1) * decay))

        def update(parameter: Tensor, gradient: Tensor) -> None:
            state = self._state_of(parameter)
            step, total = self._count_step(parameter, state), state["sum"]
            rewrite(blended_square, (total, gradient), 1.0, 1.0)
            direction = normalised(gradient, total, None, eps)
            rewrite(descended, (parameter, direction), rate_at(step))

        return update
