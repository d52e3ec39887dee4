"""Collectives on tensors: their arguments, checked as PyTorch checks them."""

import enum
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from frit import torch
from frit._ops.exchange import collectives
from frit._ops.exchange.in_flight import Transfer
from frit._runtime.choosing import card_kind
from frit._runtime.collectives.group import Group
from frit._runtime.devices import get_device
from frit.torch._tensor import Tensor
from frit.torch.cuda import _cards
from frit.torch.distributed._arguments import LARGEST_TAG, checked, for_members
from frit.torch.distributed._groups import rank_within
from frit.torch.distributed._work import Work, concluded

_ROLL_CALL = LARGEST_TAG + 1


class ReduceOp(enum.Enum):
    SUM, PRODUCT, MIN, MAX, BAND, BOR, BXOR, AVG = range(8)


_REDUCTIONS = ("add", "multiply", "minimum", "maximum", "bitwise_and", "bitwise_or", "bitwise_xor", "mean")


def _reduction(op: ReduceOp) -> str:
    if not isinstance(op, ReduceOp):
        raise TypeError(f"expected a ReduceOp, got {op!r}")
    return _REDUCTIONS[op.value]


def _one_each(what: str, group: Any, tensors: Any, like: Tensor | None = None) -> list[Tensor]:
    size = checked(what, group).size
    if not isinstance(tensors, list | tuple):
        raise TypeError(f"{what}: expected a list of tensors, got {type(tensors).__name__}")
    if len(tensors) != size:
        raise ValueError(f"{what}: expected a tensor for each of {size} ranks, got {len(tensors)}")
    checked(what, group, *tensors, *([] if like is None else [like]))
    if like is not None and any(tensor.numel() != like.numel() for tensor in tensors):
        raise ValueError(f"{what}: expected tensors of {like.numel()} elements, got {[t.numel() for t in tensors]}")
    return list(tensors)


def _require_multiple(what: str, whole: Tensor, share: Tensor, size: int) -> None:
    if whole.numel() != size * share.numel():
        raise ValueError(f"{what}: expected {size} times {share.numel()} elements, got {whole.numel()}")


def _to_each(tensors: Sequence[Tensor]) -> list[collectives.Letter]:
    return [(peer, tensor, -1) for peer, tensor in enumerate(tensors)]


@for_members
def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None, async_op: bool = False) -> Any:
    return concluded(
        collectives.reduce(checked("all_reduce", group, tensor), tensor, _reduction(op)), [tensor], async_op
    )


@for_members
def reduce(
    tensor: Tensor,
    dst: int | None = None,
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Any:
    root = rank_within(group, dst, group_dst)
    return concluded(
        collectives.reduce(checked("reduce", group, tensor), tensor, _reduction(op), root), [tensor], async_op
    )


@for_members
def broadcast(
    tensor: Tensor, src: int | None = None, group: Any = None, async_op: bool = False, group_src: int | None = None
) -> Any:
    root = rank_within(group, src, group_src)
    return concluded(collectives.broadcast(checked("broadcast", group, tensor), tensor, root), [tensor], async_op)


@for_members
def all_gather(tensor_list: list[Tensor], tensor: Tensor, group: Any = None, async_op: bool = False) -> Any:
    """The ranks' tensors may differ in size."""
    targets = _one_each("all_gather", group, tensor_list)
    ranks = checked("all_gather", group, tensor, *targets)
    if all(target.numel() == tensor.numel() for target in targets):
        return concluded(collectives.all_gather(ranks, targets, tensor), targets, async_op)
    transfer = collectives.exchange(ranks, "all_gather", _to_each([tensor] * ranks.size), _to_each(targets))
    return concluded(transfer, targets, async_op)


@for_members
def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: Any = None, async_op: bool = False
) -> Any:
    ranks = checked("all_gather_into_tensor", group, output_tensor, input_tensor)
    _require_multiple("all_gather_into_tensor", output_tensor, input_tensor, ranks.size)
    return concluded(collectives.all_gather(ranks, [output_tensor], input_tensor), [output_tensor], async_op)


@for_members
def reduce_scatter_tensor(
    output: Tensor, input: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None, async_op: bool = False
) -> Any:
    ranks = checked("reduce_scatter_tensor", group, output, input)
    _require_multiple("reduce_scatter_tensor", input, output, ranks.size)
    return concluded(collectives.reduce_scatter(ranks, output, input, _reduction(op)), [output], async_op)


@for_members
def reduce_scatter(
    output: Tensor, input_list: list[Tensor], op: ReduceOp = ReduceOp.SUM, group: Any = None, async_op: bool = False
) -> Any:
    pieces = [piece.detach().reshape(-1) for piece in _one_each("reduce_scatter", group, input_list, output)]
    return reduce_scatter_tensor(output, torch.cat(pieces), op, group, async_op)


def _rooted(what: str, group: Any, tensor: Tensor, tensors: Any, root: int) -> tuple[Group, list[Tensor]]:
    ranks = checked(what, group, tensor)
    if ranks.rank != root:
        if tensors:
            raise ValueError(f"{what}: only rank {ranks.ranks[root]} gives a list of tensors")
        return ranks, []
    if not tensors:
        raise ValueError(f"{what}: rank {ranks.ranks[root]} must give a list of tensors")
    return ranks, _one_each(what, group, tensors, tensor)


@for_members
def gather(
    tensor: Tensor,
    gather_list: list[Tensor] | None = None,
    dst: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Any:
    root = rank_within(group, dst, group_dst, 0)
    ranks, targets = _rooted("gather", group, tensor, gather_list, root)
    return concluded(collectives.exchange(ranks, "gather", [(root, tensor, -1)], _to_each(targets)), targets, async_op)


@for_members
def scatter(
    tensor: Tensor,
    scatter_list: list[Tensor] | None = None,
    src: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Any:
    root = rank_within(group, src, group_src, 0)
    ranks, sources = _rooted("scatter", group, tensor, scatter_list, root)
    return concluded(
        collectives.exchange(ranks, "scatter", _to_each(sources), [(root, tensor, -1)]), [tensor], async_op
    )


def _all_to_all(group: Any, targets: Any, sources: Any) -> Transfer:
    targets, sources = _one_each("all_to_all", group, targets), _one_each("all_to_all", group, sources)
    ranks = checked("all_to_all", group, *targets, *sources)
    return collectives.exchange(ranks, "all_to_all", _to_each(sources), _to_each(targets))


@for_members
def all_to_all(
    output_tensor_list: list[Tensor], input_tensor_list: list[Tensor], group: Any = None, async_op: bool = False
) -> Any:
    return concluded(_all_to_all(group, output_tensor_list, input_tensor_list), output_tensor_list, async_op)


@for_members
def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: list[int] | None = None,
    input_split_sizes: list[int] | None = None,
    group: Any = None,
    async_op: bool = False,
) -> Any:
    size = checked("all_to_all_single", group, output, input).size

    def split(tensor: Any, sizes: list[int] | None) -> Any:
        if not sizes and len(tensor) % size:
            raise ValueError(f"all_to_all_single: expected a multiple of {size} rows, got {len(tensor)}")
        return tensor.detach().split(list(sizes or [len(tensor) // size] * size))

    transfer = _all_to_all(group, split(output, output_split_sizes), split(input, input_split_sizes))
    return concluded(transfer, [output], async_op)


@for_members
def barrier(
    group: Any = None, async_op: bool = False, device_ids: list[int] | None = None, timeout: timedelta | None = None
) -> Any:
    ranks = checked("barrier", group)
    device = _cards.card(device_ids[0]) if device_ids and card_kind() else get_device("cpu")
    transfer = collectives.barrier(ranks, device)
    transfer.holds_host = True
    if timeout and not async_op:
        Work(transfer, []).wait(timeout)
    return concluded(transfer, [], async_op)


@for_members
def monitored_barrier(group: Any = None, timeout: timedelta | None = None, wait_all_ranks: bool = False) -> None:
    """Rank 0 names the first rank that did not come in time, or all of them."""
    ranks = checked("monitored_barrier", group)
    token = torch.zeros(1, device="cpu")
    if ranks.rank:
        collectives.exchange(ranks, "monitored_barrier", [(0, token, _ROLL_CALL)], [], True).finish_in_order()
    else:
        calls = {
            peer: collectives.exchange(ranks, "monitored_barrier", [], [(peer, token, _ROLL_CALL)], True)
            for peer in range(1, ranks.size)
        }
        with suppress(RuntimeError, TimeoutError):
            deadline = time.monotonic() + (timeout.total_seconds() if timeout else ranks.seconds)
            for call in calls.values():
                call.request.wait(deadline - time.monotonic())
        if late := [ranks.ranks[peer] for peer, call in calls.items() if not call.request.is_done()]:
            raise RuntimeError(f"monitored_barrier: ranks {late if wait_all_ranks else late[:1]} did not come in time")
        for call in calls.values():
            call.finish()
    barrier(group)
