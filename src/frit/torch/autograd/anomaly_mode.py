"""Finds the first step of a backward pass that gives a NaN. Each step then waits for its results."""

import warnings
from typing import Any

from frit._graph.exchange import peek
from frit._graph.value import Value
from frit._ops.autograd.passes import Pass
from frit._ops.autograd.regions import Piece
from frit._ops.autograd.tape import Origin
from frit._ops.operand import operand
from frit.torch._backward import passes
from frit.torch._nodes import node_of

__all__ = ["detect_anomaly", "set_detect_anomaly"]


class _Unchecked(Pass):
    """Anomaly mode without its check for NaN."""


class _Checked(Pass):
    current: Origin | None = None

    def pass_on(self, origin: Origin, gradient: Any, needed: list[bool]) -> None:
        self.current = origin
        super().pass_on(origin, gradient, needed)

    def add(self, origin: Origin, gradient: Value | Piece) -> None:
        found = operand(gradient.gradient if isinstance(gradient, Piece) else gradient)
        if self.current is not None and peek(found.call("isnan").sum(range(len(found.shape)))):
            name, place = type(node_of(self.current)).__name__, list(self.current.inputs).index(origin)
            raise RuntimeError(f"Function {name!r} returned nan values in its {place}th output.")
        super().add(origin, gradient)


def is_anomaly_enabled() -> bool:
    return passes.kind is not Pass


def is_anomaly_check_nan_enabled() -> bool:
    return passes.kind is not _Unchecked


class set_detect_anomaly:
    """Takes effect when it is made, so it also works as a plain call."""

    def __init__(self, mode: bool, check_nan: bool = True) -> None:
        self._before = passes.kind
        passes.kind = Pass if not mode else _Checked if check_nan else _Unchecked

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        passes.kind = self._before


class detect_anomaly:
    def __init__(self, check_nan: bool = True) -> None:
        self.check_nan = check_nan
        warnings.warn("Anomaly Detection has been enabled. It is slow, and meant for debugging.", stacklevel=2)

    def __enter__(self) -> None:
        self._scope = set_detect_anomaly(True, self.check_nan)

    def __exit__(self, *error: object) -> None:
        self._scope.__exit__()
