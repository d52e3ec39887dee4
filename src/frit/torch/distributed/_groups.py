"""Process groups, and the ranks within them."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from frit._runtime.collectives.group import Group, World
from frit.torch.cuda import _cards


class DistError(RuntimeError):
    pass


class DistBackendError(DistError):
    pass


class DistNetworkError(DistError):
    pass


class DistStoreError(DistError):
    pass


class Backend(str):
    UNDEFINED, GLOO, NCCL, MPI = "undefined", "gloo", "nccl", "mpi"

    def __new__(cls, name: str) -> Any:
        if not isinstance(name, str):
            raise ValueError(f"expected a backend's name as a string, got {name!r}")
        return name.lower()


class ProcessGroup:
    def __init__(self, ranks: Sequence[int], backend: str, timeout: timedelta, world: World, description: str) -> None:
        self._backend, self.group_desc = backend, description
        self.bound_device_id: Any = None
        prefers_mpi = backend != Backend.UNDEFINED and Backend.NCCL not in backend
        self._group = Group(world, ranks, timeout.total_seconds(), prefers_mpi)

    def rank(self) -> int:
        return self._group.rank

    def size(self) -> int:
        return self._group.size

    def name(self) -> str:
        return self._backend

    def __deepcopy__(self, memo: object) -> "ProcessGroup":
        """A copy of a module talks to the same ranks."""
        return self

    def __reduce__(self) -> Any:
        raise TypeError("cannot pickle a ProcessGroup")


class GroupMember:
    WORLD: Any = None
    NON_GROUP_MEMBER = -100


class group:
    WORLD: Any = None


def is_initialized() -> bool:
    return GroupMember.WORLD is not None


def _get_default_group() -> ProcessGroup:
    if GroupMember.WORLD is None:
        raise ValueError("Default process group has not been initialized: init_process_group must come first")
    return GroupMember.WORLD


def resolved(given: Any) -> Group | None:
    """None on a rank that is no member."""
    if given is None:
        return _get_default_group()._group
    if isinstance(given, ProcessGroup):
        return given._group
    if isinstance(given, int) and given == GroupMember.NON_GROUP_MEMBER:
        return None
    raise TypeError(f"expected a process group, got {given!r}")


def _member(given: Any) -> Group:
    if (found := resolved(given)) is None:
        raise ValueError("this rank is no member of the process group")
    return found


def get_rank(group: Any = None) -> int:
    return -1 if (found := resolved(group)) is None else found.rank


def get_world_size(group: Any = None) -> int:
    return -1 if (found := resolved(group)) is None else found.size


def get_backend(group: Any = None) -> str:
    _member(group)
    name = (group or _get_default_group())._backend
    return Backend.GLOO if name == Backend.UNDEFINED and not _cards.is_available() else name


def get_process_group_ranks(group: Any) -> list[int]:
    return list(_member(group).ranks)


def get_group_rank(group: Any, global_rank: int) -> int:
    ranks = _member(group).ranks
    if global_rank not in ranks:
        raise ValueError(f"expected one of the group's ranks {list(ranks)}, got {global_rank}")
    return ranks.index(global_rank)


def get_global_rank(group: Any, group_rank: int) -> int:
    ranks = _member(group).ranks
    if not 0 <= group_rank < len(ranks):
        raise ValueError(f"expected a rank within the group, from 0 to {len(ranks) - 1}, got {group_rank}")
    return ranks[group_rank]


def rank_within(group: Any, global_rank: int | None, group_rank: int | None, default: int | None = None) -> int:
    """PyTorch lets a peer be named in either way."""
    if group_rank is not None:
        if global_rank is not None:
            raise ValueError("expected a rank in the world or one in the group, got both")
        get_global_rank(group, group_rank)
        return group_rank
    if global_rank is None and (global_rank := default) is None:
        raise ValueError("expected a rank in the world or one in the group, got neither")
    return get_group_rank(group, global_rank)
