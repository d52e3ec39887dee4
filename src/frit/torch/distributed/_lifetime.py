"""Makes process groups, and ends them."""

import atexit
import os
import sys
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from frit._ops.exchange import in_flight
from frit._runtime.choosing import card_kind, default_name
from frit._runtime.collectives.group import Group, World
from frit._runtime.collectives.job import report_error, wind_up
from frit._runtime.device import Device
from frit.torch import _device
from frit.torch.cuda import _cards
from frit.torch.distributed import _rendezvous
from frit.torch.distributed._groups import (
    Backend,
    DistNetworkError,
    DistStoreError,
    GroupMember,
    ProcessGroup,
    _get_default_group,
    get_process_group_ranks,
    group,
    is_initialized,
    resolved,
)

default_pg_timeout = timedelta(minutes=30)
_NCCL_TIMEOUT = timedelta(minutes=10)


def _set_world(made: ProcessGroup | None) -> None:
    group.WORLD = GroupMember.WORLD = made


def _backend(given: Any) -> str:
    name = Backend(Backend.UNDEFINED if given is None else given)
    for entry in name.split(","):
        if entry.rpartition(":")[2] not in (Backend.UNDEFINED, Backend.GLOO, Backend.NCCL, Backend.MPI):
            raise ValueError(f"expected the backend 'nccl', 'gloo' or 'mpi', got {given!r}")
    if name == Backend.NCCL and not _cards.accepts_requests():
        raise ValueError(
            "the backend 'nccl' needs a GPU and found none. With `--device cpu`, the CPU stands in for one"
        )
    return name


def _timeout(given: Any, backend: str) -> timedelta:
    if given is None:
        return _NCCL_TIMEOUT if backend == Backend.NCCL else default_pg_timeout
    if not isinstance(given, timedelta):
        raise TypeError(f"expected a datetime.timedelta as the timeout, got {given!r}")
    return given


def _own_card(device_id: Any, rank: int) -> Device:
    """For what names no card, such as a barrier. The ranks of a machine must not all take the first."""
    if device_id is None and _device.chosen.card is None and ":" not in default_name():
        device_id = int(os.environ.get("LOCAL_RANK", rank)) % _cards.device_count()
    return _cards.card(device_id)


def _named_card(device: Any) -> Any:
    """None for the CPU."""
    return None if device is None or (named := _device.device(device)).type == "cpu" else named


def route_through(group: Group, device: Any) -> None:
    """Where MPI is lacking, names the card that carries the group's CPU data."""
    if group.card is not None and (card := _named_card(device)) is not None:
        group.card = partial(_own_card, card, group.world.rank)


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
    store: Any = None,
    group_name: str = "",
    pg_options: Any = None,
    device_id: Any = None,
) -> None:
    """PyTorch ignores `group_name` too, and `pg_options` are speed hints."""
    if is_initialized():
        raise ValueError("init_process_group was called twice, with no destroy_process_group between")
    if store is not None:
        if init_method is not None:
            raise ValueError("init_process_group: expected an init_method or a store, got both")
        init_method = store._init_method
    name, method = _backend(backend), init_method or "env://"
    timeout = _timeout(timeout, name)
    rank, world_size = _rendezvous.own_place(method, rank, world_size)
    if (device_id := _named_card(device_id)) is not None:
        _cards.card(device_id)
    wants_mpi = name != Backend.NCCL or not card_kind()
    try:
        job = _rendezvous.meet(method, rank, world_size, timeout.total_seconds(), wants_mpi)
    except TimeoutError as error:
        raise DistStoreError(f"init_process_group: {error}") from None
    except ConnectionError as error:
        raise DistNetworkError(f"init_process_group: {error}") from None
    try:
        world = World(job, partial(_own_card, device_id, rank) if card_kind() else None, wants_mpi)
    except BaseException:
        if job:
            job.leave()
        raise
    _set_world(ProcessGroup(range(world_size), name, timeout, world, "default_pg"))
    GroupMember.WORLD.bound_device_id = device_id
    atexit.register(_end, os.getpid())
    if (processes := sys.modules.get("multiprocessing")) and processes.parent_process():
        from multiprocessing.util import Finalize  # Its children have their own handlers for errors and for exit.

        Finalize(None, _end, (os.getpid(), True), exitpriority=0)


def _pending_error() -> BaseException | None:
    error = sys.exception() or (None if hasattr(sys, "ps1") else getattr(sys, "last_value", None))
    return None if isinstance(error, SystemExit) and not error.code else error


def _end(process: int, is_last: bool = False) -> None:
    if process == os.getpid() and is_initialized():
        report_error(_pending_error())
        destroy_process_group()
    if is_last:
        wind_up()


def destroy_process_group(group: Any = None) -> None:
    """Waits for this rank's own collectives, unless an exception is on its way."""
    if (ending := resolved(group)) is None:
        return
    world, is_whole = ending.world, group is None or group is GroupMember.WORLD
    if ending not in world.groups:
        raise ValueError("the process group has been destroyed already")
    is_orderly = _pending_error() is None and not (world.job and world.job.failure)
    try:
        if is_orderly:
            is_orderly = False
            in_flight.finish_all(lambda transfer: transfer.is_owed and (is_whole or transfer.group is ending))
            is_orderly = not any(is_whole or transfer.group is ending for transfer in in_flight.unfinished)
    finally:
        if is_whole:
            _set_world(None)
            atexit.unregister(_end)
            world.close(is_orderly)
            in_flight.abandon_all()
        else:
            ending.close(is_orderly)


def new_group(
    ranks: Sequence[int] | None = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: Any = None,
    use_local_synchronization: bool = False,
    group_desc: str | None = None,
    device_id: Any = None,
    sort_ranks: bool = True,
) -> Any:
    """Only the members ever wait for each other, as `use_local_synchronization` asks. `pg_options` are speed hints."""
    default = _get_default_group()
    world = default._group.world
    members = list(range(world.size) if ranks is None else map(int, ranks))
    if not members or len(set(members)) < len(members) or min(members) < 0 or max(members) >= world.size:
        raise ValueError(f"new_group: expected distinct ranks from 0 to {world.size - 1}, got {members}")
    name = default._backend if backend is None else _backend(backend)
    timeout = _timeout(timeout, name)
    if world.rank not in members:
        return GroupMember.NON_GROUP_MEMBER
    card = _named_card(device_id)
    made = ProcessGroup(sorted(members) if sort_ranks else members, name, timeout, world, group_desc or "undefined")
    made.bound_device_id = card or default.bound_device_id
    route_through(made._group, card)
    return made


def new_subgroups_by_enumeration(
    ranks_per_subgroup_list: Sequence[Sequence[int]], **options: Any
) -> tuple[Any, list[Any]]:
    listed = [rank for ranks in ranks_per_subgroup_list for rank in ranks]
    if not listed or len(set(listed)) < len(listed):
        raise ValueError(f"expected lists of ranks with none in two of them, got {ranks_per_subgroup_list}")
    groups = [new_group(ranks, **options) for ranks in ranks_per_subgroup_list]
    return next((each for each in groups if isinstance(each, ProcessGroup)), None), groups


def new_subgroups(group_size: int | None = None, group: Any = None, **options: Any) -> tuple[Any, list[Any]]:
    ranks = get_process_group_ranks(group)
    size = _cards.device_count() if group_size is None else group_size
    if size < 1 or len(ranks) % size:
        raise ValueError(f"new_subgroups: expected a group_size that divides {len(ranks)}, got {size}")
    return new_subgroups_by_enumeration(
        [ranks[start : start + size] for start in range(0, len(ranks), size)], **options
    )
