"""Adam whose weight decay shrinks the weights directly, outside the running averages."""

from typing import Any

from frit.torch.optim.adam import Adam
from frit.torch.optim.optimizer import ParamsT


class AdamW(Adam):
    def __init__(
        self,
        params: ParamsT,
        lr: Any = 1e-3,
        betas: tuple[Any, Any] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        manner: dict[str, Any] = {
            "maximize": maximize,
            "foreach": foreach,
            "capturable": capturable,
            "differentiable": differentiable,
        }
        super().__init__(
            params, lr, betas, eps, weight_decay, amsgrad, **manner, fused=fused, decoupled_weight_decay=True
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for group in self.param_groups:  # Even if the checkpoint is Adam's.
            group["decoupled_weight_decay"] = True
