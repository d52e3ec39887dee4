"""Checks of SyncBatchNorm. Every rank runs each of them."""

from copy import deepcopy

import pytest
from ranks import run_checks
from twins import assert_close, assert_matches, batch, device, own, sgd, train, train_alone

import frit.torch.distributed as dist
from frit import apex, torch
from frit.torch import nn
from frit.torch.nn.parallel import DistributedDataParallel as DDP


def convolutional():
    torch.manual_seed(0)
    layers = nn.Conv2d(2, 4, 2), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.Flatten(), nn.Linear(16, 6)
    return nn.Sequential(*layers, nn.Sequential(nn.BatchNorm1d(6, momentum=None)), nn.Linear(6, 2)).to(device())


def check_training_matches_one_process():
    for convert, wrap in (
        (nn.SyncBatchNorm.convert_sync_batchnorm, lambda model: DDP(model, bucket_cap_mb=1e-4)),
        (apex.parallel.convert_syncbn_model, apex.parallel.DistributedDataParallel),
    ):
        model, twin = convert(convolutional()), convolutional()
        train(wrap(model), sgd(model), shape=(2, 3, 3))
        train_alone(twin, sgd(twin), shape=(2, 3, 3))
        assert_matches(model, twin)
        if dist.get_rank() == 0:  # Evaluation needs no other rank.
            assert_close([model.eval()(batch(9, 2, 3, 3))], [twin.eval()(batch(9, 2, 3, 3))])


def compare(norm, twin, whole, rows, tolerance=1e-5, group=None):
    """`rows` are this rank's. The twin may be wider."""
    x, every = whole[rows].clone().requires_grad_(), whole.to(twin.running_mean.dtype).clone().requires_grad_()
    weights = torch.linspace(-1, 2, whole.numel(), device=device()).view(whole.shape).sin()
    found, wanted = norm(x), twin(every)
    (found * weights[rows]).sum().backward()
    (wanted * weights).sum().backward()
    assert found.dtype == x.grad.dtype == whole.dtype
    assert_close([found.double(), x.grad.double()], [wanted[rows].double(), every.grad[rows].double()], tolerance)
    for ours, theirs in zip(norm.parameters(), twin.parameters(), strict=True):
        dist.all_reduce(ours.grad, group=group)
        assert_close([ours.grad.double()], [theirs.grad.double()], 10 * tolerance)
    assert_close([each.double() for each in norm.buffers()], [each.double() for each in twin.buffers()], tolerance)


def rows_of(sizes):
    sizes = sizes[-dist.get_world_size() :]
    start = sum(sizes[: dist.get_rank()])
    return sum(sizes), slice(start, start + sizes[dist.get_rank()])


def check_uneven_batches_count_by_their_sizes():
    for sizes, options in (([2, 0, 1, 5], {}), ([1, 1, 0, 4], {"affine": False}), ([3, 1, 1, 2], {"bias": False})):
        total, rows = rows_of(sizes)
        whole = batch(0, 12).view(-1, 4)[:total] + torch.arange(total, device=device())[:, None]
        compare(
            nn.SyncBatchNorm(4, device=device(), **options), nn.BatchNorm1d(4, device=device(), **options), whole, rows
        )


def check_a_large_mean_does_not_swamp_the_variance():
    """In float32, the mean of the squares less the square of the mean would be wrong by several times the variance."""
    total, rows = rows_of([2, 1, 1, 2])
    twin = nn.BatchNorm1d(4, device=device(), dtype=torch.float64)
    compare(nn.SyncBatchNorm(4, device=device()), twin, batch(0, 4, 16)[:total] + 10_000, rows, 4e-3)


def check_half_inputs_have_float32_statistics():
    """The squares, and the counts of a real batch, are too large for float16."""
    total, rows = rows_of([2, 1, 1, 2])
    whole = (batch(0, 4, 3, 3)[:total] * 400).half().contiguous(memory_format=torch.channels_last)
    compare(nn.SyncBatchNorm(4, device=device()), nn.BatchNorm2d(4, device=device()), whole, rows, 1e-2)


def check_a_group_pools_only_its_own_batches():
    if dist.get_world_size() == 4:
        group, rank = apex.parallel.create_syncbn_process_group(2), dist.get_rank()
        norm = apex.parallel.SyncBatchNorm(5, process_group=group).to(device())
        rows = slice(rank % 2 * 3, rank % 2 * 3 + 3)
        compare(norm, nn.BatchNorm1d(5, device=device()), batch(0).chunk(2)[rank // 2], rows, group=group)
    assert apex.parallel.create_syncbn_process_group(0) is None
    with pytest.raises(AssertionError, match="divides"):
        apex.parallel.create_syncbn_process_group(3)


def check_apexs_channels_last_residual_and_relu():
    norm = apex.parallel.SyncBatchNorm(4, channel_last=True, fuse_relu=True).to(device())
    twin, x, z = nn.BatchNorm2d(4, device=device()), batch(0, 2, 3, 4), batch(1, 2, 3, 4)
    for training in (True, False):
        wanted = (twin.train(training)(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1) + z).relu()
        assert_close([norm.train(training)(own(x), own(z))], [own(wanted)])
    assert deepcopy(norm).fuse_relu


if __name__ == "__main__":
    run_checks(globals())
