"""LAMB: Adam's direction from clipped gradients, in a step whose length is in proportion to the parameter's."""

from typing import Any

from frit._ops.training.loss_scaling import unscaled_wide
from frit._ops.training.optimizers import (
    blended,
    blended_square,
    descended,
    lamb_clipping_scale,
    lamb_direction,
    trusted_descended,
    working_norm,
)
from frit._ops.training.rewriting import apply_each
from frit._ops.training.scripts import Script
from frit.apex.optimizers._base import FusedOptimizer, Tensors, Work, plus_multiples, refuse_amsgrad
from frit.torch._tensor import Tensor
from frit.torch.optim._elementwise import Group, require_betas
from frit.torch.optim.optimizer import ParamsT

__all__ = ["FusedLAMB"]


class FusedLAMB(FusedOptimizer):
    _is_elementwise = False

    def __init__(
        self,
        params: ParamsT,
        lr: Any = 1e-3,
        bias_correction: bool = True,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-6,
        weight_decay: float = 0.01,
        amsgrad: bool = False,
        adam_w_mode: bool = True,
        grad_averaging: bool = True,
        set_grad_none: bool = True,
        max_grad_norm: float = 1.0,
        use_nvlamb: bool = False,
    ) -> None:
        refuse_amsgrad(self, amsgrad)
        if not max_grad_norm > 0:
            raise ValueError(f"expected max_grad_norm to be above 0 (inf turns clipping off), got {max_grad_norm}")
        formula = {"lr": lr, "bias_correction": bias_correction, "betas": require_betas(betas), "eps": eps}
        rest = {"weight_decay": weight_decay, "grad_averaging": grad_averaging, "max_grad_norm": max_grad_norm}
        super().__init__(params, formula | rest, set_grad_none)
        self.adam_w_mode, self.use_nvlamb = int(adam_w_mode), use_nvlamb

    def _work(self) -> list[Work]:
        """The gradients of all groups are clipped as one vector."""
        work = super()._work()
        everything = [each for _, _, gradients in work for each in gradients]
        if not everything:
            return work
        scale = lamb_clipping_scale(working_norm(*everything), float(self.defaults["max_grad_norm"]))
        return [(group, members, apply_each(unscaled_wide, (gradients,), scale)) for group, members, gradients in work]

    def _update(self, script: Script, group: Group, weights: Tensors, gradients: Tensors, states: list[Any]) -> None:
        decay, (beta1, beta2) = float(group["weight_decay"]), map(float, group["betas"])
        factors = *self._corrections(group), float(group["eps"]), decay if self.adam_w_mode else 0.0
        means, squares = (self._column(states, name, weights) for name in ("exp_avg", "exp_avg_sq"))
        gradients = gradients if self.adam_w_mode else plus_multiples(script, gradients, weights, decay)
        script.rewrite(blended, (means, gradients), beta1, 1 - beta1 if group["grad_averaging"] else 1.0)
        script.rewrite(blended_square, (squares, gradients), beta2, 1 - beta2)
        directions = script.apply(lamb_direction, (weights, means, squares), *factors)
        formula = trusted_descended if decay or self.use_nvlamb else descended
        script.rewrite(formula, (weights, directions), float(group["lr"]))


class FusedMixedPrecisionLamb(FusedLAMB):
    """It keeps float32 masters of the parameters that are in `reduced_precision_dtype`, and works with GradScaler."""

    _takes_grad_scaler = True

    def __init__(
        self,
        params: ParamsT,
        lr: Any = 1e-3,
        step: int = 0,
        bias_correction: bool = True,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-6,
        weight_decay: float = 0.01,
        amsgrad: bool = False,
        adam_w_mode: bool = True,
        grad_averaging: bool = True,
        max_grad_norm: float = 1.0,
        use_nvlamb: bool = False,
        reduced_precision_dtype: Any = None,
    ) -> None:
        formula = lr, bias_correction, betas, eps, weight_decay, amsgrad, adam_w_mode, grad_averaging
        super().__init__(params, *formula, max_grad_norm=max_grad_norm, use_nvlamb=use_nvlamb)
        self.defaults["step"], self.reduced_precision_dtype = step, reduced_precision_dtype
        for group in self.param_groups:
            group.setdefault("step", step)

    def _has_master(self, parameter: Tensor) -> bool:
        return parameter.dtype is self.reduced_precision_dtype
