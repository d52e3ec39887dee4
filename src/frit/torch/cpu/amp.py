"""The older names of `torch.amp`, for the CPU."""

from typing import Any

from frit.torch import amp
from frit.torch._dtype import NAMED, dtype

__all__ = ["GradScaler", "autocast"]


class autocast(amp.autocast):
    def __init__(self, enabled: bool = True, dtype: dtype = NAMED["bfloat16"], cache_enabled: bool = True) -> None:
        super().__init__("cpu", dtype, enabled, cache_enabled)


class GradScaler(amp.GradScaler):
    def __init__(self, *args: Any, **keywords: Any) -> None:
        super().__init__("cpu", *args, **keywords)
