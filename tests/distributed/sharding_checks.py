"""Checks of sharded optimizers, and of loss scaling across ranks. Every rank runs each of them."""

import io
from contextlib import nullcontext

import pytest
from ranks import run_checks
from twins import (
    ROWS,
    Mixed,
    assert_close,
    assert_equal_on_all,
    assert_matches,
    assert_steady,
    batch,
    device,
    loss_of,
    mlp,
    own,
    poisoned,
    snapshot,
    train,
    train_alone,
    with_twin,
)

import frit.torch.distributed as dist
from frit import apex, torch
from frit.apex import amp
from frit.apex.contrib.optimizers.distributed_fused_adam import DistributedFusedAdam
from frit.apex.optimizers import FusedAdam, FusedNovoGrad
from frit.torch import nn, optim
from frit.torch.distributed.algorithms.join import Join
from frit.torch.distributed.optim import ZeroRedundancyOptimizer as ZeRO
from frit.torch.nn.parallel import DistributedDataParallel as DDP

ADAM = {"lr": 0.01, "eps": 1e-3, "weight_decay": 0.1}


def groups(model):
    matrices = [each for each in model.parameters() if each.ndim > 1]
    return [{"params": matrices}, {"params": [each for each in model.parameters() if each.ndim <= 1], "lr": 0.03}]


def state_of(saved):
    return [torch.as_tensor(value) for _, state in sorted(saved["state"].items()) for _, value in sorted(state.items())]


class Normalized(optim.SGD):
    """A program's own rule, which needs whole parameters."""

    def step(self):
        for parameter in (each for group in self.param_groups for each in group["params"]):
            parameter.grad = parameter.grad / parameter.grad.norm()
        super().step()


def check_zero_matches_one_process_and_saves_its_checkpoint():
    last = dist.get_world_size() - 1
    for kind, options, make, shape in (
        (optim.AdamW, ADAM | {"amsgrad": True}, mlp, ()),
        (optim.SGD, {"lr": 0.1, "momentum": 0.9}, Mixed, (2, 3, 3)),
        (optim.Adagrad, {"lr": 0.1, "initial_accumulator_value": 0.1}, mlp, ()),
        (FusedAdam, ADAM, mlp, ()),
        (FusedNovoGrad, {"lr": 0.1}, mlp, ()),
        (Normalized, {"lr": 0.1, "momentum": 0.5}, mlp, ()),
    ):
        model, twin = with_twin(make(0))
        optimizer, alone = ZeRO(groups(model), kind, **options), kind(groups(twin), **options)
        wrapped, schedules = DDP(model), [optim.lr_scheduler.StepLR(each, 1, 0.5) for each in (optimizer, alone)]
        for step in range(3):
            train(wrapped, optimizer, steps=[step], shape=shape)
            train_alone(twin, alone, steps=[step], shape=shape)
            for schedule in schedules:
                schedule.step()
        assert_matches(model, twin)
        optimizer.consolidate_state_dict(to=last)
        if dist.get_rank() == last:
            saved, wanted = optimizer.state_dict(), alone.state_dict()
            assert saved["param_groups"] == wanted["param_groups"]
            assert_close(*([each for each in state_of(side) if each.numel()] for side in (saved, wanted)))
        else:
            with pytest.raises(RuntimeError, match="not been consolidated"):
                optimizer.state_dict()


def through_a_file(saved):
    torch.save(saved, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()))


def check_a_resumed_run_continues_bit_for_bit():
    def zero(model):
        return DDP(model, bucket_cap_mb=1e-4), ZeRO(groups(model), optim.Adam, **ADAM)

    def fused(model):
        return model, DistributedFusedAdam(groups(model), bucket_cap_mb=1e-4, **ADAM)

    for start, dtype in ((zero, torch.float32), (fused, torch.float32), (fused, torch.bfloat16)):

        def part(whole, dtype=dtype):
            return own(whole).to(dtype)

        model = mlp().to(dtype)
        wrapped, optimizer = start(model)
        train(wrapped, optimizer, part)
        if start is zero:
            optimizer.consolidate_state_dict()
        saved = [optimizer.state_dict() if start is fused or dist.get_rank() == 0 else None]
        dist.broadcast_object_list(saved)
        weights, saved = through_a_file((model.state_dict(), saved[0]))
        train(wrapped, optimizer, part, range(3, 6))
        resumed = mlp(1).to(dtype)
        wrapped, optimizer = start(resumed)
        optimizer.load_state_dict(saved)
        resumed.load_state_dict(weights)
        train(wrapped, optimizer, part, range(3, 6))
        assert_matches(resumed, model, 0)


def check_zero_loads_one_processs_checkpoint_and_takes_more_parameters():
    model, twin = with_twin(mlp())
    alone, optimizer = optim.Adam(twin[0].parameters(), **ADAM), ZeRO(model[0].parameters(), optim.Adam)
    train_alone(twin, alone)
    twin.zero_grad()
    model.load_state_dict(twin.state_dict())
    optimizer.load_state_dict(through_a_file(alone.state_dict()))
    wrong = through_a_file(alone.state_dict())
    wrong["state"][0]["exp_avg"] = torch.zeros(3)
    with pytest.raises(ValueError, match=r"exp_avg of shape \[13, 5\]"):
        optimizer.load_state_dict(wrong)
    optimizer.add_param_group({"params": model[2:].parameters(), **ADAM})
    alone.add_param_group({"params": twin[2:].parameters()})
    train(DDP(model), optimizer)
    train_alone(twin, alone)
    assert_matches(model, twin)


def check_each_rank_holds_an_even_share_beside_one_large_parameter():
    sizes = [5000] + [24, 1000, 3] * 10
    for make in (lambda given: ZeRO(given, optim.Adam), DistributedFusedAdam):
        parameters = [nn.Parameter(torch.ones(size, device=device())) for size in sizes]
        optimizer = make(parameters)
        sum(each.sum() for each in parameters).backward()
        optimizer.step()
        moments = [each for state in optimizer.optim.state.values() for each in state.values() if each.ndim]
        share = sum(each.untyped_storage().nbytes() for each in moments) / (8 * sum(sizes))
        assert share * dist.get_world_size() == pytest.approx(1, abs=0.01)


def check_ranks_that_have_joined_still_update_their_shares():
    ranks, (model, twin) = dist.get_world_size(), with_twin(mlp())
    wrapped, optimizer = DDP(model), ZeRO(model.parameters(), optim.Adam, **ADAM)
    with Join([wrapped, optimizer], divide_by_initial_world_size=False):
        train(wrapped, optimizer, steps=range(dist.get_rank() + 1))
    alone = optim.Adam(twin.parameters(), **ADAM)
    for step in range(ranks):
        train(twin, alone, lambda whole, step=step: whole[step * ROWS :], [step])
    assert_matches(model, twin)


def check_distributed_fused_adam_matches_one_process():
    ranks, sharing = dist.get_world_size(), {}
    if ranks == 4:
        rows, columns = (dist.new_subgroups_by_enumeration(each)[0] for each in ([[0, 1], [2, 3]], [[0, 2], [1, 3]]))
        sharing = {"distributed_process_group": rows, "redundant_process_group": columns}
    for formula, options in (
        ({}, {"bucket_cap_mb": 1e-4}),
        ({"adam_w_mode": False, "bias_correction": False}, {"overlap_grad_sync": False, "store_params": False}),
        ({}, {"average_grad_sync": False, **sharing}),
    ):
        model, twin = mlp(dist.get_rank()), mlp()
        optimizer = DistributedFusedAdam(groups(model), **ADAM, **formula, **options)
        alone, weight = FusedAdam(groups(twin), **ADAM, **formula), 1 if options.get("average_grad_sync", 1) else ranks
        for step in range(3):
            optimizer.zero_grad()
            alone.zero_grad()
            for part in range(2):  # In turn, the first, neither and both of the two passes go unreduced.
                with optimizer.no_sync() if (part == 0, False, True)[step] else nullcontext():
                    loss_of(model, own(batch(2 * step + part))).backward()
                (loss_of(twin, batch(2 * step + part)) * weight).backward()
            if step:
                assert_close([optimizer.clip_grad_norm(1.5)], [nn.utils.clip_grad_norm_(twin.parameters(), 1.5)])
            optimizer.step()
            alone.step()
        assert_matches(model, twin)
        assert_close(state_of(optimizer.state_dict()), state_of(alone.state_dict()))


def check_masters_keep_steps_that_half_parameters_would_lose():
    for stores, wanted in ((True, 1 - 2**-8), (False, 1)):
        parameter = nn.Parameter(torch.ones(40, dtype=torch.bfloat16, device=device()))
        optimizer = DistributedFusedAdam([parameter], lr=2**-11, store_params=stores)
        for _ in range(8):
            optimizer.zero_grad()
            parameter.sum().backward()
            optimizer.step()
        assert parameter.tolist() == [wanted] * 40


def setups():
    """Each gives what to call, and its optimizer. `prepare` is for `amp.initialize`, which comes before a wrapper."""

    def plain(model, prepare, wrap=DDP):
        model, optimizer = prepare(model, optim.AdamW(model.parameters(), **ADAM))
        return wrap(model), optimizer

    def zero(model, prepare, kind=optim.AdamW):
        model, optimizer = prepare(model, ZeRO(model.parameters(), kind, **ADAM))
        return DDP(model), optimizer

    def fused(model, prepare, **options):
        return prepare(model, DistributedFusedAdam(model.parameters(), **ADAM, **options))

    class Own(optim.AdamW):
        def step(self):
            super().step()

    return (
        plain,
        lambda *given: plain(*given, apex.parallel.DistributedDataParallel),
        zero,
        lambda *given: zero(*given, Own),
        fused,
        lambda *given: fused(*given, overlap_grad_sync=False),
    )


def without_the_second_step():
    twin = mlp()
    train_alone(twin, optim.AdamW(twin.parameters(), **ADAM), steps=(0, 2, 3))
    return twin


def check_an_overflow_on_one_rank_skips_the_step_on_all_with_grad_scaler():
    twin = without_the_second_step()
    for number, setup in enumerate(setups()):
        for unscales in (False, True):
            model, scaler = mlp(), torch.amp.GradScaler(device().type, init_scale=1024)
            wrapped, optimizer = setup(model, lambda *pair: pair)
            for step in range(4):
                before = snapshot(model.parameters())
                optimizer.zero_grad()
                scaler.scale(poisoned(loss_of(wrapped, own(batch(step))), step)).backward()
                if unscales:
                    scaler.unscale_(optimizer)
                scaler.step(optimizer)
                scaler.update()
                assert all(map(torch.equal, before, model.parameters())) == (step == 1), (number, step)
            assert scaler.get_scale() == 512
            assert_matches(model, twin)


def check_an_overflow_on_one_rank_skips_the_step_on_all_with_amp():
    """The overflow comes in a pass that is not reduced, wherever there is a way to ask for one."""
    twin = without_the_second_step()
    for number, setup in enumerate(setups()):
        for level, tolerance in (("O0", 1e-5), ("O2", 5e-3)):

            def prepare(model, optimizer, level=level):
                return amp.initialize(model, optimizer, opt_level=level, loss_scale="dynamic", verbosity=0)

            model = mlp(dist.get_rank())  # Master weights must not be taken before the broadcast.
            wrapped, optimizer = setup(model, prepare)
            amp.load_state_dict({"loss_scaler0": {"loss_scale": 1024.0, "unskipped": 0}})
            no_sync = getattr(wrapped, "no_sync", getattr(optimizer, "no_sync", nullcontext))
            for step in range(4):
                before = snapshot(model.parameters())
                optimizer.zero_grad()
                for manner, at in ((no_sync, 1), (nullcontext, None)):
                    with manner():
                        loss = poisoned(loss_of(wrapped, own(batch(step))) / 2, step, at)
                        with amp.scale_loss(loss, optimizer) as scaled:
                            scaled.backward()
                optimizer.step()
                assert all(map(torch.equal, before, model.parameters())) == (step == 1), (number, level, step)
            assert amp.state_dict()["loss_scaler0"]["loss_scale"] == 512
            assert_close([each.float() for each in model.parameters()], twin.parameters(), tolerance)
            assert_equal_on_all(model.parameters())


def check_a_steady_sharded_step_makes_no_plan():
    model = mlp()
    assert_steady(model, DistributedFusedAdam(model.parameters(), **ADAM))


if __name__ == "__main__":
    run_checks(globals())
