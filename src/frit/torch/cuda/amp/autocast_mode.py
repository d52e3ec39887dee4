"""`autocast` and its decorators, for a GPU."""

from functools import partial

from frit.torch import amp
from frit.torch._dtype import NAMED, dtype

__all__ = ["autocast", "custom_bwd", "custom_fwd"]

custom_fwd = partial(amp.custom_fwd, device_type="cuda")
custom_bwd = partial(amp.custom_bwd, device_type="cuda")


class autocast(amp.autocast):
    def __init__(self, enabled: bool = True, dtype: dtype = NAMED["float16"], cache_enabled: bool = True) -> None:
        super().__init__("cuda", dtype, enabled, cache_enabled)
