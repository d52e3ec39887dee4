"""What the checks of data parallel training share. Each rank also trains a twin alone, on the batch of all ranks."""

from copy import deepcopy
from unittest import mock

import frit.torch.distributed as dist
from frit import torch
from frit._records import counts
from frit.torch import nn

ROWS = 3  # of each rank's batch
torch.backends.cudnn.allow_tf32 = False


def device():
    return torch.device("cuda" if dist.get_backend() == "nccl" else "cpu")


def mlp(seed=0):
    """Its sizes are odd, so that no cut between ranks falls between two parameters."""
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(5, 13), nn.Tanh(), nn.Linear(13, 8), nn.Tanh(), nn.Linear(8, 3)).to(device())


class Mixed(nn.Module):
    """A tied weight, two dtypes, channels last, a frozen layer, a 0-d parameter and an empty one."""

    def __init__(self, seed):
        super().__init__()
        torch.manual_seed(seed)
        self.convolution = nn.Conv2d(2, 4, 2).to(memory_format=torch.channels_last)
        self.first, self.frozen, self.last = nn.Linear(4, 4), nn.Linear(4, 4).requires_grad_(False), nn.Linear(4, 4)
        self.last.weight = self.first.weight
        self.gain, self.empty = nn.Parameter(torch.rand((), dtype=torch.float64)), nn.Parameter(torch.ones(0))
        self.to(device())

    def forward(self, x):
        x = self.first(self.convolution(x).mean((2, 3))).tanh()
        return self.last(self.frozen(x)) * self.gain + self.empty.sum()


def with_twin(model):
    return model, deepcopy(model)


def batch(step, *shape):
    """That of all ranks together."""
    generator = torch.Generator().manual_seed(100 + step)
    return torch.randn(ROWS * dist.get_world_size(), *(shape or (5,)), generator=generator).to(device())


def own(whole):
    return whole[ROWS * dist.get_rank() :][:ROWS]


def loss_of(model, x):
    return ((model(x).float() - 1) ** 2).mean()


def train(model, optimizer, part=own, steps=range(3), shape=(), after_backward=lambda: None):
    for step in steps:
        optimizer.zero_grad()
        loss_of(model, part(batch(step, *shape))).backward()
        after_backward()
        optimizer.step()


def train_alone(model, optimizer, **options):
    train(model, optimizer, lambda whole: whole, **options)


def sgd(model):
    return torch.optim.SGD(model.parameters(), 0.1, momentum=0.9, weight_decay=0.01)


def assert_close(found, wanted, tolerance=1e-5):
    found, wanted = list(found), list(wanted)
    assert len(found) == len(wanted) > 0
    for place, (ours, theirs) in enumerate(zip(found, wanted)):
        assert (ours is None) == (theirs is None), place
        if ours is not None:
            assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), place
            error = (ours.detach().double() - theirs.detach().double().to(ours.device)).abs()
            assert not error.numel() or error.max().item() <= tolerance, (place, error.max().item())


def assert_equal_on_all(tensors):
    vector = torch.cat([each.detach().double().flatten() for each in tensors])
    first = vector.clone()
    dist.broadcast(first, 0)
    assert torch.equal(vector, first)


def assert_matches(model, twin, tolerance=1e-5):
    assert_close(model.state_dict().values(), twin.state_dict().values(), tolerance)
    assert_equal_on_all(model.parameters())


def assert_steady(model, optimizer, before_step=lambda: None):
    """Of twelve steps, the last five make no plan and no kernel."""
    made = []
    with mock.patch("frit._config.settings.jit", "always"):
        for step in range(12):
            before_step()
            train(model, optimizer, steps=[step])
            made.append((counts.plans, counts.lowerings, counts.compiles))
    assert made[0][0] and made[6] == made[11], made


def gradients(model):
    return [parameter.grad for parameter in model.parameters()]


def snapshot(tensors):
    return [each.detach().clone() for each in tensors]


def poisoned(x, step, at=1):
    """On the last rank alone, that step's loss has no finite gradient."""
    return x * float("inf") if step == at and dist.get_rank() == dist.get_world_size() - 1 else x
