"""`GradScaler`, for a GPU."""

from typing import Any

from frit.torch.amp import grad_scaler
from frit.torch.amp.grad_scaler import OptState

__all__ = ["GradScaler", "OptState"]


class GradScaler(grad_scaler.GradScaler):
    def __init__(self, *args: Any, **keywords: Any) -> None:
        super().__init__("cuda", *args, **keywords)
