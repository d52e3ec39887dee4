"""Stochastic gradient descent, with weight decay before or after the momentum."""

from functools import cache
from typing import Any

from frit._ops.training.optimizers import blended, descended
from frit._ops.training.rewriting import rewrite
from frit._ops.training.scripts import Script
from frit.apex.optimizers._base import FusedOptimizer, Tensors, plus_multiples
from frit.torch.optim._elementwise import Group, at_first, require_at_least_zero
from frit.torch.optim.optimizer import ParamsT, required

__all__ = ["FusedSGD"]


class FusedSGD(FusedOptimizer):
    """`materialize_master_grads` is a hint: a master's gradient is stored only if the program reads it."""

    def __init__(
        self,
        params: ParamsT,
        lr: Any = required,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        wd_after_momentum: bool = False,
        materialize_master_grads: bool = True,
        set_grad_none: bool = False,
    ) -> None:
        require_at_least_zero(momentum=momentum)
        if nesterov and (not momentum or dampening):
            raise ValueError("Nesterov momentum needs a momentum above 0 and no dampening")
        formula = {"lr": lr, "momentum": momentum, "dampening": dampening, "weight_decay": weight_decay}
        super().__init__(params, {**formula, "nesterov": nesterov}, set_grad_none)
        self.wd_after_momentum, self.materialize_master_grads = wd_after_momentum, materialize_master_grads

    def _velocities(
        self, script: Script, group: Group, weights: Tensors, gradients: Tensors, states: list[Any]
    ) -> Tensors:
        momentum, taken = float(group["momentum"]), 1 - float(group["dampening"])
        if taken == 1:
            velocities = self._column(states, "momentum_buffer", weights)
            script.rewrite(blended, (velocities, gradients), momentum, 1.0)
            return velocities
        for state in states:  # The first step is not damped, and only a count can say which that is.
            state.setdefault("step", int("momentum_buffer" in state))
        velocities = self._column(states, "momentum_buffer", weights)
        script.record()
        taken_at = cache(lambda step: at_first(step, 1.0, taken))
        for weight, state, velocity, gradient in zip(weights, states, velocities, gradients):
            rewrite(blended, (velocity, gradient), momentum, taken_at(self._count_step(weight, state)))
        return velocities

    def _update(self, script: Script, group: Group, weights: Tensors, gradients: Tensors, states: list[Any]) -> None:
        momentum, decay = float(group["momentum"]), float(group["weight_decay"])
        if not self.wd_after_momentum:
            gradients = plus_multiples(script, gradients, weights, decay)
        if momentum:
            velocities = self._velocities(script, group, weights, gradients, states)
            gradients = plus_multiples(script, gradients, velocities, momentum) if group["nesterov"] else velocities
        if self.wd_after_momentum:
            gradients = plus_multiples(script, gradients, weights, decay)
        script.rewrite(descended, (weights, gradients), float(group["lr"]))
