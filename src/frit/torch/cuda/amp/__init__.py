"""The older names of `torch.amp`, for a GPU."""

from frit.torch.cuda.amp.autocast_mode import autocast, custom_bwd, custom_fwd
from frit.torch.cuda.amp.grad_scaler import GradScaler

__all__ = ["GradScaler", "autocast", "custom_bwd", "custom_fwd"]
