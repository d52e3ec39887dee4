"""Adadelta: scales the gradient by the size of recent steps over the size of recent gradients."""

from typing import Any

from frit._ops.training.optimizers import (
    adadelta_direction,
    blended_square,
    descended,
)
from frit._ops.training.rewriting import rewrite
from frit.torch._tensor import Tensor
from frit.torch.optim._elementwise import ElementwiseOptimizer, Group, Update, add_zeros
from frit.torch.optim.optimizer import ParamsT


class Adadelta(ElementwiseOptimizer):
    def __init__(
        self,
        params: ParamsT,
        lr: Any = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        capturable: bool = False,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        if not 0 <= rho <= 1:
            raise ValueError(f"expected rho to be between 0 and 1, got {rho}")
        manner = {"maximize": maximize, "capturable": capturable, "foreach": foreach, "differentiable": differentiable}
        super().__init__(params, {"lr": lr, "rho": rho, "eps": eps, "weight_decay": weight_decay, **manner})

    def _update_for(self, group: Group) -> Update:
        rate, rho, eps = (float(group[name]) for name in ("lr", "rho", "eps"))

        def update(parameter: Tensor, gradient: Tensor) -> None:
            state = self.state[parameter]
            if not state:
                state["step"] = 0
                add_zeros(state, parameter, "square_avg", "acc_delta")
            self._count_step(parameter, state)
            square, step_square = state["square_avg"], state["acc_delta"]
            rewrite(blended_square, (square, gradient), rho, 1 - rho)
            direction = adadelta_direction(gradient, square, step_square, eps)
            rewrite(blended_square, (step_square, direction), rho, 1 - rho)
            rewrite(descended, (parameter, direction), rate)

        return update
