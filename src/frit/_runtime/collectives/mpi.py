"""Collectives between CPUs: MPI's non-blocking calls, through mpi4py."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from frit._dtypes import DType
from frit._runtime.collectives.communicator import Communicator, Message, Request, part
from frit._runtime.collectives.mpi_world import calls, load
from frit._runtime.collectives.terms import TERMS_BYTES, MismatchError, encoded, require_agreement
from frit._runtime.device import Buffer

PIECE_BYTES = 1 << 30  # Before its version 4, MPI counts in 32 bits.

_REDUCTIONS = {"add": "SUM", "multiply": "PROD", "minimum": "MIN", "maximum": "MAX"}
_REDUCTIONS |= {"bitwise_and": "BAND", "bitwise_or": "BOR", "bitwise_xor": "BXOR"}


class _Receive:
    """An MPI request that notes how much has come. A program's own message may be short, as in PyTorch."""

    def __init__(self, handle: Any, message: Message, piece: list[Any]) -> None:
        self._request, self._status = handle.Irecv(piece, message.peer, message.tag + 1), load().Status()
        self._message, self._room, self.shortfall = message, len(piece[0]), 0

    def Test(self) -> bool:
        if not self._request.Test(self._status):
            return False
        self.shortfall = self._room - self._status.Get_count()
        if self.shortfall and self._message.tag < 0:
            wanted = self._message.buffer.nbytes
            raise MismatchError(
                f"expected {wanted} bytes from the group's rank {self._message.peer}, got {wanted - self.shortfall}"
            )
        return True


class _Comparison:
    """An MPI request for the terms of all ranks."""

    def __init__(self, handle: Any, terms: str, ranks: Sequence[int]) -> None:
        self._own, self._of_all, self._ranks = encoded(terms), bytearray(TERMS_BYTES * len(ranks)), ranks
        self._request = handle.Iallgather(self._own, self._of_all)

    def Test(self) -> bool:
        if not self._request.Test():
            return False
        require_agreement(self._of_all, self._ranks)
        return True


class _Requests(Request):
    """The last is tested first."""

    def __init__(self, requests: list[Any], receives: Sequence[Sequence[_Receive]] = ()) -> None:
        self.requests, self._receives = requests, receives
        self._error: Exception | None = None

    def is_done(self) -> bool:
        with calls:
            try:
                while self.requests and not self._error and self.requests[-1].Test():
                    self.requests.pop()
            except MismatchError as error:
                self._error = error
            except load().Exception as error:
                self._error = _explained(error.Get_error_class())
        if self._error:
            raise type(self._error)(*self._error.args)  # A new one, since the monitor's thread raises it too.
        return not self.requests

    def shortfall(self, receive: int) -> int:
        return sum(piece.shortfall for piece in self._receives[receive])


def _explained(error_class: int) -> Exception:
    if error_class == load().ERR_TRUNCATE:
        return MismatchError("another rank sent more bytes than the receiving tensor holds")
    return RuntimeError(f"MPI reported: {load().Get_error_string(error_class)}")


def _memory(buffer: Buffer, dtype: DType | None = None) -> list[Any]:
    mpi = load()
    kind = mpi.BYTE if dtype is None else mpi.Datatype.fromcode(dtype.numpy.char)
    return [mpi.buffer.fromaddress(buffer.address, buffer.nbytes), kind]


def _pieces(buffer: Buffer, dtype: DType | None = None) -> Iterator[list[Any]]:
    for start in range(0, max(buffer.nbytes, 1), PIECE_BYTES):
        yield _memory(part(buffer, start, min(PIECE_BYTES, buffer.nbytes - start)), dtype)


class Mpi(Communicator):
    name = "MPI"

    def __init__(self, handle: Any) -> None:
        super().__init__(handle.rank, handle.size)
        self._handle = handle
        handle.Set_errhandler(load().ERRORS_RETURN)

    def among(self, ranks: Sequence[int]) -> "Mpi":
        """Only those ranks call it."""
        with calls:
            return Mpi(self._handle.Create_group(self._handle.group.Incl(ranks)))

    def working_dtype(self, dtype: DType) -> DType:
        return dtype.working

    def _reductions(self, source: Buffer, result: Buffer, dtype: DType, reduction: str, root: int | None) -> list[Any]:
        op = getattr(load(), _REDUCTIONS[reduction])
        if root not in (None, self.rank):
            return [self._handle.Ireduce(piece, None, op, root) for piece in _pieces(source, dtype)]
        pairs = zip(_pieces(source, dtype), _pieces(result, dtype))
        if root is None:
            return [self._handle.Iallreduce(*pair, op) for pair in pairs]
        return [self._handle.Ireduce(*pair, op, root) for pair in pairs]

    def reduce(self, source: Buffer, result: Buffer, dtype: DType, reduction: str, root: int | None) -> Request:
        with calls:
            return _Requests(self._reductions(source, result, dtype, reduction, root))

    def reduce_scatter(self, source: Buffer, result: Buffer, dtype: DType, reduction: str) -> Request:
        with calls:
            if source.nbytes <= PIECE_BYTES:
                op = getattr(load(), _REDUCTIONS[reduction])
                return _Requests(
                    [self._handle.Ireduce_scatter_block(_memory(source, dtype), _memory(result, dtype), op)]
                )
            shares = enumerate(part(source, rank * result.nbytes, result.nbytes) for rank in range(self.size))
            return _Requests(
                [r for rank, share in shares for r in self._reductions(share, result, dtype, reduction, rank)]
            )

    def broadcast(self, buffer: Buffer, root: int) -> Request:
        with calls:
            return _Requests([self._handle.Ibcast(piece, root) for piece in _pieces(buffer)])

    def all_gather(self, source: Buffer, result: Buffer) -> Request:
        if result.nbytes > PIECE_BYTES:
            peers, nbytes = range(self.size), source.nbytes
            receives = [Message(peer, part(result, peer * nbytes, nbytes)) for peer in peers]
            return self.exchange([Message(peer, source) for peer in peers], receives)
        with calls:
            return _Requests([self._handle.Iallgather(_memory(source), _memory(result))])

    def exchange(self, sends: Sequence[Message], receives: Sequence[Message]) -> Request:
        with calls:
            incoming = [[_Receive(self._handle, each, piece) for piece in _pieces(each.buffer)] for each in receives]
            outgoing = [
                self._handle.Isend(piece, peer, tag + 1) for peer, buffer, tag in sends for piece in _pieces(buffer)
            ]
        return _Requests([*outgoing, *chain(*incoming)], incoming)

    def on_terms(self, terms: str, ranks: Sequence[int], issue: Callable[[], Request]) -> Request:
        """The terms travel beside the data, so they add no round trip. `ranks` are the members' names in an error."""
        with calls:
            comparison = _Comparison(self._handle, terms, ranks)
        request = issue()
        if not isinstance(request, _Requests):  # An empty tensor has no data.
            return _Requests([comparison])
        request.requests.append(comparison)
        return request

    def next_sender(self, tag: int) -> int | None:
        """The rank of a message that has arrived."""
        mpi = load()
        with calls:
            status = mpi.Status()
            return status.source if self._handle.Iprobe(mpi.ANY_SOURCE, tag + 1, status) else None

    def close(self, is_orderly: bool) -> None:
        with calls:
            if is_orderly and not load().Is_finalized():
                self._handle.Free()
