"""Adam: steps along the gradient's running mean, over its running root mean square."""

from collections import defaultdict
from typing import Any

from frit._ops.training.optimizers import (
    adam_descended,
    blended,
    blended_square,
    larger,
    negated,
    plus_multiple,
)
from frit._ops.training.scripts import Script
from frit.torch._tensor import Tensor
from frit.torch.optim._elementwise import ElementwiseOptimizer, Group, State, add_zeros, require_betas
from frit.torch.optim.optimizer import ParamsT


class Adam(ElementwiseOptimizer):
    def __init__(
        self,
        params: ParamsT,
        lr: Any = 1e-3,
        betas: tuple[Any, Any] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        formula = {
            "lr": lr,
            "betas": require_betas(betas),
            "eps": eps,
            "weight_decay": weight_decay,
            "amsgrad": amsgrad,
        }
        manner = {"maximize": maximize, "foreach": foreach, "capturable": capturable, "differentiable": differentiable}
        super().__init__(
            params, {**formula, **manner, "fused": fused, "decoupled_weight_decay": decoupled_weight_decay}
        )

    def _update(self, script: Script, group: Group, parameters: list[Tensor], states: list[State], step: Any) -> None:
        """Of parameters that have all reached that step."""
        rate, eps, beta1, beta2 = map(float, (group["lr"], group["eps"], *group["betas"]))
        gradients: list[Any] = [each._grad for each in parameters]
        means, squares = ([state[name] for state in states] for name in ("exp_avg", "exp_avg_sq"))
        if group["maximize"]:
            gradients = script.apply(negated, (gradients,))
        if penalty := self._penalty(group):
            gradients = script.apply(plus_multiple, (gradients, parameters), penalty)
        script.rewrite(blended, (means, gradients), beta1, 1 - beta1)
        script.rewrite(blended_square, (squares, gradients), beta2, 1 - beta2)
        if group["amsgrad"]:
            peaks = [state["max_exp_avg_sq"] for state in states]
            script.rewrite(larger, (peaks, squares))
            squares = peaks
        factors = self._kept(group), rate / (1 - beta1**step), (1 - beta2**step) ** -0.5, eps
        script.rewrite(adam_descended, (parameters, means, squares), *factors)

    def _step_group(self, group: Group) -> bool:
        lots: defaultdict[Any, tuple[list[Tensor], list[State]]] = defaultdict(lambda: ([], []))
        for parameter in group["params"]:
            if parameter._grad is None:
                continue
            state = self.state[parameter]
            if not state:
                self._require_real(parameter)
                state["step"] = 0
                add_zeros(state, parameter, "exp_avg", "exp_avg_sq", *["max_exp_avg_sq"] * group["amsgrad"])
            parameters, states = lots[self._count_step(parameter, state), parameter._form.device]
            parameters.append(parameter)
            states.append(state)
        is_finished = self._device_counts is None
        for (step, _), lot in lots.items():
            script = Script()
            self._update(script, group, *lot, step)
            is_finished &= script.run()
        return is_finished
