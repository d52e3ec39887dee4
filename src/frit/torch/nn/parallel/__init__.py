"""Wrappers that spread a model over devices."""

from frit.torch.nn.parallel.data_parallel import DataParallel
from frit.torch.nn.parallel.distributed import DistributedDataParallel

__all__ = ["DataParallel", "DistributedDataParallel"]
