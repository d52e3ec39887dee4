"""One time step of each recurrent network. It takes the projected input, the projected state and the state itself."""

from collections.abc import Callable
from typing import Any, NamedTuple

from frit.torch._tensor import Tensor

State = tuple[Tensor, ...]  # the hidden vector, and after it an LSTM's cell


class Cell(NamedTuple):
    gates: int
    step: Callable[[Any, Any, State], State]


def _lstm(inputs: Any, hidden: Any, state: State) -> State:
    admit, keep, candidate, emit = (inputs + hidden).chunk(4, -1)
    cell = keep.sigmoid() * state[1] + admit.sigmoid() * candidate.tanh()
    return emit.sigmoid() * cell.tanh(), cell


def _gru(inputs: Any, hidden: Any, state: State) -> State:
    reset, keep, new = zip(inputs.chunk(3, -1), hidden.chunk(3, -1))
    candidate = (new[0] + (reset[0] + reset[1]).sigmoid() * new[1]).tanh()
    return (candidate + (keep[0] + keep[1]).sigmoid() * (state[0] - candidate),)


CELLS = {
    "RNN_TANH": Cell(1, lambda inputs, hidden, state: ((inputs + hidden).tanh(),)),
    "RNN_RELU": Cell(1, lambda inputs, hidden, state: ((inputs + hidden).relu(),)),
    "LSTM": Cell(4, _lstm),
    "GRU": Cell(3, _gru),
}
