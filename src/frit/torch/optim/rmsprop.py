"""RMSprop: steps along the gradient over its running root mean square."""

from typing import Any

from frit._ops.training.optimizers import (
    blended,
    blended_square,
    descended,
    normalised,
)
from frit._ops.training.rewriting import rewrite
from frit.torch._tensor import Tensor
from frit.torch.optim._elementwise import ElementwiseOptimizer, Group, Update, add_zeros, require_at_least_zero
from frit.torch.optim.optimizer import ParamsT


class RMSprop(ElementwiseOptimizer):
    def __init__(
        self,
        params: ParamsT,
        lr: Any = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        require_at_least_zero(momentum=momentum, alpha=alpha)
        formula = {"lr": lr, "momentum": momentum, "alpha": alpha, "eps": eps, "centered": centered}
        manner = {"capturable": capturable, "foreach": foreach, "maximize": maximize, "differentiable": differentiable}
        super().__init__(params, {**formula, "weight_decay": weight_decay, **manner})

    def _update_for(self, group: Group) -> Update:
        rate, momentum, alpha, eps = (float(group[name]) for name in ("lr", "momentum", "alpha", "eps"))
        centered = group["centered"]

        def update(parameter: Tensor, gradient: Tensor) -> None:
            state = self.state[parameter]
            if not state:
                state["step"] = 0
                add_zeros(
                    state, parameter, "square_avg", *["momentum_buffer"] * (momentum > 0), *["grad_avg"] * centered
                )
            self._count_step(parameter, state)
            square, mean = state["square_avg"], state["grad_avg"] if centered else None
            rewrite(blended_square, (square, gradient), alpha, 1 - alpha)
            if mean is not None:
                rewrite(blended, (mean, gradient), alpha, 1 - alpha)
            direction = normalised(gradient, square, mean, eps)
            if momentum:
                rewrite(blended, (state["momentum_buffer"], direction), momentum, 1.0)
                direction = state["momentum_buffer"]
            rewrite(descended, (parameter, direction), rate)

        return update
