"""RAdam: Adam, with plain momentum until there are enough steps to trust the mean square."""

from typing import Any

from frit._ops.optimizers import adam_descended, blended, blended_square
from frit._ops.rewriting import rewrite
from frit.torch._tensor import Tensor
from frit.torch.optim._elementwise import ElementwiseOptimizer, Group, Update, add_zeros, require_betas
from frit.torch.optim.optimizer import ParamsT


class RAdam(ElementwiseOptimizer):
    def __init__(
        self,
        params: ParamsT,
        lr: Any = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
    ) -> None:
        formula = {"lr": lr, "betas": require_betas(betas), "eps": eps, "weight_decay": weight_decay}
        manner = {"maximize": maximize, "foreach": foreach, "capturable": capturable}
        rest = {"decoupled_weight_decay": decoupled_weight_decay, "differentiable": differentiable}
        super().__init__(params, {**formula, **manner, **rest})

    def _update_for(self, group: Group) -> Update:
        rate, eps, kept = float(group["lr"]), float(group["eps"]), self._kept(group)
        beta1, beta2 = map(float, group["betas"])
        longest = 2 / (1 - beta2) - 1  # the length of the plain average that the mean square comes to resemble

        def update(parameter: Tensor, gradient: Tensor) -> None:
            state = self.state[parameter]
            if not state:
                state["step"] = 0
                add_zeros(state, parameter, "exp_avg", "exp_avg_sq")
            step, mean, square = self._count_step(parameter, state), state["exp_avg"], state["exp_avg_sq"]
            rewrite(blended, (mean, gradient), beta1, 1 - beta1)
            rewrite(blended_square, (square, gradient), beta2, 1 - beta2)
            corrected_rate, filled = rate / (1 - beta1**step), 1 - beta2**step
            length = longest - 2 * step * beta2**step / filled
            if length <= 5:
                rewrite(blended, (parameter, mean), kept, -corrected_rate)
            else:
                trust = (length - 4) * (length - 2) * longest / ((longest - 4) * (longest - 2) * length)
                rewrite(
                    adam_descended, (parameter, mean, square), kept, corrected_rate * (trust * filled) ** 0.5, 1.0, eps
                )

        return update
