"""Programs import this class, and test for it, even when they run in one process."""

from typing import Any

from frit.torch.distributed import _refuse
from frit.torch.nn.modules.module import Module


class DistributedDataParallel(Module):
    def __init__(self, module: Module, *args: Any, **kwargs: Any) -> None:
        _refuse("torch.nn.parallel.DistributedDataParallel")
