"""Random numbers: their distributions, their streams, and that laziness and the device change none of them."""

import copy
import math
import pickle

import numpy
import pytest
import torch as oracle
from engines import GPU, using
from torch_door.oracle import on_device

import frit
import frit.torch as torch
from frit._ops import random as draws
from frit._primitives.random import BITS
from frit._records import counts

COUNT = 40_000
normal_cdf = numpy.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2)


@pytest.fixture(autouse=True)
def seeded():
    with using("never"):
        torch.manual_seed(1)
        yield


def assert_frequencies(drawn, probabilities):
    """Pearson's statistic is within five standard deviations of its mean."""
    expected = numpy.array(probabilities) * drawn.numel()
    seen = numpy.bincount(drawn.long().numpy().ravel(), minlength=len(expected))
    possible = expected > 0
    assert not seen[~possible].any()
    freedom = possible.sum() - 1
    assert ((seen - expected)[possible] ** 2 / expected[possible]).sum() < freedom + 5 * math.sqrt(2 * freedom)


@pytest.mark.parametrize(
    "position, key, expected", [(0, 0, 0xFF1DAE59_6CD10DF2), (0x85A308D3_243F6A88, 0x13198A2E, 0xDD7CE038_F62A4C12)]
)
def test_the_generator_gives_the_published_answers_of_philox(position, key, expected):
    out = numpy.zeros(1, "uint64")
    with numpy.errstate(over="ignore"):
        BITS.function(numpy.array([position], "uint64").view("int64"), numpy.int64(key), out, "unsafe")
    assert out[0] == expected


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(
    "draw, cdf",
    [
        (torch.rand_like, lambda x: x),
        (torch.randn_like, normal_cdf),
        (lambda x: x.uniform_(-3, 5), lambda x: (x + 3) / 8),
        (lambda x: x.normal_(2, 3), lambda x: normal_cdf((x - 2) / 3)),
        (lambda x: torch.normal(x + 2, x + 3), lambda x: normal_cdf((x - 2) / 3)),
        (lambda x: x.exponential_(4), lambda x: 1 - numpy.exp(-4 * x)),
        (lambda x: x.log_normal_(1, 0.5), lambda x: normal_cdf((numpy.log(x) - 1) * 2)),
        (lambda x: x.cauchy_(1, 2), lambda x: numpy.arctan((x - 1) / 2) / math.pi + 0.5),
    ],
)
def test_continuous_distributions_pass_kolmogorov_and_smirnov(draw, cdf, dtype):
    drawn = numpy.sort(draw(torch.zeros(COUNT, dtype=dtype)).double().numpy())
    assert abs(cdf(drawn) - (numpy.arange(COUNT) + 0.5) / COUNT).max() < 1.95 / math.sqrt(COUNT)


def test_the_normal_distribution_has_its_tails():
    sizes = torch.randn(1_000_000).abs().floor().clamp(max=4)
    assert_frequencies(sizes, numpy.diff(2 * normal_cdf([0, 1, 2, 3, 4, 40])))


def test_a_complex_normal_has_unit_variance():
    drawn = torch.randn(COUNT, dtype=torch.complex64)
    assert [drawn.real.var().item(), drawn.imag.var().item()] == pytest.approx([0.5, 0.5], abs=0.02)


WEIGHTS = [1.0, 0.0, 3.0, 4.0]


@pytest.mark.parametrize(
    "draw, probabilities",
    [
        (lambda: torch.randint(-2, 5, (COUNT,)) + 2, [1 / 7] * 7),
        (lambda: torch.empty(COUNT, dtype=torch.uint8).random_(), [1 / 256] * 256),
        (lambda: torch.empty(COUNT, dtype=torch.int64).random_() >> 60, [1 / 8] * 8),
        (lambda: torch.empty(COUNT, dtype=torch.bool).bernoulli_(0.3), [0.7, 0.3]),
        (lambda: torch.bernoulli(torch.full((COUNT,), 0.9)), [0.1, 0.9]),
        (lambda: torch.empty(COUNT).geometric_(0.5).clamp(max=4), [0, 1 / 2, 1 / 4, 1 / 8, 1 / 8]),
        (lambda: torch.tensor(WEIGHTS).expand(COUNT, 4).multinomial(1), [1 / 8, 0, 3 / 8, 1 / 2]),
        (lambda: torch.tensor(WEIGHTS).multinomial(COUNT, replacement=True), [1 / 8, 0, 3 / 8, 1 / 2]),
        (lambda: torch.tensor(WEIGHTS).expand(COUNT, 4).multinomial(2)[:, 1], [1 / 5, 0, 3 / 7, 13 / 35]),
        (lambda: torch.stack([torch.randperm(5) for _ in range(300)])[:, 0], [1 / 5] * 5),
    ],
)
def test_discrete_distributions(draw, probabilities):
    assert_frequencies(draw(), probabilities)


def test_neighbouring_positions_draws_and_seeds_are_independent():
    first, second = (torch.rand(COUNT).mul(8).long() for _ in range(2))
    torch.manual_seed(2)
    for a, b in (first[::2], first[1::2]), (first, second), (first, torch.rand(COUNT).mul(8).long()):
        assert_frequencies(a * 8 + b, [1 / 64] * 64)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_rounding_never_reaches_the_open_end(dtype):
    assert torch.rand(COUNT, dtype=dtype).max() < 1
    assert torch.empty(COUNT, dtype=dtype).uniform_(2, 3).max() < 3


def test_every_engine_gives_the_same_bits(compiled):
    def drawn(device):
        stream, shape = draws.Stream(7), (3, 700)
        made = [draws.integers(torch.Tensor, stream, device, shape, -5, 1000, torch.int32._element)]
        for dtype in torch.float32, torch.float64:
            made += [
                draw(torch.Tensor, stream, device, shape, dtype._element) for draw in (draws.uniform, draws.normal)
            ]
        frit.eval(*made)
        return [each.tolist() for each in made]

    with using("never") as device:
        expected = drawn(device)
    with using(compiled) as device:
        assert drawn(device) == expected


def test_a_draw_fuses_and_a_new_one_compiles_nothing(compiled):
    with using(compiled), on_device(compiled):
        x = torch.ones(4, 300)
        frit.eval(x, (x * (torch.rand_like(x) > 0.5)))
        frit.eval(x * (torch.rand_like(x) > 0.5))
        before = counts.compiles, counts.launches
        frit.eval(x * (torch.rand_like(x) > 0.25))
        assert (counts.compiles, counts.launches) == (before[0], before[1] + 1)


def test_the_order_of_reading_changes_nothing():
    first, second = torch.rand(5), torch.randn(5)
    late = second.tolist(), first.tolist()
    torch.manual_seed(1)
    assert (torch.rand(5).tolist(), torch.randn(5).tolist()) == late[::-1]


def test_a_state_brings_back_what_followed_it():
    torch.rand(3)
    state, expected = torch.get_rng_state(), torch.rand(3)
    torch.seed()
    assert not torch.equal(torch.rand(3), expected)
    torch.set_rng_state(state)
    assert torch.equal(torch.rand(3), expected)
    assert torch.initial_seed() == 1


def test_a_state_that_pytorch_saved_is_accepted():
    state = torch.from_numpy(oracle.Generator().manual_seed(9).get_state().numpy())
    assert torch.Generator().set_state(state).initial_seed() == 9


def test_a_generator_is_apart_from_the_default_and_can_be_copied():
    generator, state = torch.Generator().manual_seed(3), torch.get_rng_state()
    torch.rand(2, generator=generator)
    copies = [generator.clone_state(), copy.deepcopy(generator), pickle.loads(pickle.dumps(generator))]
    expected = torch.rand(2, generator=generator)
    assert all(torch.equal(torch.rand(2, generator=each), expected) for each in copies)
    assert torch.equal(torch.get_rng_state(), state)


def test_each_device_has_its_own_stream_and_fork_rng_restores_them():
    with using(GPU):
        with torch.random.fork_rng():
            on_cpu, on_card = torch.rand(4).tolist(), torch.rand(4, device="cuda").tolist()
            torch.manual_seed(2)
        assert on_cpu != on_card
        assert (torch.rand(4, device="cuda").tolist(), torch.rand(4).tolist()) == (on_card, on_cpu)
        with pytest.raises(RuntimeError, match="device type for generator"):
            torch.rand(4, device="cuda", generator=torch.Generator())
