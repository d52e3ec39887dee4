"""A step that updates many parameters in place, with no node for each, cannot be told from one that has them."""

from functools import partial

import numpy
import pytest
from engines import GPU, using

import frit
from frit import torch
from frit._fusion.in_place import InPlace
from frit._ops.training import sweeps
from frit.apex import amp
from frit.apex.optimizers import FusedAdagrad, FusedAdam, FusedSGD
from frit.torch import nn, optim

slow = pytest.mark.slow


@pytest.fixture
def runs(monkeypatch):
    """The number of addresses in each run of a sweep."""
    seen, run = [], InPlace.run
    monkeypatch.setattr(InPlace, "run", lambda self, *given: seen.append(len(given[0])) or run(self, *given))
    return seen


def parameters():
    torch.manual_seed(0)
    return nn.ParameterList([torch.randn(20 + 4 * place) for place in range(5)]).cuda()


def trained(make, level):
    model = parameters()
    optimizer = make(model.parameters(), lr=0.1, weight_decay=0.1)
    amp.initialize(model, optimizer, enabled=bool(level), opt_level=level, verbosity=0)
    for slope in 0.25, 0.125, float("inf") if level else 0.5, 0.25, 0.125:
        optimizer.param_groups[0]["lr"] *= 0.9
        optimizer.zero_grad()
        with amp.scale_loss(sum((each.float() * slope).sin().sum() for each in model), optimizer) as loss:
            loss.backward()
        norm = nn.utils.clip_grad_norm_(amp.master_params(optimizer), 0.5)
        optimizer.step()
    state = [each for own in optimizer.state.values() for each in own.values()]
    return [each.tolist() for each in (norm, *model, *model.state_dict().values(), *state)]


@pytest.mark.parametrize(
    ("make", "level", "engine"),
    [
        (FusedAdam, "O2", GPU),
        (optim.AdamW, None, "always"),
        pytest.param(FusedAdam, None, "always", marks=slow),
        pytest.param(optim.AdamW, "O1", GPU, marks=slow),
        pytest.param(partial(optim.Adam, amsgrad=True, maximize=True), None, GPU, marks=slow),
        pytest.param(partial(FusedAdam, adam_w_mode=False), "O1", "always", marks=slow),
        pytest.param(partial(FusedSGD, momentum=0.9, nesterov=True), "O1", GPU, marks=slow),
        pytest.param(FusedAdagrad, "O2", "always", marks=slow),
    ],
)
def test_the_bits_are_the_same(make, level, engine, runs, monkeypatch):
    with using(engine):
        swept = trained(make, level)
        assert sum(count >= 15 for count in runs) == 4  # All but the first step, which makes the state.
        runs.clear()
        monkeypatch.setattr(sweeps, "FEWEST", 100)
        assert trained(make, level) == swept and not runs


def test_nothing_that_reads_a_parameter_sees_the_step(runs):
    with using("always"):
        model = parameters()
        optimizer = FusedSGD(model.parameters(), 1.0)

        def step():
            before = [each.tolist() for each in model]
            for each in model:
                each.grad = each.grad if each.grad is not None else torch.ones(each.shape).cuda()
            frit.eval(*[each.grad for each in model])
            runs.clear()
            optimizer.step()
            assert all(each.tolist() == (numpy.float32(old) - 1).tolist() for each, old in zip(model, before))
            return bool(runs)

        assert step()
        with torch.no_grad():
            expected, pending, copied = model[1].tolist(), model[1] * 1, model[2].clone()
        copied_before = model[2].tolist()
        assert not step() and (pending.tolist(), copied.tolist()) == (expected, copied_before)
        del pending, copied
        view, version = model[3].detach()[2:], model[3]._version
        assert step() and view.tolist() == model[3].tolist()[2:] and model[3]._version == version + 1
        loss = (model[0] * model[0]).sum()
        assert not step()
        with pytest.raises(RuntimeError, match="modified by an inplace"):
            loss.backward()


def test_a_norm_is_not_remembered_once_a_gradient_changes(runs):
    with using("always"):
        model = parameters()
        for each in model:
            each.grad = torch.ones(each.shape).cuda()
        frit.eval(*[each.grad for each in model])
        norms = [nn.utils.clip_grad_norm_(model, limit).item() for limit in (4.0, 2.0, 1.0)]
        model[0].grad[0] = 100
        norms.append(nn.utils.clip_grad_norm_(model, 1.0).item())
        assert runs and norms == pytest.approx([140**0.5, 4, 2, 100], rel=1e-3)
