"""Mixed precision."""

from frit.torch.amp.autocast_mode import autocast, custom_bwd, custom_fwd, is_autocast_available
from frit.torch.amp.grad_scaler import GradScaler

__all__ = ["GradScaler", "autocast", "custom_bwd", "custom_fwd", "is_autocast_available"]
