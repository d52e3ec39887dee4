"""Attention and its gradients as library calls: by frit's own kernels, or by cuDNN once that is worth its planning."""

from functools import lru_cache
from typing import Any

from frit._config import settings
from frit._primitives.calls.attention_numpy import evaluate_backward, evaluate_forward
from frit._primitives.library import Opaque
from frit._primitives.node import Array, Operation
from frit._runtime.attention import Attention
from frit._runtime.device import Device, Routine

# cuDNN can take seconds to load, and tenths of one to plan each shape. So it gets only large problems that keep
# recurring. Calls are counted, not timed: a program switches at the same point in every run. A resumed run would
# not, and cuDNN's gradient adds atomically, so under FRIT_JIT=always it gets none.
VENDOR_WORK = 10**10
VENDOR_AFTER_CALLS = 32


def _own_routine(device: Device, problem: Attention) -> Routine:
    from frit._kernels.attention import attention_routine  # The tile language is slow to import.

    return attention_routine(device, problem)


def _vendor_routine(device: Device, problem: Attention, own: Routine) -> Routine:
    """cuDNN's, if it is installed and takes the problem; else `own`."""
    from frit._runtime.cuda import dnn_attention

    dnn = dnn_attention.is_suited(problem) and getattr(device, "dnn", None)
    return dnn_attention.attention_routine(dnn, problem, lambda: own) if dnn else own


def _may_be_faster_by_vendor(device: Device, problem: Attention) -> bool:
    capability, size = device.target.capability, problem.places.query.shape[3]
    if capability == 90 and size <= 64:  # Measured on an H100: as fast forward, and slower backward.
        return False
    return device.name.startswith("cuda") and capability >= 80 and problem.work >= VENDOR_WORK


@lru_cache(1024)
def _routine(device: Device, problem: Attention) -> Routine:
    chosen = _own_routine(device, problem)
    if settings.jit == "always" or not (problem.may_use_vendor and _may_be_faster_by_vendor(device, problem)):
        return chosen
    calls = 0

    def issue(*given: Any) -> None:
        nonlocal calls, chosen
        calls += 1
        if calls == VENDOR_AFTER_CALLS:
            chosen = _vendor_routine(device, problem, chosen)
        chosen(*given)

    return issue


class Attend(Opaque):
    """The parameter is an `Attention`, which says where in the operands and in the result's block everything lies."""

    def __init__(self, name: str) -> None:
        self.name = name

    def routine(self, op: Operation) -> Routine:
        return _routine(op.result.device, op.parameter)

    def work(self, op: Operation) -> int:
        return op.parameter.work

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        (evaluate_backward if op.parameter.is_backward else evaluate_forward)(op.parameter, [*operands, out])


ATTENTION, ATTENTION_GRADIENT = Attend("attention"), Attend("attention_gradient")
