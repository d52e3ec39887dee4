"""Convolutions leave their channels last, and the program must not be able to tell."""

import random

import numpy
import pytest
from engines import using
from torch_door.oracle import Row, check, on_device

import frit.torch
from frit._graph import budget
from frit._records import profile

# Each keeps `x` at (2, 4, 6, 6). `old` is an earlier `x`, and what goes into `seen` is compared at the end.
LINES = [
    "x = F.conv2d(x, t(4, 4, 3, 3) / 6, padding=1)",
    "x = F.conv2d(x + old, t(4, 4, 1, 1) / 3)",
    "x = F.max_pool2d(x, 3, 1, 1)",
    "x = F.batch_norm(x, None, None, training=True)",
    "x = F.relu(x * 1, inplace=True)",
    "x = x + old",
    "x = x * t(2, 4, 6, 6)",
    "x = x.transpose(2, 3).contiguous()",
    "x = x.permute(0, 2, 3, 1).contiguous().view(2, 4, 6, 6)",
    "x = (x.view(2, 6, 24) * t(24)).view(2, 4, 6, 6)",
    "x = x - x[1:, 1:2] * x.mean((2, 3), keepdim=True)",
    "x = x.clone(); x[:, 1] = 2",
    "x = x @ (t(6, 6) / 3)",
    "old = x",
    "seen.append(x[:, 2:, 1::2] * 2)",
    "seen.append(x.view(2, -1).sum(1) / 12)",
    "seen.append(x.permute(0, 2, 3, 1).contiguous())",
    "seen.append(x.detach().cpu().numpy().copy())",
]


def program(seed):
    lines = random.Random(seed).choices(LINES, [4, 2, *[1] * (len(LINES) - 2)], k=6)
    return "; ".join(["seen = []; old = x = F.conv2d(t(2, 3, 6, 6), t(4, 3, 1, 1) / 2)", *lines, "x, old, seen"])


@pytest.mark.parametrize("seed", range(2))
def test_programs_cut_at_every_convolution(compiled, seed, monkeypatch):
    monkeypatch.setattr(budget, "WORK", 0)
    check(Row(program(seed), dtypes=("float64",)), compiled)


def test_a_residual_block_transposes_no_activation(monkeypatch):
    from frit.torch import nn

    monkeypatch.setattr(budget, "WORK", 0)
    monkeypatch.setattr(profile, "enabled", True)
    monkeypatch.setattr(profile, "timings", {})
    with using("always"), on_device("always"):
        first, second = (nn.Sequential(nn.Conv2d(8, 8, 1, bias=False), nn.BatchNorm2d(8)) for _ in range(2))
        images = frit.torch.randn(32, 8, 20, 20)
        frit.synchronize()
        profile.timings.clear()
        x = nn.functional.relu(first(images), inplace=True)
        nn.functional.relu(second(x) + x, inplace=True).mean().backward()
        frit.synchronize()
    passes = {name: 0 for name, _ in profile.timings}
    for (name, _), timing in profile.timings.items():
        passes[name] += timing.bytes / (4 * images.numel())
    # Only the images are transposed, with a read and a write: going forward, and for the first filters' gradient.
    assert round(passes["fused_copy"] + passes.get("fused_relay", 0)) == 4
    assert sum(count for name, count in passes.items() if name.startswith("fused")) < 30


def test_batch_variance_is_accurate_far_from_zero(engine):
    data = 1e4 + numpy.random.default_rng(0).standard_normal((40, 3, 50)).astype("float32")
    data[0, 0, 0] = 1.1e4
    with on_device(engine):
        mean, variance = frit.torch.zeros(3), frit.torch.zeros(3)
        frit.torch.nn.functional.batch_norm(frit.torch.tensor(data), mean, variance, training=True, momentum=1.0)
        numpy.testing.assert_allclose(variance.tolist(), data.astype("float64").var((0, 2), ddof=1), rtol=1e-5)
        numpy.testing.assert_allclose(mean.tolist(), data.astype("float64").mean((0, 2)), rtol=2e-7)
