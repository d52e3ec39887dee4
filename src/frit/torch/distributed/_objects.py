"""Collectives on Python objects. They travel as pickles, so the ranks of a job must trust each other.

`use_batch` is a speed hint.
"""

import pickle
from collections.abc import Sequence
from typing import Any

import numpy

from frit import torch
from frit._ops.exchange import collectives
from frit.torch.distributed._arguments import checked, for_members
from frit.torch.distributed._collectives import all_gather, all_gather_into_tensor, broadcast, scatter
from frit.torch.distributed._groups import get_rank, get_world_size, rank_within
from frit.torch.distributed._lifetime import route_through
from frit.torch.distributed._messages import recv, send


def _packed(value: Any) -> Any:
    return torch.from_numpy(numpy.frombuffer(pickle.dumps(value), numpy.uint8).copy())


def _unpacked(data: Any) -> Any:
    return pickle.loads(data.numpy())


def _length(data: Any = ()) -> Any:
    return torch.tensor([len(data)], dtype=torch.int64, device="cpu")


def _room(length: Any) -> Any:
    return torch.empty(int(length), dtype=torch.uint8, device="cpu")


def _lengths(data: Any, group: Any) -> list[int]:
    lengths = torch.empty(get_world_size(group), dtype=torch.int64, device="cpu")
    all_gather_into_tensor(lengths, _length(data), group)
    return lengths.tolist()


def _require_one_each(what: str, objects: Any, group: Any) -> None:
    if not isinstance(objects, Sequence) or len(objects) != get_world_size(group):
        raise ValueError(f"{what}: expected a list with a place for each of {get_world_size(group)} ranks")


def _fill(what: str, object_list: list[Any], data: Any) -> None:
    objects = _unpacked(data)
    if len(objects) != len(object_list):
        raise ValueError(f"{what}: expected a list with places for {len(objects)} objects, got {len(object_list)}")
    object_list[:] = objects


@for_members
def all_gather_object(object_list: list[Any], obj: Any, group: Any = None) -> None:
    _require_one_each("all_gather_object", object_list, group)
    data = _packed(obj)
    rooms = list(map(_room, _lengths(data, group)))
    all_gather(rooms, data, group)
    object_list[:] = map(_unpacked, rooms)


@for_members
def gather_object(
    obj: Any,
    object_gather_list: list[Any] | None = None,
    dst: int | None = None,
    group: Any = None,
    group_dst: int | None = None,
) -> None:
    root = rank_within(group, dst, group_dst, 0)
    if is_root := get_rank(group) == root:
        _require_one_each("gather_object", object_gather_list, group)
    elif object_gather_list:
        raise ValueError("gather_object: only the destination gives a list")
    data = _packed(obj)
    lengths = _lengths(data, group)
    rooms = [(peer, _room(length), -1) for peer, length in enumerate(lengths) if is_root]
    collectives.exchange(checked("gather_object", group), "gather_object", [(root, data, -1)], rooms).finish_in_order()
    if is_root and object_gather_list is not None:
        object_gather_list[:] = [_unpacked(room) for _, room, _ in rooms]


@for_members
def broadcast_object_list(
    object_list: list[Any], src: int | None = None, group: Any = None, device: Any = None, group_src: int | None = None
) -> None:
    root = rank_within(group, src, group_src, 0)
    route_through(checked("broadcast_object_list", group), device)
    is_root = get_rank(group) == root
    data: Any = _packed(list(object_list)) if is_root else ()
    broadcast(length := _length(data), group=group, group_src=root)
    broadcast(data := data if is_root else _room(length), group=group, group_src=root)
    if not is_root:
        _fill("broadcast_object_list", object_list, data)


@for_members
def scatter_object_list(
    scatter_object_output_list: list[Any],
    scatter_object_input_list: list[Any] | None = None,
    src: int | None = None,
    group: Any = None,
    group_src: int | None = None,
) -> None:
    if not isinstance(scatter_object_output_list, list) or not scatter_object_output_list:
        raise ValueError("scatter_object_list: expected a list with a place for the result")
    root, pieces = rank_within(group, src, group_src, 0), []
    if get_rank(group) == root:
        _require_one_each("scatter_object_list", scatter_object_input_list, group)
        pieces = list(map(_packed, scatter_object_input_list or ()))
    scatter(length := _length(), list(map(_length, pieces)), group=group, group_src=root)
    sends, data = [(peer, piece, -1) for peer, piece in enumerate(pieces)], _room(length)
    collectives.exchange(checked("scatter", group), "scatter_object_list", sends, [(root, data, -1)]).finish_in_order()
    scatter_object_output_list[0] = _unpacked(data)


@for_members
def send_object_list(
    object_list: list[Any],
    dst: int | None = None,
    group: Any = None,
    device: Any = None,
    group_dst: int | None = None,
    use_batch: bool = False,
) -> None:
    route_through(checked("send_object_list", group), device)
    data = _packed(list(object_list))
    for tensor in (_length(data), data):
        send(tensor, dst, group, group_dst=group_dst)


@for_members
def recv_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Any = None,
    device: Any = None,
    group_src: int | None = None,
    use_batch: bool = False,
) -> int:
    route_through(checked("recv_object_list", group), device)
    sender = recv(length := _length(), src, group, group_src=group_src)
    recv(data := _room(length), sender, group)
    _fill("recv_object_list", object_list, data)
    return sender
