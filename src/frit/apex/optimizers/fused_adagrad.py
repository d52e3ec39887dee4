"""Adagrad, with an L2 penalty or decoupled weight decay."""

from typing import Any

from frit._ops.training.optimizers import adam_descended, blended_square
from frit._ops.training.scripts import Script
from frit.apex.optimizers._base import FusedOptimizer, Tensors, plus_multiples
from frit.torch.optim._elementwise import Group
from frit.torch.optim.optimizer import ParamsT

__all__ = ["FusedAdagrad"]


class FusedAdagrad(FusedOptimizer):
    def __init__(
        self,
        params: ParamsT,
        lr: Any = 1e-2,
        eps: float = 1e-10,
        weight_decay: float = 0.0,
        set_grad_none: bool = True,
        adagrad_w_mode: bool = False,
    ) -> None:
        super().__init__(params, {"lr": lr, "eps": eps, "weight_decay": weight_decay}, set_grad_none)
        self.adagrad_w_mode = int(adagrad_w_mode)

    def _update(self, script: Script, group: Group, weights: Tensors, gradients: Tensors, states: list[Any]) -> None:
        rate, decay, totals = float(group["lr"]), float(group["weight_decay"]), self._column(states, "sum", weights)
        kept = 1 - rate * decay if self.adagrad_w_mode else 1.0
        gradients = gradients if self.adagrad_w_mode else plus_multiples(script, gradients, weights, decay)
        script.rewrite(blended_square, (totals, gradients), 1.0, 1.0)
        script.rewrite(adam_descended, (weights, gradients, totals), kept, rate, 1.0, float(group["eps"]))
