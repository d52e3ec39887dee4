"""Checks that indices are within bounds, and that conditions hold, without waiting for them."""

from functools import cache
from typing import Any

from frit._graph.exchange import peek
from frit._graph.faults import Complaint
from frit._graph.value import V, Value
from frit._ops.access import positions
from frit._ops.elements import at_hand


def index_error(index: int, greatest: int, axis: int) -> Exception:
    return IndexError(f"index {index} is out of bounds for dimension {axis} with size {greatest + 1}")


def runtime_error(index: int, greatest: int, axis: int) -> Exception:
    return RuntimeError(*index_error(index, greatest, axis).args)


@cache
def _complaint(message: str, kind: Any) -> Complaint:
    return lambda *details: kind(message)


def require_true(holds: Value, message: str, kind: Any = RuntimeError) -> None:
    """If it does not hold everywhere, the error comes by the next synchronisation."""
    positions.checked(holds, 1, 1, _complaint(message, kind))


def in_bounds(index: V, extent: int, axis: int, complaint: Complaint, wraps: bool = False) -> V:
    """Indices that are safe to use. A bad one raises now if it is at hand, and else by the next synchronisation."""
    if not index._form.size:
        return index
    least, integers = -extent if wraps else 0, at_hand(index)
    if integers is None and extent:
        return positions.checked(index, least, extent - 1, complaint, axis)
    for extreme in (peek(index).flat[0],) if integers is None else (integers.min(), integers.max()):
        if not least <= int(extreme) < extent:
            raise complaint(int(extreme), extent - 1, axis)
    return index
