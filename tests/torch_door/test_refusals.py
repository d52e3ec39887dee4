"""Programs that frit would run to another result than PyTorch's get an error instead."""

from multiprocessing.reduction import ForkingPickler

import pytest

from frit import torch


def test_a_subclass_that_intercepts_calls():
    class Logged(torch.Tensor):
        @classmethod
        def __torch_function__(cls, *call):
            return 7

    for make in (Logged, lambda x: x.as_subclass(Logged), lambda x: torch.Tensor._make_subclass(Logged, x)):
        with pytest.raises(NotImplementedError, match="__torch_function__"):
            make(torch.ones(2))


def test_sending_a_shared_tensor_to_another_process():
    ours, theirs = torch.multiprocessing.Pipe()
    ours.send(torch.ones(2))
    assert theirs.recv().tolist() == [1, 1]
    with pytest.raises(NotImplementedError, match="forked"):
        ForkingPickler.dumps(torch.nn.Linear(2, 2).share_memory())
