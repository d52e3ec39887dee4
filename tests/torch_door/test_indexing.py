"""What indexing does on a GPU that the tables cannot show: when it waits, and what a bad index does."""

import numpy
import pytest
from engines import GPU, using
from torch_door.oracle import on_device

import frit
import frit.torch as torch
from frit._records import counts


@pytest.fixture
def gpu():
    with using(GPU) as device, on_device(GPU):
        yield device


def test_choosing_a_token_reads_nothing_back(gpu, monkeypatch):
    logits = torch.arange(600.0).view(2, 3, 100)
    with monkeypatch.context() as patch:
        patch.setattr(type(gpu), "download", lambda *_: pytest.fail("a value was read back"))
        last = logits[:, -1, :]
        best, tokens = last.topk(3)
        last[last < best[:, [-1]]] = 0
        kept = torch.cat([last.gather(1, tokens), last[:, tokens[0] - 3]], 1)
        frit.eval(kept)
    assert kept.tolist() == [[299, 298, 297, 0, 0, 0], [599, 598, 597, 0, 0, 0]]


@pytest.mark.parametrize(
    ("use", "error"),
    [
        (lambda x, bad: x[bad], IndexError),
        (lambda x, bad: x.__setitem__(bad, 1), IndexError),
        (lambda x, bad: x.gather(0, bad), RuntimeError),
        (lambda x, bad: x.index_add_(0, bad, torch.ones(1)), IndexError),
    ],
)
def test_a_bad_index_raises_by_the_next_synchronisation_and_stays_inside_its_tensor(gpu, use, error):
    whole = torch.zeros(8)
    with pytest.raises(error, match=r"index 5 is out of bounds.*test_indexing\.py"):
        use(whole[:4], torch.tensor([4]) + 1)
        frit.synchronize()
    assert whole[4:].tolist() == [0] * 4


def test_with_deterministic_algorithms_the_last_of_repeated_writes_stays(gpu):
    x, index = torch.zeros(2), torch.arange(600) % 2
    torch.use_deterministic_algorithms(True)
    try:
        x[index] = torch.arange(600.0)
    finally:
        torch.use_deterministic_algorithms(False)
    assert x.tolist() == [598, 599]


def test_only_subscripts_may_come_from_the_cpu(gpu):
    on_cpu, on_gpu = torch.tensor([1, 0], device="cpu"), torch.tensor([1, 0])
    assert on_gpu[on_cpu].tolist() == [0, 1]
    for use in (lambda: on_cpu[on_gpu], lambda: on_gpu.gather(0, on_cpu), lambda: torch.cat([on_cpu, on_gpu])):
        with pytest.raises(RuntimeError, match="same device"):
            use()


def test_rotating_halves_is_lazy_on_a_gpu_both_ways(gpu):
    x = torch.arange(240.0).view(2, 3, 40).requires_grad_()
    frit.synchronize()
    before = counts.launches
    first, second = (x * 2).chunk(2, -1)
    turned = torch.cat((-second, first), -1)
    (gradient,) = torch.autograd.grad(turned, x, x.detach())
    assert counts.launches == before
    data = numpy.arange(240.0).reshape(2, 3, 40)
    assert turned.tolist() == numpy.concatenate((-2 * data[..., 20:], 2 * data[..., :20]), -1).tolist()
    assert gradient.tolist() == numpy.concatenate((2 * data[..., 20:], -2 * data[..., :20]), -1).tolist()
