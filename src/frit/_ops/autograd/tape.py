"""The tape: where each tracked value came from.

A value refers to its origin, and an origin to those of its inputs and to the nodes that its gradient needs. Nothing
refers back to a value, so the tape has no cycles, and is freed with the last value that uses it.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any
from weakref import ref

from frit._graph.value import Storage, V, Value, alias, give_storage, is_lent, locate, storage_of, stored
from frit._primitives.form import Form

_numbers = count()


class _Tape:
    in_use = False  # Until a program makes its first leaf, operations look no further than this.
    watched = 0  # how many threads have a `mode.joined`


class _Mode(threading.local):
    enabled = True
    # If set, it is given each Saved and returns what is kept instead: anything with the same `restored`.
    saver: "Callable[[Saved], Any] | None" = None
    joined: "list[ref[Value]] | None" = None  # If set, it collects the values that get an origin, other than views.


tape, mode = _Tape(), _Mode()


def taping() -> bool:
    """Whether operations on tracked values go on the tape. In a gradient rule: whether it will be differentiated."""
    return mode.enabled


@contextmanager
def switched(enabled: bool) -> Iterator[None]:
    before, mode.enabled = mode.enabled, enabled
    try:
        yield
    finally:
        mode.enabled = before


class Origin:
    """How one value of that form was made. `inputs` has None for what needs no gradient.

    Each hook is given the value's gradient, and returns another or None.
    """

    __slots__ = ("__weakref__", "form", "hooks", "inputs", "number")
    name: Any

    def __init__(self, form: Form, inputs: "Sequence[Origin | None]") -> None:
        self.form, self.inputs = form, inputs
        self.number = next(_numbers)  # greater than that of any input
        self.hooks: list[Callable[[Any], Value | None]] | None = None

    def backward(self, gradient: Any, needed: Sequence[bool]) -> Sequence[Any]:
        """For each input, its gradient or None. One may be left broadcast, and in a wider dtype."""
        raise NotImplementedError

    def release(self) -> None:
        """Lets go of what was saved."""

    def viewed(self, parent: Form, form: Form, shift: int) -> "Origin | None":
        if not mode.enabled or form.dtype.kind not in "fc":
            return None
        origin = Viewed(form, (self,))
        origin.parent, origin.shift = parent, shift
        return origin


class Viewed(Origin):
    """A view, `shift` elements on from a value of the form `parent`. The backward pass itself knows its gradient."""

    __slots__ = ("parent", "shift")
    name = "view"

    parent: Form
    shift: int


class Joint(Origin):
    """An operation with several results, each with an Output for its origin. Its gradient is a dict, by `index`."""

    __slots__ = ()


class Output(Origin):
    __slots__ = ("index",)
    name = "output"

    def __init__(self, form: Form, joint: Joint, index: int) -> None:
        super().__init__(form, (joint,))
        self.index = index


class PassedOn(Output):
    """That of a result which shares memory with an input, in a way that the tape cannot follow through a write."""

    __slots__ = ()


def shift_between(base: Value, value: Value) -> int:
    """How far on from its base a view starts, in its own elements."""
    return value._offset - base._offset * base._form.dtype.itemsize // value._form.dtype.itemsize


def origin_of(value: Value) -> Origin | None:
    if value._node is not None:
        return None
    base = value._base
    if base is not None and value._history != value._storage.history:  # Its memory has been written since.
        value._history = value._storage.history
        if base._origin is None:
            value._origin = None
        else:
            with switched(True):
                value._origin = base._origin.viewed(base._form, value._form, shift_between(base, value))
    return value._origin


def is_tracked(value: Value) -> bool:
    """Whether an operation on it would go on the tape now."""
    return tape.in_use and origin_of(value) is not None and mode.enabled


def origins_of(arguments: Iterable[Any]) -> list[Origin | None] | None:
    """None if an operation on these would not go on the tape."""
    if tape.in_use and mode.enabled:
        origins = [origin_of(each) if isinstance(each, Value) and each._node is None else None for each in arguments]
        if any(origins):
            return origins
    return None


def attach(result: Value, origin: Origin | None) -> None:
    """For a value that the program has not seen yet. If it is a view of some temporary, it ceases to be one."""
    if result._form.dtype.kind in "fc":
        give_storage(result)
        result._origin, result._base = origin, None
        if tape.watched:
            note_joined(result)


def note_joined(value: Value) -> None:
    if mode.joined is not None:
        mode.joined.append(ref(value))


def recast(cls: type[V], value: Value) -> V:
    """The same memory at the same place on the tape, as a value of another class."""
    result = alias(cls, value)
    result._origin = origin_of(value)
    return result


def snapshot(value: V) -> V:
    """The same contents at the same place on the tape, in a storage of their own, at no cost.

    It is for a value that frit's rule saves and PyTorch's does not: the program is free to change that afterwards.
    """
    if not (tape.in_use and mode.enabled) or is_lent(value):
        return value
    node, offset = locate(value)
    result = stored(value._cls, value._form, Storage(node, storage_of(value).nbytes), offset, None, True)
    result._origin = origin_of(value)
    return result


class Varying(int):
    """An argument that differs in each call, such as a seed, and that rules only pass on as an operation's scalar."""


class Saved:
    """A value as it was when an operation used it. `origin` is None for the operation's own result."""

    __slots__ = ("form", "node", "offset", "origin", "storage", "version")

    def __init__(self, value: Value, origin: Origin | None) -> None:
        self.storage = storage = value._storage if value._node is None else storage_of(value)
        self.form, self.node, self.offset = value._form, storage.node, value._offset
        self.version, self.origin = storage.version, origin

    def restored(self, cls: type[V]) -> V:
        if self.storage.version != self.version:
            raise self.stale_error()
        node = self.storage.node if self.storage.is_edited else self.node
        storage = Storage(node, self.storage.nbytes)
        storage.loans = self.storage.loans if node is self.storage.node else []
        value = stored(cls, self.form, storage, self.offset, None, False)
        value._origin = self.origin
        return value

    def stale_error(self) -> RuntimeError:
        return RuntimeError(
            "one of the variables needed for gradient computation has been modified by an inplace operation: "
            f"{self.form} is at version {self.storage.version}; expected version {self.version} instead"
        )


def save(value: Value, origin: Origin | None) -> Any:
    saved = Saved(value, origin)
    return saved if mode.saver is None else mode.saver(saved)


def released_error() -> RuntimeError:
    return RuntimeError(
        "Trying to backward through the graph a second time: the values that it saved were freed by the first pass. "
        "Pass retain_graph=True to keep them"
    )
