"""Under `frit.grad`, an array that depends on what is differentiated must stay on the tape.

So the door's shortcuts through the host are closed to it. Each either takes the recorded route instead, or refuses.
"""

from typing import Any, TypeVar
from weakref import WeakValueDictionary

from frit._graph.value import Value
from frit._ops.autograd.tape import is_tracked, tape

T = TypeVar("T", bound=Value)
_scalars: WeakValueDictionary[int, Value] = WeakValueDictionary()  # by id


def as_scalar(value: T) -> T:
    """Notes that a tracked array with no axes is given where NumPy would give a scalar."""
    _scalars[id(value)] = value
    return value


def stands_for_scalar(value: Value) -> bool:
    """NumPy's scalars never change: `s += 1` makes another, and leaves other names for the old one as they were."""
    return id(value) in _scalars


def off_tape(value: T, action: str = "handing the elements to other code") -> T:
    """The value, for a use that no gradient can follow."""
    if is_tracked(value):
        raise TypeError(
            f"under frit.grad, {action} would lose the gradient of this array. Use frit's own functions on it, "
            "or return it as auxiliary data, with has_aux=True"
        )
    return value


def holds_tracked(data: Any) -> bool:
    """Whether it is a tracked array, or has one within its lists and tuples."""
    if isinstance(data, Value):
        return is_tracked(data)
    if not (tape.in_use and type(data) in (list, tuple)):
        return False
    may_hold = any(issubclass(kind, Value | list | tuple) for kind in set(map(type, data)))
    return may_hold and any(map(holds_tracked, data))
