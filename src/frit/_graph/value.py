"""Values: what the front doors' arrays are.

Nodes never change. A value is a view of a storage, and a storage is a name for the node that holds its contents now.
A write gives the storage another node, or reuses the buffer when nothing else can see the old one. Whatever was
recorded earlier keeps the node that it read, so laziness cannot be observed.
"""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from frit._primitives.form import Form
from frit._primitives.node import Node
from frit._runtime.device import lock


class Storage:
    """`loans` has a test for each foreign view of the buffer, which says whether that view may still be alive.

    `version` counts the changes that make a value saved for a gradient stale, and `history` the writes on the tape.
    Once it `is_edited` by a change that is meant to go uncounted, gradients use whatever it holds by then.
    """

    __slots__ = ("history", "is_edited", "loans", "nbytes", "node", "version")

    def __init__(self, node: Node, nbytes: int) -> None:
        self.node, self.nbytes = node, nbytes
        self.version = self.history = 0
        self.is_edited = False
        self.loans: list[Callable[[], object]] = []

    def is_lent(self) -> bool:
        if self.loans:
            with lock:
                self.loans = [alive for alive in self.loans if alive()]
        return bool(self.loans)


class Value:
    """A fresh result is just `_form` and `_node`. Most never need more, and recording them is the hot path.

    The first view, write or exchange moves the node into a storage: `_node` becomes None and the other slots are set.
    So does joining the autograd tape, which the hot path can therefore ignore.
    """

    __slots__ = ("__weakref__", "_base", "_form", "_history", "_node", "_offset", "_origin", "_storage", "_writable")

    _cls: ClassVar[Any]  # the class of what is computed from one
    _form: Form
    _node: Node | None
    _storage: Storage
    _offset: int  # in elements of the form's dtype
    _base: Any  # the value that this one is a view of
    _writable: bool
    _origin: Any  # its place on the autograd tape, or None
    _history: int  # of a view: its storage's, when `_origin` was last right

    def __init_subclass__(cls) -> None:
        cls._cls = cls


Value._cls = Value
V = TypeVar("V", bound=Value)


def fresh(cls: type[V], form: Form, node: Node) -> V:
    """A value of all of `node`; `form` is the node's own, or a permutation of it."""
    value = object.__new__(cls)
    value._form, value._node = form, node
    return value


def stored(cls: type[V], form: Form, storage: Storage, offset: int, base: Any, writable: bool) -> V:
    value = object.__new__(cls)
    value._form, value._node, value._storage = form, None, storage
    value._offset, value._base, value._writable = offset, base, writable
    value._origin, value._history = None, storage.history
    return value


def give_storage(value: Value) -> None:
    """The caller holds the lock, or no other thread can have seen the value."""
    if value._node is not None:
        value._storage = Storage(value._node, value._form.nbytes)
        value._offset = value._history = 0
        value._base = value._origin = None
        value._writable = True
        value._node = None


def storage_of(value: Value) -> Storage:
    if value._node is not None:
        with lock:
            give_storage(value)
    return value._storage


def locate(value: Value) -> tuple[Node, int]:
    """The node that holds the value now, and its offset there."""
    node = value._node
    return (value._storage.node, value._offset) if node is None else (node, 0)


def is_lent(value: Value) -> bool:
    return value._node is None and value._storage.is_lent()


def whole_node(value: Value, form: Form) -> Node | None:
    """The value's node, if reading it through `form` gives all of it in order and nothing foreign can change it."""
    node, offset = locate(value)
    return node if form.contiguous and not offset and node.nbytes == form.nbytes and not is_lent(value) else None


def covers_storage(value: Value) -> bool:
    """Whether it is as large as its storage, which foreign code cannot see."""
    return value._node is not None or (value._storage.nbytes == value._form.nbytes and not value._storage.is_lent())


def rename(value: Value, node: Node) -> None:
    """Makes `node` the contents of the value's whole storage. The caller holds the lock."""
    if value._node is None:
        value._storage.node = node
    else:
        value._node = node


def is_writable(value: Value) -> bool:
    return value._node is not None or value._writable


def view(value: V, form: Form, shift: int = 0, writable: bool = True) -> V:
    """Another view of the same storage, `shift` elements further on. The caller keeps it inside the storage.

    When the form's dtype differs, `shift` counts its elements, and the value must start on a boundary of them.
    """
    storage = storage_of(value)
    offset = value._offset
    if form.dtype is not value._form.dtype:
        offset, rest = divmod(offset * value._form.dtype.itemsize, form.dtype.itemsize)
        if rest:
            raise NotImplementedError(f"frit cannot view memory as {form.dtype} from an address that is not aligned")
    base = value if value._base is None else value._base
    result = stored(value._cls, form, storage, offset + shift if form.size else 0, base, writable and value._writable)
    if base is not value:
        result._history = value._history
    if value._origin is not None:
        result._origin = value._origin.viewed(value._form, form, shift)
    return result


def alias(cls: type[V], value: Value) -> V:
    """The same memory, as a value that is no view of any other, and is not on the tape."""
    return stored(cls, value._form, storage_of(value), value._offset, None, value._writable)
