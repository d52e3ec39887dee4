"""Adam, with decoupled weight decay unless told otherwise."""

from collections.abc import Callable
from typing import Any

from frit._ops.training.optimizers import adam_descended, blended, blended_square
from frit._ops.training.scripts import Script
from frit.apex.optimizers._base import FusedOptimizer, Tensors, plus_multiples, refuse_amsgrad
from frit.torch._tensor import Tensor
from frit.torch.optim._elementwise import Group, require_betas, skippable
from frit.torch.optim.optimizer import ParamsT

__all__ = ["FusedAdam"]


class FusedAdam(FusedOptimizer):
    def __init__(
        self,
        params: ParamsT,
        lr: Any = 1e-3,
        bias_correction: bool = True,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        adam_w_mode: bool = True,
        weight_decay: float = 0.0,
        amsgrad: bool = False,
        set_grad_none: bool = True,
        capturable: bool = False,
        master_weights: bool = False,
    ) -> None:
        refuse_amsgrad(self, amsgrad)
        formula = {"lr": lr, "bias_correction": bias_correction, "betas": require_betas(betas), "eps": eps}
        super().__init__(params, {**formula, "weight_decay": weight_decay}, set_grad_none)
        self.adam_w_mode, self.capturable, self.master_weights = int(adam_w_mode), capturable, master_weights
        self._takes_grad_scaler = capturable or master_weights

    def _has_master(self, parameter: Tensor) -> bool:
        return self.master_weights and parameter._form.dtype.is_half

    def _update(self, script: Script, group: Group, weights: Tensors, gradients: Tensors, states: list[Any]) -> None:
        rate, decay, (beta1, beta2) = float(group["lr"]), float(group["weight_decay"]), map(float, group["betas"])
        first, second = self._corrections(group)
        means, squares = (self._column(states, name, weights) for name in ("exp_avg", "exp_avg_sq"))
        kept = 1 - rate * decay if self.adam_w_mode else 1.0
        gradients = gradients if self.adam_w_mode else plus_multiples(script, gradients, weights, decay)
        script.rewrite(blended, (means, gradients), beta1, 1 - beta1)
        script.rewrite(blended_square, (squares, gradients), beta2, 1 - beta2)
        script.rewrite(adam_descended, (weights, means, squares), kept, rate * first, second, float(group["eps"]))

    @skippable
    def step(
        self,
        closure: Callable[[], Any] | None = None,
        grads: Any = None,
        output_params: Any = None,
        scale: Any = None,
        grad_norms: Any = None,
        grad_scaler: Any = None,
    ) -> Any:
        if any(each is not None for each in (grads, output_params, scale, grad_norms)):
            raise RuntimeError("FusedAdam.step takes no gradients or scales any more: amp.scale_loss sees to them")
        return super().step(closure, grad_scaler)
