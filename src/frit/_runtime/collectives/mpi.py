"""Collectives between CPUs: MPI's non-blocking calls, through mpi4py."""

from collections.abc import Iterator, Sequence
from typing import Any

from frit._dtypes import DType
from frit._runtime.collectives.communicator import Communicator, Message, Request, part
from frit._runtime.collectives.mpi_world import calls, load
from frit._runtime.device import Buffer

PIECE_BYTES = 1 << 30  # Before its version 4, MPI counts in 32 bits.

_REDUCTIONS = {"add": "SUM", "multiply": "PROD", "minimum": "MIN", "maximum": "MAX"}
_REDUCTIONS |= {"bitwise_and": "BAND", "bitwise_or": "BOR", "bitwise_xor": "BXOR"}


class _Requests(Request):
    def __init__(self, requests: list[Any]) -> None:
        self._requests = requests
        self._error: str | None = None

    def is_done(self) -> bool:
        mpi = load()
        with calls:
            try:
                while self._requests and not self._error and self._requests[-1].Test():
                    self._requests.pop()
            except mpi.Exception as error:
                self._error = f"MPI reported: {mpi.Get_error_string(error.Get_error_class())}"
        if self._error:
            raise RuntimeError(f"{self._error}. Do the ranks' tensors agree in size and dtype?")
        return not self._requests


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
        requests = []
        with calls:
            for call, messages in ((self._handle.Irecv, receives), (self._handle.Isend, sends)):
                for peer, buffer, tag in messages:
                    requests += [call(piece, peer, tag + 1) for piece in _pieces(buffer)]
        return _Requests(requests)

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
