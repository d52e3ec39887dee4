"""Tensors sent from one rank to another."""

from collections.abc import Callable
from typing import Any

from frit._ops.exchange import collectives
from frit._runtime.collectives.communicator import Request
from frit._runtime.collectives.group import Group
from frit._runtime.collectives.mpi import Mpi
from frit.torch._tensor import Tensor
from frit.torch.distributed._arguments import LARGEST_TAG, checked, for_members
from frit.torch.distributed._groups import get_global_rank, rank_within
from frit.torch.distributed._work import Work


def _tag(tag: int) -> int:
    if not isinstance(tag, int) or not 0 <= tag <= LARGEST_TAG:
        raise ValueError(f"expected a tag from 0 to {LARGEST_TAG}, got {tag!r}")
    return tag


class _Arrival(Request):
    def __init__(self, engine: Mpi, tag: int) -> None:
        self._engine, self._tag = engine, tag
        self.sender: int | None = None

    def is_done(self) -> bool:
        self.sender = self._engine.next_sender(self._tag)
        return self.sender is not None


def _next_sender(ranks: Group, tensor: Tensor, tag: int) -> int:
    if ranks.size == 2:
        return 1 - ranks.rank
    if (engine := ranks.mpi_for(tensor._form.device)) is None:
        raise ValueError("recv: expected the rank of the source, since only MPI can receive from any")
    arrival = _Arrival(engine, tag)
    ranks.issue(engine, lambda: arrival, "recv", []).wait()
    assert arrival.sender is not None
    return arrival.sender


def _post(what: str, tensor: Tensor, group: Any, peer: int, tag: int) -> Work:
    ranks = checked(what, group, tensor)
    if peer == ranks.rank:
        raise ValueError(f"{what}: expected another rank than this one, got {ranks.world.rank}")
    letters = [(peer, tensor, _tag(tag))]
    transfer = collectives.exchange(ranks, what, *((letters, []) if what == "send" else ([], letters)), is_paired=True)
    transfer.detach()
    return Work(transfer, [tensor], ranks.ranks[peer] if what == "recv" else None)


@for_members
def isend(tensor: Tensor, dst: int | None = None, group: Any = None, tag: int = 0, group_dst: int | None = None) -> Any:
    return _post("send", tensor, group, rank_within(group, dst, group_dst), tag)


@for_members
def irecv(tensor: Tensor, src: int | None = None, group: Any = None, tag: int = 0, group_src: int | None = None) -> Any:
    ranks = checked("recv", group, tensor)
    if src is None and group_src is None:
        if ranks.size != 2:
            raise NotImplementedError("frit's irecv needs the rank of the source; recv can take from any")
        group_src = 1 - ranks.rank
    return _post("recv", tensor, group, rank_within(group, src, group_src), tag)


@for_members
def send(tensor: Tensor, dst: int | None = None, group: Any = None, tag: int = 0, group_dst: int | None = None) -> None:
    isend(tensor, dst, group, tag, group_dst).wait()


@for_members
def recv(tensor: Tensor, src: int | None = None, group: Any = None, tag: int = 0, group_src: int | None = None) -> int:
    """Returns the sender's rank in the world."""
    if src is None and group_src is None:
        group_src = _next_sender(checked("recv", group, tensor), tensor, _tag(tag))
    work = irecv(tensor, src, group, tag, group_src)
    work.wait()
    return work.source_rank()


class P2POp:
    def __init__(
        self,
        op: Callable[..., Any],
        tensor: Tensor,
        peer: int | None = None,
        group: Any = None,
        tag: int = 0,
        group_peer: int | None = None,
    ) -> None:
        if op not in (isend, irecv):
            raise ValueError(f"P2POp: expected torch.distributed.isend or irecv, got {op!r}")
        self.op, self.tensor, self.group, self.tag = op, tensor, group, _tag(tag)
        self.group_peer = rank_within(group, peer, group_peer)
        self.peer = get_global_rank(group, self.group_peer)


def batch_isend_irecv(p2p_op_list: list[P2POp]) -> list[Work]:
    if not isinstance(p2p_op_list, list) or not p2p_op_list or not all(isinstance(op, P2POp) for op in p2p_op_list):
        raise ValueError("batch_isend_irecv: expected a list of one or more P2POp")
    groups = {checked("batch_isend_irecv", op.group, op.tensor) for op in p2p_op_list}
    if len(groups) > 1:
        raise ValueError("batch_isend_irecv: all ops need to use the same group")
    sends, receives = (
        [(op.group_peer, op.tensor, op.tag) for op in p2p_op_list if op.op is kind] for kind in (isend, irecv)
    )
    transfer = collectives.exchange(groups.pop(), "batch_isend_irecv", sends, receives)
    transfer.detach()
    return [Work(transfer, [op.tensor], op.peer if op.op is irecv else None) for op in p2p_op_list]
