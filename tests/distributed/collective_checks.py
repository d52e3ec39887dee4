"""Every collective, on any number of ranks. Each rank can work out what all the others hold."""

import os
import time
import warnings
from datetime import timedelta

import numpy
import pytest
import torch
import torch.distributed as dist
from ranks import run_checks

import frit

RANK, SIZE = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
RANKS, LAST, AFTER, BEFORE = range(SIZE), SIZE - 1, (RANK + 1) % SIZE, (RANK - 1) % SIZE
DEVICE = os.getenv("CHECKS_DEVICE", "cpu")
ON_MPI = not os.getenv("CHECKS_NCCL")
NAMES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"
DTYPES = [getattr(torch, name) for name in NAMES.split()]
Op = dist.ReduceOp


def held(rank, count=6, dtype=torch.float32):
    numbers = (numpy.arange(count) * (rank + 2) + rank) % 4
    made = torch.tensor(numbers * (1 + 2j) if dtype.is_complex else numbers).to(dtype)
    return made.to(DEVICE)


def everyone(count=6, dtype=torch.float32):
    return torch.stack([held(rank, count, dtype).cpu() for rank in RANKS])


def blank(*shape, dtype=torch.float32):
    return torch.ones(shape, dtype=dtype, device=DEVICE)


def same(got, wanted):
    assert (got.dtype, got.tolist()) == (wanted.dtype, wanted.tolist())


def check_sums_of_every_dtype():
    for dtype in DTYPES:
        dist.all_reduce(x := held(RANK, dtype=dtype))
        same(x, everyone(dtype=dtype).sum(0).to(dtype))


def check_every_reduction():
    table = everyone(dtype=torch.int64).numpy() - 2
    folds = {Op.PRODUCT: numpy.multiply, Op.MIN: numpy.minimum, Op.MAX: numpy.maximum}
    bitwise = {Op.BAND: numpy.bitwise_and, Op.BOR: numpy.bitwise_or, Op.BXOR: numpy.bitwise_xor}
    for op, fold in (folds | bitwise if ON_MPI else folds).items():
        for dtype in (torch.int32, torch.bfloat16) if op in folds else (torch.int32,):
            dist.all_reduce(x := held(RANK, dtype=dtype) - 2, op)
            same(x, torch.tensor(fold.reduce(table)).to(dtype))
        dist.all_reduce(x := held(RANK) > 1, op)
        same(x, torch.tensor(fold.reduce(table > -1)).bool())
    for dtype in (torch.float32, torch.float16, torch.int64):
        dist.all_reduce(x := held(RANK, dtype=dtype) - 2, Op.AVG)
        same(x, torch.tensor(table.mean(0)).to(dtype))


def check_a_mean_of_halves_does_not_overflow():
    dist.all_reduce(x := blank(3, dtype=torch.float16) * 40000, Op.AVG)
    assert x.tolist() == [40000] * 3


def check_lazy_values_keep_what_they_read():
    x = held(RANK) * 2
    earlier, view = x + 1, x[2:]
    dist.all_reduce(x)
    same(earlier, held(RANK) * 2 + 1)
    same(view, everyone().sum(0)[2:] * 2)


def check_views_with_other_strides_on_each_rank():
    whole = held(RANK, 24).reshape(4, 6)
    dist.all_reduce(whole[1:, ::2])
    wanted = held(RANK, 24).reshape(4, 6).cpu()
    wanted[1:, ::2] = everyone(24).sum(0).reshape(4, 6)[1:, ::2]
    same(whole, wanted)
    x = held(RANK).reshape(2, 3)
    dist.all_reduce(x := x.t().contiguous().t() if RANK % 2 else x)
    same(x, everyone().sum(0).reshape(2, 3))


def check_scalars_empties_and_parameters():
    dist.all_reduce(scalar := blank())
    dist.all_reduce(blank(0, 3))
    dist.broadcast(weight := torch.nn.Parameter(held(RANK)), LAST)
    assert scalar.item() == SIZE and weight.is_leaf and weight.requires_grad
    same(weight, held(LAST))


def check_memory_shared_with_numpy():
    array = numpy.full(3, RANK + 1.0)
    dist.all_reduce(torch.from_numpy(array))
    assert array.tolist() == [SIZE * (SIZE + 1) / 2] * 3


def check_reduce_and_broadcast():
    dist.reduce(x := held(RANK), LAST)
    same(x, everyone().sum(0) if RANK == LAST else held(RANK))
    for dtype in DTYPES:
        dist.broadcast(x := held(RANK, dtype=dtype), src=LAST)
        same(x, held(LAST, dtype=dtype))


def check_all_gather():
    for dtype in (torch.bool, torch.bfloat16, torch.complex64):
        dist.all_gather_into_tensor(table := blank(SIZE, 6, dtype=dtype), held(RANK, dtype=dtype))
        same(table, everyone(dtype=dtype))
    dist.all_gather(rows := [blank(6) for _ in RANKS], held(RANK))
    same(torch.stack(rows), everyone())
    dist.all_gather(rows := [blank(rank) for rank in RANKS], held(RANK, RANK))
    same(torch.cat(rows), torch.cat([held(rank, rank) for rank in RANKS]))
    table = blank(SIZE, 6)
    table[RANK] = held(RANK)
    dist.all_gather_into_tensor(table, table[RANK])
    same(table, everyone())


def check_reduce_scatter():
    for dtype in (torch.float16, torch.int64):
        dist.reduce_scatter_tensor(x := blank(3, dtype=dtype), held(RANK, 3 * SIZE, dtype))
        same(x, everyone(3 * SIZE, dtype).sum(0).reshape(SIZE, 3)[RANK])
    dist.reduce_scatter(x := blank(3), list(held(RANK, 3 * SIZE).chunk(SIZE)), Op.MAX)
    same(x, everyone(3 * SIZE).amax(0).reshape(SIZE, 3)[RANK])


def check_gather_and_scatter():
    rows = [blank(6) for _ in RANKS] if RANK == LAST else None
    dist.gather(held(RANK), rows, dst=LAST)
    if rows:
        same(torch.stack(rows), everyone())
    dist.scatter(x := blank(6), rows, src=LAST)
    same(x, held(RANK))


def check_all_to_all():
    dist.all_to_all(got := [blank(6) for _ in RANKS], [held(RANK) + 10 * peer for peer in RANKS])
    same(torch.stack(got), everyone() + 10 * RANK)
    dist.all_to_all_single(x := blank(SIZE, 2), held(RANK, 2 * SIZE).reshape(SIZE, 2))
    same(x, everyone(2 * SIZE).reshape(SIZE, SIZE, 2)[:, RANK])
    sent = torch.cat([held(RANK, peer + 1) for peer in RANKS])
    dist.all_to_all_single(x := blank(SIZE * (RANK + 1)), sent, [RANK + 1] * SIZE, [peer + 1 for peer in RANKS])
    same(x, everyone(RANK + 1).flatten())


def check_messages():
    if RANK == 0:
        for peer in RANKS[1:]:
            x = blank(6)
            assert dist.recv(x, peer) == peer
            same(x, held(peer))
            dist.isend(x + 1, peer).wait()
    else:
        dist.send(held(RANK), 0)
        dist.irecv(x := blank(6), 0).wait()
        same(x, held(RANK) + 1)
    x = blank(1 << 18)
    for work in dist.batch_isend_irecv([dist.P2POp(dist.isend, x * RANK, AFTER), dist.P2POp(dist.irecv, x, BEFORE)]):
        work.wait()
    assert x.min().item() == x.max().item() == BEFORE


def check_tags_and_any_source():
    if ON_MPI and RANK:
        for work in [dist.isend(held(RANK) + tag, 0, tag=tag) for tag in (1, 2)]:
            work.wait()
    elif ON_MPI:
        for tag in (2, 1):
            for _ in RANKS[1:]:
                sender = dist.recv(x := blank(6), tag=tag)
                same(x, held(sender) + tag)


def check_objects():
    dist.all_gather_object(objects := [None] * SIZE, {"rank": "x" * RANK})
    assert objects == [{"rank": "x" * rank} for rank in RANKS]
    dist.broadcast_object_list(objects := [RANK, held(RANK)], src=LAST)
    assert objects[0] == LAST
    same(objects[1], held(LAST))
    dist.gather_object([RANK] * RANK, objects := [None] * SIZE if RANK == 0 else None)
    dist.scatter_object_list(mine := [None], objects)
    assert mine == [[RANK] * RANK]
    if RANK == LAST > 0:
        dist.send_object_list(["a", 2], 0)
    elif RANK == 0 < LAST:
        objects = [None, None]
        assert dist.recv_object_list(objects, LAST) == LAST and objects == ["a", 2]


def check_groups():
    groups = [dist.new_group(ranks) for ranks in (RANKS[::2], RANKS[1::2]) if ranks]
    own, members = groups[RANK % 2], list(RANKS[RANK % 2 :: 2])
    assert (dist.get_rank(own), dist.get_world_size(own)) == (RANK // 2, len(members))
    assert dist.get_process_group_ranks(own) == members and dist.get_global_rank(own, RANK // 2) == RANK
    assert dist.get_group_rank(own, RANK) == RANK // 2 and dist.get_rank(dist.group.WORLD) == RANK
    dist.all_reduce(x := held(RANK), group=own)
    same(x, everyone()[members].sum(0))
    dist.broadcast(x := held(RANK), members[-1], own)
    same(x, held(members[-1]))
    for other in groups:
        if other is not own:
            with warnings.catch_warnings(record=True) as heard:
                assert dist.all_reduce(x, group=other) is None and dist.get_rank(other) == -1
            assert "not in the group" in str(heard[0].message)
    dist.destroy_process_group(own)
    with pytest.raises(RuntimeError, match="destroyed"):
        dist.barrier(own)


def check_work_in_flight_over_parts_of_one_tensor():
    x = held(RANK, 40)
    works = [dist.all_reduce(piece, async_op=True) for piece in x[:30].chunk(3)]
    x[30:] = -1
    future = works[0].get_future().then(lambda done: done.value()[0] * 2)
    assert all(work.wait() and work.is_completed() for work in works[:0:-1])
    same(future.wait(), everyone(40).sum(0)[:10] * 2)
    assert x.tolist() == everyone(40).sum(0)[:30].tolist() + [-1] * 10


def check_work_is_not_lost_with_its_handle():
    dist.all_reduce(x := held(RANK), async_op=True)
    dist.barrier()
    same(x, everyone().sum(0))
    if DEVICE == "cuda":
        dist.all_reduce(x := held(RANK), async_op=True)
        torch.cuda.synchronize()
        same(x, everyone().sum(0))


def check_work_that_nobody_waits_for_does_not_pile_up():
    from frit._ops.exchange import in_flight

    for _ in range(2):
        works = [dist.all_reduce(blank(1), async_op=True) for _ in range(in_flight.LONGEST_QUEUE)]
        for work in works:
            work._transfer.request.wait()
    assert len(in_flight.unfinished) == in_flight.LONGEST_QUEUE
    dist.barrier()


def check_a_call_returns_before_the_others_make_it_and_proceeds_unattended():
    """Rank 0 goes on only when the others are done, and they start only when it has gone on."""

    def meet(name):
        while not os.path.exists(name):
            time.sleep(0.005)

    dist.all_reduce(x := blank(1 << 20))
    if RANK == 0:
        work = dist.all_reduce(x, async_op=True)
        assert SIZE == 1 or not work.is_completed()
        open("issued", "w").close()
        for peer in RANKS[1:]:
            meet(f"done {peer}")
        work.wait()
    else:
        meet("issued")
        dist.all_reduce(x)
        x.sum().item()
        open(f"done {RANK}", "w").close()
    assert x.min().item() == x.max().item() == SIZE * SIZE


def check_counts_beyond_one_call():
    from frit._runtime.collectives import mpi

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mpi, "PIECE_BYTES", 8)
        for check in (check_reduce_and_broadcast, check_all_gather, check_reduce_scatter, check_all_to_all):
            check()


def check_bad_arguments_issue_nothing():
    for error, call in [
        (TypeError, lambda: dist.all_reduce([1.0])),
        (TypeError, lambda: dist.all_reduce(blank(2), "sum")),
        (TypeError, lambda: dist.all_reduce(blank(2), Op.BAND)),
        (ValueError, lambda: dist.all_reduce(blank(2, dtype=torch.complex64), Op.MAX)),
        (ValueError, lambda: dist.broadcast(blank(2), SIZE)),
        (ValueError, lambda: dist.all_gather([blank(2)] * (SIZE + 1), blank(2))),
        (ValueError, lambda: dist.all_gather_into_tensor(blank(2 * SIZE + 1), blank(2))),
        (ValueError, lambda: dist.all_gather_into_tensor(blank(SIZE), blank(1, dtype=torch.int32))),
        (ValueError, lambda: dist.send(blank(2), RANK)),
        (ValueError, lambda: dist.new_group([0, 0])),
        (ValueError, lambda: dist.init_process_group("gloo")),
    ]:
        with pytest.raises(error):
            call()
    check_scalars_empties_and_parameters()


def assert_mismatch(words, call):
    group = dist.new_group(timeout=timedelta(seconds=60))
    with pytest.raises(RuntimeError, match=words):
        call(group)
    if ON_MPI:
        with pytest.raises(RuntimeError, match="out of step"):
            dist.barrier(group)
    dist.destroy_process_group(group)


def check_calls_that_differ_raise_on_every_rank():
    odd = int(RANK == LAST)
    dtype, op = (torch.int32, Op.MAX) if odd else (torch.float32, Op.SUM)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCH_DISTRIBUTED_DEBUG", "OFF" if ON_MPI else "DETAIL")
        for words, call in [
            (f"0 has all_reduce of 4 .* {LAST} has .* of 5", lambda g: dist.all_reduce(blank(4 + odd), group=g)),
            ("float32.*int32", lambda g: dist.all_reduce(blank(1 << 16, dtype=dtype), group=g, async_op=True).wait()),
            ("of 0 float32", lambda g: dist.reduce(blank(1 - odd), 0, group=g)),
            ("by add.*by maximum", lambda g: dist.all_reduce(blank(2), op, g)),
            (f"from rank 0.*from rank {LAST}", lambda g: dist.broadcast(blank(2), LAST * odd, g)),
            ("all_gather of 2", lambda g: dist.all_gather_into_tensor(blank(SIZE * (1 + odd)), blank(1 + odd), g)),
            ("all_to_all of int32", lambda g: dist.all_to_all_single(*blank(2, SIZE, dtype=dtype), group=g)),
            ("has barrier", lambda g: dist.barrier(g) if odd else dist.broadcast(blank(1), 0, g)),
        ]:
            assert_mismatch(words, call) if SIZE > 1 else call(None)
        check_reduce_and_broadcast()


def check_messages_of_another_size():
    if not ON_MPI or SIZE == 1:
        return check_messages()
    for count, words in ((1, f"expected 8 bytes from the group's rank {LAST}, got 4"), (3, "sent more bytes")):
        if RANK == 0:
            assert_mismatch(words, lambda g: dist.gather(blank(2), [blank(2) for _ in RANKS], 0, g))
        else:
            dist.gather(blank(count if RANK == LAST else 2), None, 0, dist.new_group())
    if RANK == LAST:
        for count in (2, 6):
            dist.send(blank(count) * 3, 0)
    elif RANK == 0:
        dist.recv((x := blank(2, 2) * 7).t(), LAST)
        assert x.tolist() == [[3, 7], [3, 7]]
        with pytest.raises(RuntimeError, match="recv: another rank sent more bytes"):
            dist.recv(blank(4), LAST)


def check_the_options_of_a_group():
    group = dist.new_group(RANKS[::-1], group_desc="backwards", sort_ranks=False)
    assert (group.group_desc, dist.group.WORLD.group_desc, group.bound_device_id) == ("backwards", "default_pg", None)
    assert dist.get_rank(group) == LAST - RANK and dist.get_rank(dist.new_group(RANKS[::-1])) == RANK
    dist.all_gather_into_tensor(table := blank(SIZE, 6), held(RANK), group)
    same(table, everyone().flip(0))
    card = torch.device("cuda", 0)
    assert dist.new_group(device_id=card).bound_device_id == card


def check_objects_go_through_the_card_that_is_named():
    from frit.torch.distributed import _lifetime

    asked, card, own_card = [], torch.device("cuda", 0), _lifetime._own_card
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_lifetime, "_own_card", lambda named, rank: asked.append(named) or own_card(named, rank))
        dist.broadcast_object_list(first := [RANK], group=dist.new_group(), device=card)
        dist.broadcast_object_list(second := [RANK], group=dist.new_group(device_id=card))
    assert first == second == [0] and asked == ([] if ON_MPI or SIZE == 1 else [card] * 2)


def check_barriers():
    dist.barrier(async_op=True).wait()
    dist.monitored_barrier(timeout=timedelta(seconds=300))
    time.sleep(0.1 * (RANK == LAST))
    open(f"came {RANK}", "w").close()
    dist.barrier()
    assert all(os.path.exists(f"came {rank}") for rank in RANKS)


def check_the_engine_is_the_expected_one():
    group = dist.group.WORLD._group
    assert [engine.name for engine in group._on_cards.values()][:1] == ([] if ON_MPI else ["NCCL"])
    assert (group.world.mpi is not None) == (ON_MPI and SIZE > 1)


def check_queued_work_sees_earlier_kernels_and_keeps_its_memory():
    """Its source is still being computed at the call, and is dropped at once, so that the pool could hand it out."""
    count, works = 1 << (24 if os.getenv("CHECKS_NCCL") == "card" else 12), []
    for turn in range(6):
        total = blank(count)
        works.append((total, dist.reduce_scatter_tensor(total, blank(SIZE * count) * (turn + RANK), async_op=True)))
        frit.eval(blank(SIZE * count) * -1)
    for turn, (total, work) in enumerate(works):
        work.wait()
        assert total.min().item() == total.max().item() == sum(turn + rank for rank in RANKS)


if __name__ == "__main__":
    run_checks(globals())
