"""A recurrent layer's sweep over all time steps, and the sweep back for its gradient, each as one library call."""

from functools import lru_cache
from typing import Any

import numpy

from frit._kernels.cells import Functions
from frit._kernels.recurrence_problem import Places, Sweep
from frit._primitives.calls.hosted import Hosted
from frit._primitives.form import Form
from frit._primitives.node import Array, Operation, view_of_bytes
from frit._runtime.device import Device, Routine

_NUMPY = Functions(lambda x: 1 / (1 + numpy.exp(-x)), numpy.tanh, numpy.where)


def _where_active(at: Places, time: int, new: Any, old: Any) -> Any:
    if at.lengths is None:
        return new
    return [numpy.where(time < at.lengths[:, None], *pair) for pair in zip(new, old)]


def _forward(sweep: Sweep, at: Places) -> None:
    state, split = [at.first_hidden, at.first_cell][: sweep.cell.states], (sweep.batch, -1, sweep.width)
    for time in sweep.times:
        hidden = (at.weight @ state[0].T).T  # The BLAS is quicker with the large factor on the left.
        hidden = numpy.add(hidden, 0 if at.bias is None else at.bias, order="C")
        shares = (each.reshape(split).swapaxes(0, 1) for each in (at.inputs[time], hidden))
        new, kept = sweep.cell.step(_NUMPY, next(shares), next(shares), state)
        if at.kept is not None:
            at.previous[time], at.kept[time] = state[0], kept
        state = _where_active(at, time, new, state)
        at.out[time] = state[0]
    at.out[sweep.steps :] = state


def _backward(sweep: Sweep, at: Places) -> None:
    d_state, zeros = list(at.d_out[sweep.steps :]), [0] * sweep.cell.gates
    d_hidden = at.d_inputs if at.d_hidden is None else at.d_hidden
    for time in sweep.times:
        d_state[0] = d_state[0] + at.d_out[time]
        *d_shares, direct = sweep.cell.gradient(_NUMPY, at.kept[time], d_state)
        for target, shares in zip((at.d_inputs, at.d_hidden), d_shares):
            if target is not None:
                numpy.concatenate(_where_active(at, time, shares, zeros), 1, out=target[time])
        d_state = list(_where_active(at, time, direct, d_state))
        d_state[0] = d_state[0] + d_hidden[time] @ at.weight
    at.d_first[:] = d_state


@lru_cache(256)
def _routine(device: Device, sweep: Sweep) -> Routine:
    from frit._kernels.recurrence import sweep_routine  # The tile language is slow to import.

    return sweep_routine(device, sweep)


class Recur(Hosted):
    """The parameter is a `Sweep`. On the CPU the time goes to the BLAS, so NumPy does the gates too."""

    def __init__(self, name: str) -> None:
        self.name = name

    def library_routine(self, op: Operation) -> Routine | None:
        return None if op.result.device.is_host else _routine(op.result.device, op.parameter)

    def work(self, op: Operation) -> int:
        sweep = op.parameter
        return 2 * sweep.steps * sweep.batch * sweep.places.weight.form.size

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        def array(form: Form, position: int, shift: int) -> Array:
            given = [*operands, out][position]
            return view_of_bytes(given[shift:], form, 0) if given.dtype == numpy.uint8 else given

        arrays = Places(*(place and array(*place) for place in op.parameter.places))
        (_backward if op.parameter.is_backward else _forward)(op.parameter, arrays)


RECURRENCE, RECURRENCE_GRADIENT = Recur("recurrence"), Recur("recurrence_gradient")
