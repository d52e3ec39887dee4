"""NovoGrad: momentum, over a running norm of each parameter's whole gradient."""

from typing import Any

from frit._ops.training.optimizers import blended, blended_length, blended_peak, descended, over_length
from frit._ops.training.scripts import Script
from frit.apex.optimizers._base import FusedOptimizer, Tensors, plus_multiples, refuse_amsgrad
from frit.torch.optim._elementwise import Group, require_betas
from frit.torch.optim.optimizer import ParamsT

__all__ = ["FusedNovoGrad"]

_BLENDS = {2: blended_length, 0: blended_peak}


class FusedNovoGrad(FusedOptimizer):
    _is_elementwise = False

    def __init__(
        self,
        params: ParamsT,
        lr: Any = 1e-3,
        bias_correction: bool = True,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        amsgrad: bool = False,
        reg_inside_moment: bool = False,
        grad_averaging: bool = True,
        norm_type: int = 2,
        init_zero: bool = False,
        set_grad_none: bool = True,
    ) -> None:
        refuse_amsgrad(self, amsgrad)
        formula = {"lr": lr, "bias_correction": bias_correction, "betas": require_betas(betas), "eps": eps}
        rest = {"weight_decay": weight_decay, "grad_averaging": grad_averaging, "norm_type": norm_type}
        super().__init__(params, {**formula, **rest, "init_zero": init_zero}, set_grad_none)
        self.moment_mode = int(not reg_inside_moment)

    def add_param_group(self, param_group: Group) -> None:
        if isinstance(param_group, dict) and (kind := (self.defaults | param_group)["norm_type"]) not in _BLENDS:
            raise RuntimeError(f"expected norm_type 2, or 0 for the largest magnitude; got {kind}")
        super().add_param_group(param_group)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Apex's checkpoints have a group's norms in two vectors: for its float16 parameters, and for the others."""
        super().__setstate__(state)
        for group in self.param_groups:
            halves, others = map(iter, group.pop("exp_avg_sq", ((), ())))
            for parameter in group["params"]:
                if (own := self.state.get(parameter)) and "exp_avg_sq" not in own:
                    norm = next(halves if parameter._form.dtype.is_half else others)
                    own["exp_avg_sq"] = norm.to(parameter.device, copy=True)

    def _update(self, script: Script, group: Group, weights: Tensors, gradients: Tensors, states: list[Any]) -> None:
        rate, eps, decay = (float(group[name]) for name in ("lr", "eps", "weight_decay"))
        (beta1, beta2), (first, second) = map(float, group["betas"]), self._corrections(group)
        taken, start = 1 - beta1 if group["grad_averaging"] else 1.0, 0 if group["init_zero"] else -1
        means = self._column(states, "exp_avg", weights)
        lengths = self._column(states, "exp_avg_sq", weights, lambda like, dtype: like.new_full((), start, dtype=dtype))
        script.rewrite(_BLENDS[group["norm_type"]], (lengths, gradients), beta2, 1 - beta2)
        if self.moment_mode:
            script.rewrite(blended, (means, gradients), beta1, taken)
            directions = script.apply(over_length, (means, lengths), second, eps)
            script.rewrite(blended, (weights, directions), 1 - rate * decay, -rate * first)
        else:
            gradients = plus_multiples(
                script, script.apply(over_length, (gradients, lengths), second, eps), weights, decay
            )
            script.rewrite(blended, (means, gradients), beta1, taken)
            script.rewrite(descended, (weights, means), rate * first)
