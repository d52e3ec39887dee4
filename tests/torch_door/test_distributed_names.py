"""frit has the names that single-process runs import, and says that it cannot train across processes."""

import pytest

from frit import torch
from frit.torch import distributed
from frit.torch.nn.parallel import DistributedDataParallel


def test_programs_that_ask_are_told_no():
    assert (distributed.is_available(), distributed.is_initialized(), distributed.is_nccl_available()) == (False,) * 3


@pytest.mark.parametrize(
    "use",
    [
        lambda: distributed.init_process_group(backend="nccl"),
        lambda: distributed.destroy_process_group(),
        lambda: distributed.all_reduce(torch.ones(1), op=distributed.ReduceOp.AVG),
        lambda: DistributedDataParallel(torch.nn.Identity(), device_ids=[0]),
        lambda: torch.utils.data.DistributedSampler(range(4)),
    ],
)
def test_use_raises(use):
    with pytest.raises(NotImplementedError, match="cannot train across processes"):
        use()
