"""Checks of both DistributedDataParallel classes. Every rank runs each of them."""

import pickle
from copy import deepcopy
from dataclasses import dataclass
from unittest import mock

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
    gradients,
    loss_of,
    mlp,
    own,
    sgd,
    train,
    train_alone,
    with_twin,
)

import frit.torch.distributed as dist
from frit import apex, torch
from frit._ops.autograd import replay
from frit.torch import nn
from frit.torch.distributed.algorithms.ddp_comm_hooks import default_hooks
from frit.torch.nn.parallel import DistributedDataParallel as DDP
from frit.torch.utils.checkpoint import checkpoint
from frit.torch.utils.data import DistributedSampler

TINY = 1e-4  # megabytes, so that there are several buckets


def trains_like_one_process(wrap, make=mlp, tolerance=1e-5, **options):
    """Each rank starts from weights of its own."""
    model, twin = make(dist.get_rank()), make(0)
    train(wrap(model), sgd(model), **options)
    train_alone(twin, sgd(twin), **options)
    assert_matches(model, twin, tolerance)


def check_each_option_matches_one_process():
    for options in (
        {"device_ids": [device()] if device().type == "cuda" else None},
        {"bucket_cap_mb": TINY},
        {"bucket_cap_mb_list": [0, TINY], "gradient_as_bucket_view": True},
        {"bucket_cap_mb": TINY, "static_graph": True},
        {"bucket_cap_mb": TINY, "find_unused_parameters": True},
    ):
        trains_like_one_process(lambda model, options=options: DDP(model, **options))


def check_each_of_apexs_options_matches_one_process():
    for options in (
        {},
        {"message_size": 20},
        {"delay_allreduce": True},
        {"allreduce_always_fp32": True, "gradient_predivide_factor": 3.0},
        {"gradient_average": False, "gradient_predivide_factor": dist.get_world_size()},
    ):
        trains_like_one_process(lambda model, options=options: apex.parallel.DistributedDataParallel(model, **options))


def check_apexs_triggers_end_buckets():
    model = mlp()
    triggers = [model[2].weight, model[0].bias]
    wrapped = apex.parallel.DistributedDataParallel(
        model, allreduce_trigger_params=triggers, retain_allreduce_buffers=True
    )
    loss_of(wrapped, own(batch(0))).backward()
    assert [each.numel() for each in wrapped.allreduce_buffers] == [8 * 3 + 3 + 13 * 8 + 8, 13, 5 * 13]


def check_parameters_of_every_kind():
    trains_like_one_process(lambda model: DDP(model, bucket_cap_mb=0), Mixed, shape=(2, 3, 3))
    trains_like_one_process(apex.parallel.DistributedDataParallel, Mixed, shape=(2, 3, 3))


def deep(seed=0):
    torch.manual_seed(seed)
    layers = [layer for _ in range(12) for layer in (nn.Linear(5, 5), nn.Tanh())]
    return nn.Sequential(*layers).to(device())


def check_buckets_go_before_the_first_layers_are_done():
    """Also when the tape is replayed, and when the layers are not used in the order of their definition."""
    for order in (slice(None), slice(None, None, -1)):
        model, seen = deep(), []
        layers = list(model)[order]
        model.forward = nn.Sequential(*layers).forward
        first = next(layer for layer in layers if isinstance(layer, nn.Linear))
        wrapped, all_reduce = DDP(model, bucket_cap_mb=4 * 30 * 4 / 2**20), dist.all_reduce

        first.weight.register_hook(lambda gradient, seen=seen: seen.append("first layer"))

        def noting(*args, seen=seen, all_reduce=all_reduce, **keywords):
            seen.append("bucket")
            return all_reduce(*args, **keywords)

        with mock.patch.object(dist, "all_reduce", noting):
            train(wrapped, sgd(model), steps=range(5))
        assert seen == ["bucket", "bucket", "first layer", "bucket"] * 5


def check_a_bucket_goes_before_earlier_layers_rules_run():
    model, seen = deep(), []
    wrapped = DDP(model, bucket_cap_mb=0)
    wrapped.register_comm_hook(None, lambda *given: seen.append("bucket") or default_hooks.allreduce_hook(*given))
    x = own(batch(0)).requires_grad_()
    model[11].register_forward_hook(lambda module, args, y: y.register_hook(lambda _: seen.append("middle")) and None)
    loss_of(wrapped, x).backward()
    assert seen == ["bucket"] * 12 + ["middle"] + ["bucket"] * 12


def check_gradients_accumulate_unreduced_until_asked():
    model, twin = with_twin(mlp())
    wrapped = DDP(model, bucket_cap_mb=TINY)
    with mock.patch.object(dist, "all_reduce", side_effect=AssertionError):
        with wrapped.no_sync():
            loss_of(wrapped, own(batch(0))).backward()
        wrapped.require_backward_grad_sync = False
        loss_of(wrapped, own(batch(1))).backward()
        wrapped.require_backward_grad_sync = True
        torch.autograd.grad(loss_of(wrapped, own(batch(2))), list(model.parameters()))
    held = gradients(model)
    for step in (2, 3):
        loss_of(wrapped, own(batch(step))).backward()
    for step in range(4):
        loss_of(twin, batch(step)).backward()
    assert_close(held, gradients(twin))


def check_apex_reduces_when_told():
    (first, twin), second, third = with_twin(mlp()), mlp(dist.get_rank()), mlp()
    wrapped, reducer = apex.parallel.DistributedDataParallel(first), apex.parallel.Reducer(second)
    wrapped.disable_allreduce()
    for step in range(2):
        with mock.patch.object(dist, "all_reduce", side_effect=AssertionError):
            for model in (second, third) if step else (wrapped, second, third):
                loss_of(model, own(batch(step))).backward()
        loss_of(twin, batch(step)).backward()
    wrapped.enable_allreduce()
    loss_of(wrapped, own(batch(1))).backward()
    reducer.reduce()
    apex.parallel.Reducer([gradients(third)]).reduce()
    for model in (first, second, third):
        assert_close(gradients(model), gradients(twin))


def check_hooks_on_parameters_see_their_gradients_once():
    model, twin = with_twin(mlp())
    heard = []
    for each in (model, twin):
        each[4].weight.register_hook(lambda gradient: gradient * 2)
    model[4].weight.register_post_accumulate_grad_hook(lambda weight: heard.append(weight.grad.clone()))
    wrapped = DDP(model, bucket_cap_mb=0)
    loss_of(wrapped, own(batch(0))).backward()
    loss_of(twin, batch(0)).backward()
    assert_close([*gradients(model), *heard], [*gradients(twin), twin[4].weight.grad])


class Branching(nn.Module):
    def __init__(self, norm=False):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.sometimes, self.never = nn.Linear(5, 5), nn.Linear(5, 5), nn.Linear(5, 5)
        self.norm = nn.SyncBatchNorm(5) if norm else nn.Identity()
        self.to(device())

    def forward(self, x, rows):
        """Only those rows go through the second layer."""
        x = self.norm(self.first(x))
        return torch.where(rows[:, None], self.sometimes(x), x) if rows.any() else x


def rows_of_first_rank():
    return torch.arange(ROWS * dist.get_world_size(), device=device()) < ROWS


def check_a_layer_that_only_one_rank_uses_is_averaged():
    """With a norm, each rank would fill the buckets at another point among the norm's own collectives."""
    for norm in (False, True):
        for wrap in (
            lambda model: DDP(model, bucket_cap_mb=0, find_unused_parameters=True),
            lambda model: DDP(model, bucket_cap_mb=0, static_graph=True),
            lambda model: apex.parallel.DistributedDataParallel(model, message_size=1),
        ):
            model, twin, rows = Branching(norm), Branching(), rows_of_first_rank()
            twin.norm = nn.BatchNorm1d(5, device=device()) if norm else twin.norm
            wrapped = wrap(model)
            for step in range(2):
                wrapped(own(batch(step)), own(rows)).tanh().mean().backward()
                twin(batch(step), rows).tanh().mean().backward()
            assert_close(gradients(model), gradients(twin))
            assert model.never.weight.grad is None


def check_an_unused_layer_leaves_ranks_equal_and_then_raises():
    model, rows = Branching(), own(rows_of_first_rank())
    model.never.requires_grad_(False)
    wrapped = DDP(model, bucket_cap_mb=0)
    wrapped(own(batch(0)), rows).sum().backward()
    assert_equal_on_all(gradients(model.first) + gradients(model.sometimes))
    if dist.get_rank():
        with pytest.raises(RuntimeError, match=r"rank \d.*sometimes.weight, sometimes.bias.*find_unused_parameters"):
            wrapped(own(batch(1)), rows)


def check_a_layer_dropped_between_norms_raises_before_any_collective():
    model, everything = Branching(norm=True), torch.ones(ROWS, dtype=torch.bool, device=device())
    model.never.requires_grad_(False)
    wrapped = DDP(model, bucket_cap_mb=0)
    wrapped(own(batch(0)), everything).sum().backward()
    if dist.get_world_size() > 1:
        with pytest.raises(RuntimeError, match=r"sometimes\.weight"):
            wrapped(own(batch(1)), ~everything).sum().backward()


def check_a_rank_that_uses_no_parameter_still_answers():
    @dataclass
    class Output:
        found: dict

    for finds_unused in (False, True):
        model = mlp()
        model.forward = lambda x, forward=model.forward: Output({"y": x * 2 if dist.get_rank() else forward(x)})
        wrapped = DDP(model, find_unused_parameters=finds_unused)
        wrapped(own(batch(0)).requires_grad_()).found["y"].sum().backward()
        assert_equal_on_all(gradients(model))


class Checkpointed(nn.Module):
    """One layer is used outside the checkpoints and in both."""

    def __init__(self, seed, is_reentrant):
        super().__init__()
        torch.manual_seed(seed)
        self.first, self.inside, self.shared = nn.Linear(5, 5), nn.Linear(5, 5), nn.Linear(5, 5)
        self.is_reentrant = is_reentrant
        self.to(device())

    def forward(self, x):
        x = self.first(x)
        for _ in range(2):
            x = checkpoint(lambda x: self.shared(self.inside(x).tanh()), x, use_reentrant=self.is_reentrant)
        return self.shared(x)


def check_activation_checkpoints():
    for is_reentrant in (False, True):
        trains_like_one_process(
            lambda model: DDP(model, bucket_cap_mb=0), lambda seed, kind=is_reentrant: Checkpointed(seed, kind)
        )


def check_a_gradient_that_comes_after_its_bucket_raises():
    model = nn.Sequential(nn.Linear(5, 5), nn.Linear(5, 5)).to(device())
    wrapped = DDP(model, bucket_cap_mb=0)
    loss_of(wrapped, batch(0)).backward()
    model.forward = lambda x: model[1](checkpoint(model[1], model[0](x), use_reentrant=True))
    with pytest.raises(RuntimeError, match="after it had been averaged"):
        loss_of(wrapped, batch(0)).backward()


def check_two_models_in_one_pass():
    models, twins = with_twin(nn.Sequential(deep(), mlp()))
    train(nn.Sequential(*(DDP(each, bucket_cap_mb=TINY) for each in models)), sgd(models))
    train_alone(twins, sgd(twins))
    assert_matches(models, twins)


def check_communication_hooks():
    def doubled_and_halved(state, bucket):
        assert [each.shape for each in bucket.gradients()] == [each.shape for each in bucket.parameters()]
        state.append((bucket.index(), bucket.is_last()))
        for gradient in bucket.gradients():
            gradient.mul_(2)
        future = dist.all_reduce(bucket.buffer(), async_op=True).get_future()
        return future.then(lambda done: done.value()[0] / (2 * dist.get_world_size()))

    calls = []
    for state, hook, tolerance in (
        (calls, doubled_and_halved, 1e-5),
        (None, default_hooks.allreduce_hook, 1e-5),
        (None, default_hooks.fp16_compress_hook, 1e-3),
        (dist.group.WORLD, default_hooks.bf16_compress_hook, 1e-2),
        (None, default_hooks.fp16_compress_wrapper(default_hooks.allreduce_hook), 1e-3),
    ):

        def hooked(model, state=state, hook=hook):
            wrapped = DDP(model, bucket_cap_mb_list=[TINY, 1])
            wrapped.register_comm_hook(state, hook)
            return wrapped

        trains_like_one_process(hooked, tolerance=tolerance)
    assert calls == [(0, False), (1, True)] * 3


def check_buffers_follow_the_first_rank():
    def with_buffers():
        model = mlp()
        for name, dtype in (("count", torch.int64), ("flag", torch.bool), ("private", torch.float32)):
            model.register_buffer(name, torch.full((2,), dist.get_rank(), device=device()).to(dtype))
        DDP._set_params_and_buffers_to_ignore_for_model(model, ["private"])
        return model

    rank = dist.get_rank()
    for options, at_start, later in (
        ({}, 0, 0),
        ({"forward_sync_buffers": False}, 0, rank),
        ({"broadcast_buffers": False}, rank, 2 * rank),
    ):
        model = with_buffers()
        wrapped = DDP(model, **options)
        assert [each[1].item() for each in model.buffers()] == [at_start, bool(at_start), rank]
        model.count += rank
        wrapped(batch(0))
        assert model.count.tolist() == [later] * 2


def check_different_models_raise_on_every_rank():
    if dist.get_world_size() > 1:
        is_odd = dist.get_rank() == 1
        with pytest.raises(RuntimeError, match=r"weight has another shape.* on rank 1"):
            DDP(nn.Linear(2 + is_odd, 2, device=device()))
        with pytest.raises(RuntimeError, match=r"they have \[2, 1"):
            DDP(nn.Linear(2, 2, bias=not is_odd, device=device()))


def check_bad_arguments():
    with pytest.raises(RuntimeError, match="no parameter"):
        DDP(nn.ReLU())
    with pytest.raises(ValueError, match="device_ids"):
        DDP(mlp(), device_ids=[0, 1])
    with pytest.raises(NotImplementedError, match="device_mesh"):
        DDP(mlp(), device_mesh=object())
    with pytest.raises(ValueError, match="shared_param"):
        apex.parallel.DistributedDataParallel(mlp(), shared_param=True)
    if dist.get_world_size() > 1:
        alone = dist.new_subgroups(1)[0]
        with pytest.raises(NotImplementedError, match="all ranks"):
            apex.parallel.DistributedDataParallel(mlp(), allreduce_communicators=([alone], [None]))
    wrapped = DDP(mlp())
    wrapped.register_comm_hook(None, lambda state, bucket: bucket.buffer())
    with pytest.raises(RuntimeError, match="only once"):
        wrapped.register_comm_hook(None, default_hooks.allreduce_hook)
    with pytest.raises(RuntimeError, match=r"must return a torch\.futures\.Future"):
        loss_of(wrapped, batch(0)).backward()


def check_copies_go_on_averaging():
    for wrap in (DDP, apex.parallel.DistributedDataParallel):
        for copied in (deepcopy, lambda model: pickle.loads(pickle.dumps(model))):
            model, twin = copied(wrap(mlp())), mlp()
            assert list(model.state_dict()) == [f"module.{name}" for name in twin.state_dict()]
            train(model, sgd(model))
            train_alone(twin, sgd(twin))
            assert_matches(model, twin)


def check_a_subgroup_averages_among_itself():
    if dist.get_world_size() == 4:
        group, pair = dist.new_subgroups(2)[0], dist.get_rank() // 2
        model, twin = mlp(dist.get_rank()), mlp(2 * pair)
        train(DDP(model, process_group=group), sgd(model))
        train(twin, sgd(twin), lambda whole: whole.chunk(2)[pair])
        assert_close(model.parameters(), twin.parameters())


def check_ranks_that_run_out_of_data_join():
    """Rank r has r + 1 batches."""
    ranks = dist.get_world_size()
    for divides_by_all in (True, False):
        model, twin = with_twin(mlp())
        model.register_buffer("rank", torch.zeros((), device=device()))
        wrapped, optimizer = DDP(model, bucket_cap_mb=TINY), torch.optim.SGD(twin.parameters(), 0.1)
        with wrapped.join(divides_by_all):
            train(wrapped, torch.optim.SGD(model.parameters(), 0.1), steps=range(dist.get_rank() + 1))
        for step in range(ranks):
            optimizer.zero_grad()
            (loss_of(twin, batch(step)[step * ROWS :]) * ((ranks - step) / ranks if divides_by_all else 1)).backward()
            optimizer.step()
        assert_close(model.parameters(), twin.parameters())
    if ranks > 1:
        with pytest.raises(RuntimeError, match="exhausted"), wrapped.join(throw_on_early_termination=True):
            train(wrapped, sgd(model), steps=range(dist.get_rank() + 1))


def check_the_sampler_deals_out_every_index():
    sampler, shares = DistributedSampler(range(11), seed=3), [None] * dist.get_world_size()
    sampler.set_epoch(2)
    dist.all_gather_object(shares, list(sampler))
    assert {len(share) for share in shares} == {len(sampler)} == {-(-11 // len(shares))}
    assert {index for share in shares for index in share} == set(range(11))


def check_a_steady_step_is_replayed_with_no_new_plan():
    model, twin = with_twin(deep())
    wrapped, optimizer = DDP(model, bucket_cap_mb=4 * 30 * 4 / 2**20), sgd(model)
    perform, replays = replay._perform, []  # A Mock would keep the nodes that it is given, and so change the plans.
    with mock.patch.object(replay, "_perform", lambda *given: replays.append(None) or perform(*given)):
        assert_steady(wrapped, optimizer, replays.clear)
    assert len(replays) >= 2  # in the last step
    train_alone(twin, sgd(twin), steps=range(12))
    assert_matches(model, twin)


if __name__ == "__main__":
    run_checks(globals())
