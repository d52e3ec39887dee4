"""How parameters are dealt out to the ranks, and how each rank's updates reach the others."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from frit import torch
from frit._graph.evaluate import evaluate
from frit._ops.access.slicing import along
from frit._ops.elementwise import copy
from frit._ops.exchange.flattening import end_to_end, flat, taken_out
from frit.torch import distributed
from frit.torch._inplace import put
from frit.torch._tensor import Tensor
from frit.torch.nn.parallel._buckets import ALIGNED, Bucket, broadcast_all, buckets_of, capped

State = dict[str, Any]
MASTER = "param"  # the name in a saved state of a parameter's copy in another dtype


class Piece(NamedTuple):
    """Some elements of a parameter. `tensor` stands for them in this rank's optimizer."""

    parameter: Tensor
    span: slice
    tensor: Tensor

    def of(self, whole: Tensor) -> Tensor:
        """The same elements of a tensor of the parameter's shape."""
        return along(flat(whole, self.parameter._form), 0, self.span)


class WholeShares:
    """Each parameter goes to one rank, the largest first and to the rank that has least."""

    def __init__(self, parameters: list[Tensor], group: Any) -> None:
        self.group, self.rank, self.ranks = group, distributed.get_rank(group), distributed.get_world_size(group)
        self.pieces: dict[int, Piece] = {}  # this rank's, by the parameter's id
        self._deal(parameters)

    def _deal(self, parameters: list[Tensor]) -> None:
        self._hands: list[list[Tensor]] = [[] for _ in range(self.ranks)]
        loads = [0] * self.ranks
        for parameter in sorted(parameters, key=lambda each: -each._form.size):
            rank = loads.index(min(loads))
            self._hands[rank].append(parameter)
            loads[rank] += parameter._form.size
        self.pieces = {id(each): Piece(each, slice(None), each) for each in self._hands[self.rank]}

    def rounds(self) -> list[list[Tensor]]:
        """All the parameters, in lots whose state is small enough to send at once."""
        return [bucket.members for hand in self._hands for bucket in buckets_of(hand, capped(1 << 26))]

    def fetch(self) -> None:
        """Before a step, makes the pieces and their gradients those of the parameters."""

    def publish(self) -> None:
        """After a step, makes all ranks' parameters those of the pieces."""
        for rank, hand in enumerate(self._hands):
            broadcast_all(hand, self.group, rank)

    def exported(self, piece: Piece, state: State) -> State:
        return state

    def joined(self, parameter: Tensor, states: list[State]) -> State:
        """From what was exported for each of its pieces, in the order of their ranks."""
        return states[0]

    def check(self, parameter: Tensor, state: State) -> None:
        """Raises if that saved state cannot be the parameter's."""

    def imported(self, piece: Piece, state: State) -> State:
        return state


def _is_per_element(name: str, value: Any, shape: Any) -> bool:
    return isinstance(value, Tensor) and value.shape == shape and name != "step"


class EvenShares(WholeShares):
    """Each bucket of parameters is cut into equal runs of elements, wherever the cuts may fall.

    Between steps a piece is a view of its parameter, unless it is a master: a lasting copy in the dtype `working`.
    """

    def __init__(
        self,
        parameters: list[Tensor],
        group: Any,
        bucket_bytes: float = 1 << 26,
        working: Any = None,
        keeps_masters: bool = False,
        sent: Any = None,
    ) -> None:
        self._bucket_bytes, self._working, self._keeps_masters, self._sent = bucket_bytes, working, keeps_masters, sent
        self._masters: set[int] = set()
        super().__init__(parameters, group)

    def _run_length(self, bucket: Bucket) -> int:
        return -(-bucket.size // (self.ranks * ALIGNED)) * ALIGNED

    def _deal(self, parameters: list[Tensor]) -> None:
        self._buckets = buckets_of([each for each in parameters if each._form.size], capped(self._bucket_bytes))
        for bucket in self._buckets:
            length = self._run_length(bucket)
            for member, start in zip(bucket.members, bucket.starts):
                first = self.rank * length - start
                span = slice(max(first, 0), min(first + length, member._form.size))
                if span.start < span.stop:
                    piece = self.pieces[id(member)] = Piece(member, span, member.new_empty(0))
                    self._rest(piece)

    def _rest(self, piece: Piece) -> None:
        piece.tensor.grad = None
        if id(piece.parameter) not in self._masters:
            piece.tensor.data = piece.of(piece.parameter.detach())

    def _load(self, piece: Piece, whole: Tensor) -> None:
        piece.tensor.data = piece.of(whole.detach()).to(piece.parameter.device, self._working, copy=True)
        if self._keeps_masters and piece.tensor.dtype is not piece.parameter.dtype:
            self._masters.add(id(piece.parameter))

    def rounds(self) -> list[list[Tensor]]:
        return [bucket.members for bucket in self._buckets]

    def fetch(self) -> None:
        for key, piece in self.pieces.items():
            if key not in self._masters:
                self._load(piece, piece.parameter)
            if (gradient := piece.parameter.grad) is not None:
                piece.tensor.grad = copy(piece.of(gradient), piece.tensor._form.dtype)

    def _start_gathering(self, bucket: Bucket) -> tuple[Bucket, Tensor, Any]:
        first, length = bucket.members[0], self._run_length(bucket)
        dtype = first.dtype if self._sent is None or self._sent.itemsize > first.dtype.itemsize else self._sent
        own = [self.pieces[id(member)].tensor.to(dtype) for member in bucket.members if id(member) in self.pieces]
        padding = torch.zeros(length - sum(map(len, own)), dtype=dtype, device=first.device)
        vector = torch.empty(self.ranks * length, dtype=dtype, device=first.device)
        work = distributed.all_gather_into_tensor(vector, end_to_end([*own, padding]), self.group, async_op=True)
        return bucket, vector, work

    def _gathered(self) -> Iterator[tuple[Bucket, Tensor, Any]]:
        """One bucket travels while the one before it is unpacked."""
        travelling: deque[tuple[Bucket, Tensor, Any]] = deque()
        for bucket in self._buckets:
            travelling.append(self._start_gathering(bucket))
            if len(travelling) > 1:
                yield travelling.popleft()
        yield from travelling

    def publish(self) -> None:
        for bucket, vector, work in self._gathered():
            work.wait()
            for member, updated in zip(bucket.members, bucket.unpacked(vector)):
                put(member, updated)
            del updated
            evaluate(bucket.members)
        for piece in self.pieces.values():
            self._rest(piece)

    def exported(self, piece: Piece, state: State) -> State:
        return state | {MASTER: piece.tensor} if id(piece.parameter) in self._masters else state

    def joined(self, parameter: Tensor, states: list[State]) -> State:
        whole = dict(states[0])
        for name, value in states[0].items():
            if isinstance(value, Tensor) and value.ndim:
                vector = torch.cat([state[name] for state in states])
                like = vector._form.viewed(parameter._form.shape, parameter._form.strides)
                whole[name] = taken_out(vector, 0, like)
        return whole

    def check(self, parameter: Tensor, state: State) -> None:
        shape = parameter.shape
        for name, value in state.items():
            if isinstance(value, Tensor) and value.ndim and value.shape != shape:
                raise ValueError(f"load_state_dict: expected {name} of shape {list(shape)}, got {list(value.shape)}")

    def imported(self, piece: Piece, state: State) -> State:
        shape = piece.parameter.shape
        self._load(piece, state.get(MASTER, piece.parameter))
        if MASTER not in state:  # The program may load the parameters themselves only later.
            self._masters.discard(id(piece.parameter))
        own = {name: value for name, value in state.items() if name != MASTER}
        return own | {name: piece.of(each).clone() for name, each in own.items() if _is_per_element(name, each, shape)}
