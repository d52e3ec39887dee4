"""Groups of ranks, and the choice of an engine for each device."""

import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from frit._runtime.collectives import mpi_world, nccl_library
from frit._runtime.collectives.communicator import Communicator, Request
from frit._runtime.collectives.hindrances import Ways, hindrance_of
from frit._runtime.collectives.job import Job, end_process
from frit._runtime.collectives.monitor import Monitor
from frit._runtime.collectives.mpi import Mpi
from frit._runtime.collectives.nccl import Nccl
from frit._runtime.collectives.store import ClosedError, is_loopback
from frit._runtime.device import Device
from frit._runtime.in_process import InProcessDevice


def is_in_process(device: Device) -> bool:
    """Whether its memory is this process's own, and so within MPI's reach."""
    return isinstance(device, InProcessDevice)


def _kind(card: Device) -> str:
    return card.name.partition(":")[0]


class _Calling(Request):
    """NCCL connects ranks when they first need it, and then the call itself can wait for ever."""

    blocks_host = has_returned = False

    def __init__(self, hindrance: Callable[[], str | None]) -> None:
        self.hindrance = hindrance

    def is_done(self) -> bool:
        return self.has_returned


class World:
    """`job` is None for a process on its own. `card` opens the GPU through which CPU data goes where MPI is lacking."""

    def __init__(self, job: Job | None, card: Callable[[], Device] | None, wants_mpi: bool) -> None:
        self.job, self.card = job, card
        self.rank, self.size = (job.rank, job.size) if job else (0, 1)
        self.monitor = Monitor(self._give_up)
        self.groups: list[Group] = []
        self.named: Counter[tuple[int, ...]] = Counter()  # how many groups there have been of the same ranks
        self.mpi: Mpi | None = None
        if job and wants_mpi:
            obstacle = next(filter(None, job.gather("obstacles", mpi_world.obstacle(job.size))), None)
            if obstacle is None:
                self.mpi = Mpi(mpi_world.join(job))
            elif card is None:
                raise RuntimeError(obstacle)

    def _give_up(self, reason: str) -> None:
        if self.job:
            self.job.fail(f"gave up: {reason}")
        end_process(f"rank {self.rank} gave up: {reason}")

    def close(self, is_orderly: bool) -> None:
        self.monitor.stop()
        try:
            for group in self.groups.copy():
                group.close(is_orderly)
            if self.mpi:
                self.mpi.close(is_orderly)
        finally:
            if self.job:
                self.job.leave()


class Group:
    """`ranks` are the members' numbers in the world, and this process is one. Every member makes it."""

    def __init__(self, world: World, ranks: Sequence[int], seconds: float, prefers_mpi: bool) -> None:
        self.world, self.ranks, self.seconds = world, tuple(ranks), seconds
        self.rank, self.size = self.ranks.index(world.rank), len(ranks)
        world.named[self.ranks] += 1
        self._name = f"{hash(self.ranks):x}.{world.named[self.ranks]}"  # The hash of integers is the same everywhere.
        self._prefers_mpi = prefers_mpi
        self.card = world.card  # It opens the GPU through which CPU data goes, unless the group has used one already.
        self.mismatch: str | None = None  # after which the engine may take one collective's data for another's
        self._mpi: Mpi | None = None
        if world.mpi and self.size > 1:
            with suppress(ClosedError):  # Rank 0 may have no part in this group, and be done.
                self._assemble("MPI", range(self.size))
            self._mpi = world.mpi.among(ranks)
        self._on_cards: dict[tuple[Device, int | None], Communicator] = {}
        world.groups.append(self)

    def mpi_for(self, device: Device) -> Mpi | None:
        return self._mpi if self._prefers_mpi or is_in_process(device) else None

    def communicator(self, device: Device, peer: int | None = None) -> Communicator | None:
        """None if there is nobody to talk to. With a `peer`, it may be one of just the two, in the group's order."""
        if self not in self.world.groups:
            raise RuntimeError("the process group has been destroyed")
        if self.mismatch:
            raise RuntimeError(f"the process group is out of step since this error: {self.mismatch}")
        on_host = is_in_process(device)
        if self.size == 1 and (on_host or self._prefers_mpi or not nccl_library.is_installed(_kind(device))):
            return None
        if engine := self.mpi_for(device):
            return engine
        if on_host:
            assert self.card is not None
            device = next((card for card, _ in self._on_cards), None) or self.card()
        key = device, peer if self.size > 2 else None  # Making one takes all its ranks, and a send has only two.
        if key not in self._on_cards:
            self._on_cards[key] = self._connect(*key)
        return self._on_cards[key]

    def _assemble(self, occasion: str, members: Sequence[int], word: bytes = b"") -> bytes:
        """Returns the first member's word. The engines would wait for ever for a rank that never comes."""
        job, name, deadline = self.world.job, f"group {self._name}/{occasion}", time.monotonic() + self.seconds
        if job is None or len(members) == 1:
            return word
        job.publish(f"{name}/{self.rank}", word)
        for member in reversed(members):
            rank, has_left = self.ranks[member], False
            while (heard := job.look_up(f"{name}/{member}", time.monotonic() + 1)) is None:
                if has_left or time.monotonic() > deadline:
                    raise RuntimeError(f"rank {rank} did not come to join the group of ranks {list(self.ranks)}")
                has_left = rank in job.departed
            word = heard
        return word

    def _connect(self, device: Device, peer: int | None) -> Communicator:
        members = range(self.size) if peer is None else sorted((self.rank, peer))
        if self.world.job is None or is_loopback(self.world.job.store.host):
            os.environ.setdefault("NCCL_SOCKET_IFNAME", "lo")  # It would otherwise listen on the machine's network.
        library = nccl_library.library_for(_kind(device))
        earlier = sum(other == peer for _, other in self._on_cards)
        identity = self._assemble(
            f"{members} {earlier}", members, library.unique_id() if members[0] == self.rank else b""
        )
        return Nccl(library, device, identity, members.index(self.rank), len(members))

    def issue(
        self, engine: Communicator | None, call: Callable[[], Request], what: str, ways: Ways | None = None
    ) -> Request:
        """Gives the request its deadline. `ways` are those of messages; a collective has none."""
        hindrance = hindrance_of(what, self.world.job, self._name, self.ranks, ways, self.seconds)
        calling = _Calling(hindrance)
        if engine is not None and engine.device is not None:
            self.world.monitor.add(calling)
        try:
            request = call()
        finally:
            calling.has_returned = True
        request.hindrance = hindrance
        return request

    def close(self, is_orderly: bool = True) -> None:
        self.world.groups.remove(self)
        for communicator in filter(None, (self._mpi, *self._on_cards.values())):
            communicator.close(is_orderly)
