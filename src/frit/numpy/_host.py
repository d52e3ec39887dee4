"""Runs a call in NumPy itself: quietly for what is NumPy's own business, and with a warning as the fallback."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._callsite import user_frame
from frit._config import settings
from frit._graph.evaluate import evaluate
from frit._graph.exchange import peek
from frit._graph.value import Storage, Value, storage_of
from frit._ops.autograd.tape import is_tracked, tape
from frit._primitives.node import Array
from frit._records import counts
from frit._runtime.choosing import default_device
from frit._runtime.device import lock
from frit.numpy._door import NUMBERS, Door
from frit.numpy._mirror import Mirror

_DEEPEST = 64  # NumPy's own limit on nesting
_LEAVES = NUMBERS | {str, type(None), type}
_warned: set[str] = set()


def arrays_among(cls: type[Any], items: Iterable[Any]) -> list[Any]:
    """The instances of exactly that class, also within lists and tuples."""
    found, level = [], list(items)
    for _ in range(_DEEPEST):
        kinds = set(map(type, level))
        if cls in kinds:
            found += [item for item in level if type(item) is cls]
        if kinds <= _LEAVES or not any(issubclass(kind, list | tuple) for kind in kinds):
            break
        level = list(chain.from_iterable([item for item in level if isinstance(item, list | tuple)]))
    return found


def mapped(function: Callable[[Any], Any], item: Any) -> Any:
    """Applies the function within lists and tuples. One in which it changes nothing stays the same object."""
    if not isinstance(item, list | tuple):
        return function(item)
    if _LEAVES.issuperset(map(type, item)) and not (item and isinstance(item[0], numpy.generic)):
        return item
    items = [mapped(function, inner) for inner in item]
    if all(new is old for new, old in zip(items, item)):
        return item
    return item._make(items) if hasattr(item, "_make") else type(item)(items)


def _owner(array: Array) -> Array:
    while isinstance(array.base, numpy.ndarray):
        array = array.base
    return array


class _Call:
    """One call's arrays, as NumPy sees them, and the way back for its results."""

    def __init__(self, door: Door, arguments: Sequence[Any]) -> None:
        self.door, self.arguments = door, arguments
        self.mirrors: list[Mirror] = []
        self.shown: dict[int, Array] = {}  # by the id of the value
        self.values: dict[int, Value] = {}  # by the id of the array shown
        values = arrays_among(door.cls, arguments)
        if len(values) > 1:
            evaluate(values)
        by_storage: dict[Storage, list[Value]] = {}
        for value in {id(value): value for value in values}.values():
            by_storage.setdefault(storage_of(value), []).append(value)
        for sharers in by_storage.values():
            self.mirrors.append(Mirror(sharers))
            for value in sharers:
                array = self.shown[id(value)] = self.mirrors[-1].show(value)
                self.values[id(array)] = value

    def show(self, item: Any) -> Any:
        return self.shown.get(id(item), item)

    def leave(self, result: Any) -> Any:
        """A result that stays NumPy's. A write to a view of a GPU array's copy would be lost, so it is refused."""
        copies = (mirror for mirror in self.mirrors if not mirror.device.is_host)
        if isinstance(result, numpy.ndarray) and any(mirror.holds(result) for mirror in copies):
            result.flags.writeable = False
        return result

    def adopt(self, result: Any) -> Any:
        door = self.door
        if type(result) is not numpy.ndarray:
            lazy = not door.is_numpy and isinstance(result, numpy.generic) and dtypes.from_numpy(result.dtype)
            return door.convert(result) if lazy else self.leave(result)
        if id(result) in self.values:
            return self.values[id(result)]
        for mirror in self.mirrors:
            if mirror.holds(result):
                view = mirror.view_for(result)
                return self.leave(result) if view is None else view
        if dtypes.from_numpy(result.dtype) is None or (door.is_numpy and self._is_shared(result)):
            return result
        return door.adopt(result, own=False)

    def _is_shared(self, result: Array) -> bool:
        """Whether it is the memory of a host argument, or on a GPU any memory that something else may write."""
        owner = _owner(result)
        if owner.base is not None and result.flags.writeable and not default_device().is_host:
            return True
        return any(isinstance(given, numpy.ndarray) and _owner(given) is owner for given in self.arguments)


def _has_no_gradient(result: Any) -> bool:
    if isinstance(result, list | tuple):
        return all(map(_has_no_gradient, result))
    is_array = isinstance(result, numpy.ndarray | numpy.generic)
    return result.dtype.kind in "biuSU" if is_array else isinstance(result, int | str)


def _require_no_gradient(function: Callable[..., Any], result: Any) -> None:
    """For a call that was given a tracked array. One that returns nothing may have changed an array."""
    name = getattr(function, "__name__", "this function")
    if not (_has_no_gradient(result) or name.startswith(("assert_", "save"))):
        raise NotImplementedError(f"frit.grad has no derivative for this call of {name}, which runs in NumPy itself")


def on_host(
    door: Door, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any], adopt: bool = True
) -> Any:
    """Calls NumPy's function on the door's arrays. Unless told to `adopt` them, its results stay NumPy's."""
    arguments = (*args, *kwargs.values())
    if door.is_numpy and _LEAVES.issuperset(map(type, arguments)):  # Scripts make such calls in their inner loops.
        result = function(*args, **kwargs)
        return mapped(_Call(door, ()).adopt, result) if adopt and type(result) not in _LEAVES else result
    call = _Call(door, arguments)
    if call.mirrors:
        args, kwargs = mapped(call.show, args), {name: mapped(call.show, item) for name, item in kwargs.items()}
    try:
        result = function(*args, **kwargs)
    finally:
        for mirror in call.mirrors:
            mirror.write_back()
    if tape.in_use and any(map(is_tracked, call.values.values())):
        _require_no_gradient(function, result)
    if adopt:
        return mapped(call.adopt, result)
    outputs = {id(array) for array in arrays_among(numpy.ndarray, [kwargs.get("out")])} & call.values.keys()
    return mapped(lambda item: call.values[id(item)] if id(item) in outputs else call.leave(item), result)


def by_numpy(door: Door, function: Callable[..., Any], array: Value, *args: Any, **kwargs: Any) -> Any:
    """For a function that only reads one array on the CPU, and makes a new one: `on_host`, with no loan or copy."""
    with lock:
        return door.adopt(function(peek(array), *args, **kwargs))


def fall_back(
    door: Door, name: str, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    """`on_host`, for a call that frit ought to have a version of. `name` is spelled as under NumPy: "linalg.inv"."""
    if arrays_among(door.cls, (*args, *kwargs.values())):
        name = f"{door.name}.{name}"
        if settings.fallback == "error":
            raise NotImplementedError(f"frit has no version of this call of {name}, and FRIT_FALLBACK=error is set")
        counts.fallbacks[name] += 1
        if name not in _warned:
            _warned.add(name)
            frame = user_frame()
            message = f"frit has no version of this call of {name}, so it runs in NumPy on the host"
            module = frame.f_globals.get("__name__", "")
            warnings.warn_explicit(message, UserWarning, frame.f_code.co_filename, frame.f_lineno, module)
    return on_host(door, function, args, kwargs)
