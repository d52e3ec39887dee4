"""A backward pass that keeps coming back is replayed without its rules, and nothing about it may show."""

from contextlib import ExitStack

import numpy
import pytest
import torch as real
from torch_door.oracle import on_device

import frit.torch
from frit._memo import Memo
from frit._ops.autograd import replay
from frit._ops.autograd.passes import Pass
from frit._ops.autograd.rules import Applied

TURNS = 6


def chain(torch, x, w, turn):
    for _ in range(6):
        x = (x @ w).tanh() + x
    return x.square().sum()


def with_slices(torch, x, w, turn):
    for _ in range(4):
        a, b = (x @ w).sin().chunk(2, 1)
        x = torch.cat([a * b, a - b], 1).cos() * x[0]
    return x[:, -1].sum()


def with_a_changing_number(torch, x, w, turn):
    return chain(torch, x * (1 + turn // 4), w, turn) * (0.5 if turn < 5 else -2.0)


def with_new_numbers_in_each_turn(torch, x, w, turn):
    return chain(torch, (turn + 0.5) / (x + 2), w / (turn + 2), turn) * (turn - 4)


def with_weights_edited_after_use(torch, x, w, turn):
    loss = chain(torch, x, w, turn)
    if turn > 3:
        w.data.mul_(2)
    return loss


def with_a_hook(torch, x, w, turn):
    y = (x * 2).sin() @ w
    if turn == 4:
        y.register_hook(lambda gradient: gradient * 3)
    return chain(torch, y, w, turn)


def with_changing_aliases(torch, x, w, turn):
    y = x.exp()
    return chain(torch, y * (y if turn < 4 else x.cos()), w, turn)


def with_indices(torch, x, w, turn):
    picks = torch.tensor([turn % 3, 0, 0], device=x.device)
    return chain(torch, x * chain(torch, x, w, turn).cos() + w[picks], w, turn)


def gradients(torch, device, loss_of):
    rng = numpy.random.default_rng(0)
    for turn in range(TURNS):
        x, w = (torch.tensor(rng.random((rows, 4)) - 0.5, device=device, requires_grad=True) for rows in (3, 4))
        loss_of(torch, x, w, turn).backward()
        yield from (x.grad.tolist(), w.grad.tolist())


@pytest.mark.parametrize(
    "loss_of",
    [
        chain,
        with_slices,
        with_a_changing_number,
        with_new_numbers_in_each_turn,
        with_weights_edited_after_use,
        with_a_hook,
        with_changing_aliases,
        with_indices,
    ],
)
def test_gradients_stay_right(quick, loss_of):
    with on_device(quick) as device:
        for ours, theirs in zip(gradients(frit.torch, device, loss_of), gradients(real, "cpu", loss_of), strict=True):
            numpy.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)


def leaves():
    return [frit.torch.full((rows, 4), 0.1, requires_grad=True) for rows in (3, 4)]


def test_no_rule_runs_and_no_bit_changes(quick, monkeypatch):
    def turn():
        x, w = leaves()
        chain(frit.torch, x, w, 0).backward()
        return x.grad.tolist(), w.grad.tolist()

    results = [turn() for _ in range(TURNS)]
    monkeypatch.delattr(Applied, "backward")
    assert all(result == turn() for result in results)


def test_a_changing_weight_of_the_loss_is_replayed_too(quick, monkeypatch):
    def turn(weight):
        x, w = leaves()
        (chain(frit.torch, x, w, 0) * weight).backward()
        return x.grad

    first, *_ = [turn(2**power) for power in range(TURNS)]
    monkeypatch.delattr(Applied, "backward")
    assert turn(0.25).tolist() == (first / 4).tolist()


def test_each_turn_sees_its_own_dropout(quick):
    """The result is linear in the values, so it equals their product with their gradient only under the same mask."""
    torch, losses = frit.torch, set()
    with on_device(quick):
        for _ in range(TURNS):
            keys, values = torch.ones(1, 1, 8, 8), torch.ones(1, 1, 8, 8, requires_grad=True)
            mixed = values
            for _ in range(4):
                mixed = torch.nn.functional.scaled_dot_product_attention(keys, keys, mixed, dropout_p=0.5) * 2
            loss = mixed.sum()
            loss.backward()
            assert values.grad.sum().item() == pytest.approx(loss.item(), rel=1e-5)
            losses.add(loss.item())
    assert len(losses) == TURNS


def with_many_kinds_of_rule(torch, x, w):
    F = torch.nn.functional
    x = F.layer_norm(F.linear(x, w), [4], w[0]) + F.embedding(torch.tensor([0, 2, 2]), w)
    x = F.scaled_dot_product_attention(x, x, x) + F.conv1d(x, w[:3, :3, None]) + torch.xlogy(2, x * x + 1)
    return (2**x + x.softmax(1) + F.gelu(x) @ torch.linalg.pinv(w)).logsumexp(1).sum()


@pytest.mark.parametrize("sightings", [1, TURNS * 100], ids=["replayed", "by the rules"])
def test_no_setting_reaches_a_rule(quick, monkeypatch, sightings):
    """A replay would not see it change. What a rule needs of the settings goes on the tape with the call."""

    def turn(is_unsettled):
        x, w = (torch.tensor(each, requires_grad=True) for each in numpy.split(numbers, [3]))
        loss = with_many_kinds_of_rule(torch, x, w)
        with ExitStack() as stack:
            if is_unsettled:
                stack.enter_context(torch.autocast(device, torch.bfloat16))
                stack.callback(torch.set_default_dtype, torch.get_default_dtype())
                stack.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
                torch.set_default_dtype(torch.float16)
                torch.set_float32_matmul_precision("medium")
            loss.backward()
        return x.grad.tolist(), w.grad.tolist()

    torch, numbers = frit.torch, numpy.random.default_rng(0).random((7, 4), "float32")
    monkeypatch.setattr(replay, "SIGHTINGS", sightings)
    monkeypatch.setattr(replay, "_known", Memo(256))
    with on_device(quick) as device:
        assert turn(True) == turn(False)
        replay._known.clear()
        assert turn(False) == turn(True)


def test_errors_are_still_raised(quick):
    for _ in range(TURNS):
        x, w = leaves()
        loss = chain(frit.torch, x, w, 0)
        loss.backward()
    with pytest.raises(RuntimeError, match="a second time"):
        loss.backward()
    loss = chain(frit.torch, x, w, 0)
    w.detach().add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        loss.backward()


def test_a_long_queue_is_not_gone_through_for_each_stretch(monkeypatch):
    class Counted(list):
        def __iter__(self):
            walked.append(len(self))
            return super().__iter__()

    def start(state):
        begin(state)
        state.queue = Counted()

    walked, begin = [], Pass.__init__
    monkeypatch.setattr(Pass, "__init__", start)
    x = frit.torch.ones(2, requires_grad=True)
    branches = [x * 2 for _ in range(200)]
    for branch in branches:
        branch.register_hook(lambda gradient: gradient * 3)
    frit.torch.stack(branches).sum().backward()
    assert x.grad.tolist() == [1200, 1200] and sum(walked) < 1000
