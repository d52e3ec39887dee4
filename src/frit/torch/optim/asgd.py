"""Averaged stochastic gradient descent."""

from typing import Any

from frit._ops.training.optimizers import blended
from frit._ops.training.rewriting import rewrite
from frit.torch._tensor import Tensor
from frit.torch.optim._counting import count_tensor
from frit.torch.optim._elementwise import ElementwiseOptimizer, Group, Update, add_zeros
from frit.torch.optim.optimizer import ParamsT


class ASGD(ElementwiseOptimizer):
    _is_skippable = False  # It keeps numbers on the host.

    def __init__(
        self, params: ParamsT, lr: Any = 1e-2, lambd: float = 1e-4, alpha: float = 0.75, t0: float = 1e6,
        weight_decay: float = 0, foreach: bool | None = None, maximize: bool = False, differentiable: bool = False,
        capturable: bool = False,
    ) -> None:  # fmt: skip
        manner = {"foreach": foreach, "maximize": maximize, "differentiable": differentiable, "capturable": capturable}
        super().__init__(
            params, {"lr": lr, "lambd": lambd, "alpha": alpha, "t0": t0, "weight_decay": weight_decay, **manner}
        )

    def _update_for(self, group: Group) -> Update:
        rate, decay = float(group["lr"]), float(group["lambd"])

        def update(parameter: Tensor, gradient: Tensor) -> None:
            state = self.state[parameter]
            if not state:
                state.update(step=0, eta=rate, mu=1)
                add_zeros(state, parameter, "ax")
            step, eta, share = self._count_step(parameter, state), float(state["eta"]), float(state["mu"])
            rewrite(blended, (parameter, gradient), 1 - decay * eta, -eta)
            rewrite(blended, (state["ax"], parameter), 1 - share, share)
            state["eta"] = count_tensor(rate / (1 + decay * rate * step) ** group["alpha"])
            state["mu"] = count_tensor(1 / max(1, step - group["t0"]))

        return update
