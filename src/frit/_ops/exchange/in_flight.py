"""Collectives and messages that have been issued, until their results are in place.

The engine reads a node, which nothing can change while it is held, and fills a new buffer. That becomes the target's
contents when the transfer is finished, so the program may do anything with its values in between.
"""

import os
from collections.abc import Callable
from functools import partial

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.evaluate import buffer_of
from frit._graph.exchange import from_host, to_host
from frit._graph.record import allocate
from frit._graph.value import Value, alias, view
from frit._graph.write import require_writable, write
from frit._ops.exchange.transfer import moved
from frit._primitives.form import form_of
from frit._runtime.collectives.communicator import Communicator, Request
from frit._runtime.collectives.group import Group, Ways, is_in_process
from frit._runtime.collectives.mpi import Mpi
from frit._runtime.collectives.terms import MismatchError, encoded, require_agreement
from frit._runtime.device import Buffer, Device, lock
from frit._runtime.devices import get_device

LONGEST_QUEUE = 128

unfinished: "list[Transfer]" = []  # oldest first
_abandoned: "list[Transfer]" = []  # An engine may yet write to their memory.


def on_device(value: Value, device: Device) -> Value:
    return value if value._form.device is device else moved(value, device)


def memory_of(flat: Value) -> Buffer:
    """Of a whole node, which the caller holds."""
    return buffer_of(flat)[0]


class Transfer:
    """`communicator` is None for a rank on its own. `thens` are called once the results are in place."""

    def __init__(self, group: Group, what: str, device: Device, peer: int | None = None) -> None:
        self.group, self.what, self.home = group, what, device
        self.communicator: Communicator | None = group.communicator(device, peer)
        self.thens: list[Callable[[], object]] = []
        self.request, self.is_collective, self.is_finished = Request(), True, False
        self.terms = ""  # of a collective: what all ranks must agree on
        self.holds_host = False  # whether finishing waits for a card too
        self.is_owed = True  # whether another rank depends on it, as none does on a receive
        self._held: list[Value] = []
        self._deliveries: list[tuple[Value, Callable[[], Value]]] = []
        self._device = device
        if self.communicator is not None:
            in_process = device if is_in_process(device) else get_device("cpu")
            self._device = self.communicator.device or in_process

    def source(self, flat: Value) -> Buffer:
        """Keeps a whole node where the engine can read it."""
        self._held.append(on_device(flat, self._device))
        return memory_of(self._held[-1])

    def room(self, dtype: DType, count: int) -> Value:
        self._held.append(allocate(Value, form_of(self._device, dtype, (count,))))
        return self._held[-1]

    def deliver(self, target: Value, contents: Callable[[], Value]) -> None:
        """`contents` gives the flat result, and is called only when the engine is done."""
        require_writable(target)
        self._deliveries.append((alias(Value, target), contents))

    def _compare_through_card(self, engine: Communicator) -> None:
        """The host must wait for the card to hear the answer, so it is done only on request."""
        asking, words = Transfer(self.group, self.what, self.home), numpy.frombuffer(encoded(self.terms), numpy.uint8)
        own, of_all = from_host(Value, words, self._device), asking.room(dtypes.uint8, words.size * engine.size)
        asking.start(engine.all_gather, asking.source(own), memory_of(of_all)).finish_in_order()
        require_agreement(to_host(of_all).tobytes(), self.group.ranks)

    def start(self, issue: Callable[..., Request] | None, *arguments: object, ways: Ways | None = None) -> "Transfer":
        call: Callable[[], Request] = Request if issue is None else partial(issue, *arguments)
        if self.terms and isinstance(self.communicator, Mpi):
            call = partial(self.communicator.on_terms, self.terms, self.group.ranks, call)
        elif self.terms and self.communicator and os.environ.get("TORCH_DISTRIBUTED_DEBUG", "").upper() == "DETAIL":
            self._compare_through_card(self.communicator)
        with lock:
            self.request = self.group.issue(self.communicator, call, self.what, ways)
            self.is_collective = ways is None
            unfinished.append(self)
        return self

    def detach(self) -> None:
        """Lets it go on while the program does. Those that nobody has waited for are not left to pile up."""
        self.group.world.monitor.add(self.request)
        for transfer in unfinished[:-LONGEST_QUEUE]:
            if not transfer.request.is_done():
                break
            if not transfer.thens:  # Those must come at the same point on every rank.
                transfer.finish()

    def _abandon(self, mismatch: str) -> None:
        with lock:
            if self.is_collective:
                self.group.mismatch = mismatch
            if self in unfinished:
                unfinished.remove(self)
                _abandoned.append(self)

    def finish(self) -> None:
        """Later operations see the results. On a card the host does not wait."""
        if self.is_finished:
            return
        try:
            if self.holds_host:
                self.request.wait()
            self.request.join()
        except MismatchError as error:
            self._abandon(str(error))
            raise MismatchError(f"{self.what}: {error}") from None
        with lock:
            if self.is_finished:
                return
            self.is_finished = True
            (unfinished if self in unfinished else _abandoned).remove(self)
            deliveries, self._deliveries, self._held = self._deliveries, [], []
            for target, contents in deliveries:
                form, flat = target._form, contents()
                result = view(flat := on_device(flat, form.device), flat._form.viewed(form.shape))
                write(target, result, result._form)
        while self.thens:
            self.thens.pop(0)()

    def finish_in_order(self) -> None:
        """As in a queue, the group's earlier collectives are over when this one is."""
        if not self.request.blocks_host:
            self.group.world.monitor.add(self.request)
        if self.is_collective:
            finish_all(lambda other: other.group is self.group and other.is_collective)
        self.finish()


def finish_all(is_wanted: Callable[[Transfer], bool]) -> None:
    for transfer in list(filter(is_wanted, unfinished)):
        transfer.finish()


def abandon_all() -> None:
    _abandoned.extend(unfinished)
    unfinished.clear()
