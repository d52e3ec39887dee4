"""Adamax: Adam with a decaying maximum in the place of the root mean square."""

from typing import Any

from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._ops.training.optimizers import blended
from frit._ops.training.rewriting import rewrite
from frit.torch._tensor import Tensor
from frit.torch.optim._elementwise import ElementwiseOptimizer, Group, Update, add_zeros, require_betas
from frit.torch.optim.optimizer import ParamsT


@fused
def _peak(peak: Operand, gradient: Operand, kept: float, eps: float) -> Operand:
    return (peak * kept).call("maximum", abs(gradient) + eps).to(peak.dtype)


@fused
def _descended(parameter: Operand, mean: Operand, peak: Operand, rate: float) -> Operand:
    return (parameter - mean * rate / peak).to(parameter.dtype)


class Adamax(ElementwiseOptimizer):
    def __init__(
        self, params: ParamsT, lr: Any = 2e-3, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0, foreach: bool | None = None, *, maximize: bool = False, differentiable: bool = False,
        capturable: bool = False,
    ) -> None:  # fmt: skip
        formula = {"lr": lr, "betas": require_betas(betas), "eps": eps, "weight_decay": weight_decay}
        manner = {"foreach": foreach, "maximize": maximize, "differentiable": differentiable, "capturable": capturable}
        super().__init__(params, formula | manner)

    def _update_for(self, group: Group) -> Update:
        rate, eps, beta1, beta2 = map(float, (group["lr"], group["eps"], *group["betas"]))

        def update(parameter: Tensor, gradient: Tensor) -> None:
            state = self.state[parameter]
            if not state:
                state["step"] = 0
                add_zeros(state, parameter, "exp_avg", "exp_inf")
            step, mean, peak = self._count_step(parameter, state), state["exp_avg"], state["exp_inf"]
            rewrite(blended, (mean, gradient), beta1, 1 - beta1)
            rewrite(_peak, (peak, gradient), beta2, eps)
            rewrite(_descended, (parameter, mean, peak), rate / (1 - beta1**step))

        return update
