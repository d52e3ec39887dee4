"""Rprop: each element has a step size of its own, which grows for as long as its gradient keeps its sign."""

from typing import Any

from frit import torch
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._ops.training.rewriting import rewrite
from frit.torch._tensor import Tensor
from frit.torch.optim._elementwise import ElementwiseOptimizer, Group, Update, add_zeros
from frit.torch.optim.optimizer import ParamsT


@fused
def _resized(size: Operand, gradient: Operand, last: Operand, less: float, more: float, low: float, high: float) -> Any:
    agreement = gradient * last
    changed = (agreement > 0).where(size * more, (agreement < 0).where(size * less, size))
    return changed.call("maximum", low).call("minimum", high).to(size.dtype)


@fused
def _unless_turned(last: Operand, gradient: Operand) -> Operand:
    return (gradient * last < 0).where(0, gradient).to(last.dtype)


@fused
def _descended(parameter: Operand, gradient: Operand, size: Operand) -> Operand:
    return (parameter - gradient.call("sign") * size).to(parameter.dtype)


class Rprop(ElementwiseOptimizer):
    def __init__(
        self, params: ParamsT, lr: Any = 1e-2, etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50), *, capturable: bool = False, foreach: bool | None = None,
        maximize: bool = False, differentiable: bool = False,
    ) -> None:  # fmt: skip
        if not 0 < etas[0] < 1 < etas[1]:
            raise ValueError(f"expected one eta between 0 and 1 and then one above 1, got {etas}")
        manner = {"foreach": foreach, "maximize": maximize, "differentiable": differentiable, "capturable": capturable}
        super().__init__(params, {"lr": lr, "etas": etas, "step_sizes": step_sizes, **manner})

    def _penalty(self, group: Group) -> float:
        return 0.0

    def _update_for(self, group: Group) -> Update:
        def update(parameter: Tensor, gradient: Tensor) -> None:
            state = self.state[parameter]
            if not state:
                state["step"] = 0
                add_zeros(state, parameter, "prev")
                state["step_size"] = torch.full_like(parameter, float(group["lr"]))
            self._count_step(parameter, state)
            last, size = state["prev"], state["step_size"]
            rewrite(_resized, (size, gradient, last), *map(float, (*group["etas"], *group["step_sizes"])))
            rewrite(_unless_turned, (last, gradient))
            rewrite(_descended, (parameter, last, size))

        return update
