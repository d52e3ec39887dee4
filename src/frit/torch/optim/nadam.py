"""NAdam: Adam with Nesterov's look ahead, and a momentum that rises with the steps."""

from typing import Any

from frit._ops.training.optimizers import adam_descended, blended, blended_square
from frit._ops.training.rewriting import rewrite
from frit.torch._tensor import Tensor
from frit.torch.optim._counting import count_tensor
from frit.torch.optim._elementwise import (
    ElementwiseOptimizer,
    Group,
    Update,
    add_zeros,
    require_at_least_zero,
    require_betas,
)
from frit.torch.optim.optimizer import ParamsT


class NAdam(ElementwiseOptimizer):
    _is_skippable = False  # It keeps numbers on the host.

    def __init__(
        self, params: ParamsT, lr: Any = 2e-3, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0, momentum_decay: float = 4e-3, decoupled_weight_decay: bool = False, *,
        foreach: bool | None = None, maximize: bool = False, capturable: bool = False, differentiable: bool = False,
    ) -> None:  # fmt: skip
        require_at_least_zero(momentum_decay=momentum_decay)
        formula = {"lr": lr, "betas": require_betas(betas), "eps": eps, "weight_decay": weight_decay}
        decays = {"momentum_decay": momentum_decay, "decoupled_weight_decay": decoupled_weight_decay}
        manner = {"maximize": maximize, "foreach": foreach, "capturable": capturable, "differentiable": differentiable}
        super().__init__(params, formula | decays | manner)

    def _update_for(self, group: Group) -> Update:
        rate, eps, beta1, beta2 = map(float, (group["lr"], group["eps"], *group["betas"]))

        def update(parameter: Tensor, gradient: Tensor) -> None:
            state = self.state[parameter]
            if not state:
                state.update(step=0, mu_product=1)
                add_zeros(state, parameter, "exp_avg", "exp_avg_sq")
            step, mean, square = self._count_step(parameter, state), state["exp_avg"], state["exp_avg_sq"]
            now, ahead = (beta1 * (1 - 0.96 ** (n * group["momentum_decay"]) / 2) for n in (step, step + 1))
            state["mu_product"] = count_tensor(product := float(state["mu_product"]) * now)
            rewrite(blended, (mean, gradient), beta1, 1 - beta1)
            rewrite(blended_square, (square, gradient), beta2, 1 - beta2)
            direction = blended(mean, gradient, ahead / (1 - product * ahead), (1 - now) / (1 - product))
            rewrite(
                adam_descended, (parameter, direction, square), self._kept(group), rate, (1 - beta2**step) ** -0.5, eps
            )

        return update
