"""RAdam: Adam, with plain momentum until there are enough steps to trust the mean square."""

from functools import cache
from typing import Any

from frit._ops.training.optimizers import adam_descended, blended, blended_square
from frit._ops.training.rewriting import rewrite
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

        @cache
        def factors(step: Any) -> tuple[Any, ...]:
            """The rate, the root's weight and eps. Until the root is trusted, the last two make a divisor of 1."""
            corrected_rate, filled = rate / (1 - beta1**step), 1 - beta2**step
            length = longest - 2 * step * beta2**step / filled
            is_early, early = length <= 5, (corrected_rate, 0.0, 1.0)
            if is_early is True:
                return early
            trust = (length - 4) * (length - 2) * longest / ((longest - 4) * (longest - 2) * length)
            late = corrected_rate * (trust * filled) ** 0.5, 1.0, eps
            return late if is_early is False else tuple(is_early.where(step * 0 + a, b) for a, b in zip(early, late))

        def update(parameter: Tensor, gradient: Tensor) -> None:
            state = self.state[parameter]
            if not state:
                state["step"] = 0
                add_zeros(state, parameter, "exp_avg", "exp_avg_sq")
            step, mean, square = self._count_step(parameter, state), state["exp_avg"], state["exp_avg_sq"]
            rewrite(blended, (mean, gradient), beta1, 1 - beta1)
            rewrite(blended_square, (square, gradient), beta2, 1 - beta2)
            corrected_rate, weight, floor = factors(step)
            if weight == 0:  # The mean square may have overflowed, and is not needed.
                rewrite(blended, (parameter, mean), kept, -corrected_rate)
            else:
                rewrite(adam_descended, (parameter, mean, square), kept, corrected_rate, weight, floor)

        return update
