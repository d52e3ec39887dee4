"""PyTorch's SyncBatchNorm, with Apex's options: channels as the last axis, a residual, and a ReLU."""

from typing import Any

from frit.torch import distributed, nn
from frit.torch._tensor import Tensor

__all__ = ["SyncBatchNorm"]


class SyncBatchNorm(nn.SyncBatchNorm):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: Any = None,
        channel_last: bool = False,
        fuse_relu: bool = False,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, process_group)
        self.channel_last, self.fuse_relu = channel_last, fuse_relu

    def _specify_process_group(self, process_group: Any) -> None:
        self.process_group = process_group

    def _specify_channel_last(self, channel_last: bool) -> None:
        self.channel_last = channel_last

    def forward(self, input: Tensor, z: Tensor | None = None) -> Tensor:
        """`z` is added before the ReLU."""
        self._check_input_dim(input)
        result: Any = (
            super().forward(input.movedim(-1, 1)).movedim(1, -1) if self.channel_last else super().forward(input)
        )
        result = result if z is None else result + z
        return result.relu() if self.fuse_relu else result


def convert_syncbn_model(module: nn.Module, process_group: Any = None, channel_last: bool = False) -> nn.Module:
    module = SyncBatchNorm.convert_sync_batchnorm(module, process_group)
    for each in module.modules():
        if isinstance(each, SyncBatchNorm):
            each.channel_last = channel_last
    return module


def create_syncbn_process_group(group_size: int) -> Any:
    """Splits the ranks into runs of that length, and gives this rank's. 0 stands for all ranks."""
    if group_size == 0:
        return None
    ranks = distributed.get_world_size()
    if group_size < 0 or ranks % group_size:
        raise AssertionError(f"expected a group_size that divides the {ranks} ranks, got {group_size}")
    return distributed.new_subgroups(group_size)[0]
