"""Replaces a value by a fused formula of itself, off the tape. An optimizer does little else, so this is a hot path."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import repeat
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple
from weakref import ref

from frit._graph.pending import recorded
from frit._graph.value import Value, fresh
from frit._memo import Memo
from frit._ops.fused import fused, trace
from frit._ops.operand import Operand
from frit._ops.training.optimizers import narrowed
from frit._ops.training.sweeps import plain_nodes
from frit._ops.update import overwrite
from frit._primitives.form import Form
from frit._primitives.node import Node, Operation, pending
from frit._runtime.device import lock

Formula = Callable[..., Any]
Columns = Sequence[Sequence[Any]]  # for each of a formula's first arguments, its value in every call


class _Shortcut(NamedTuple):
    op: Operation
    pick: Callable[[Sequence[Any]], tuple[Any, ...]]  # gives its inputs, from the arguments
    form: Form


class _Condition(threading.local):
    skip: Any = None


condition = _Condition()
_shortcuts: Memo[tuple[Any, ...], _Shortcut | None] = Memo(2048)
_shortcut_lists: Memo[tuple[Any, ...], list[Any]] = Memo(256)
_form_of = attrgetter("_form")


@contextmanager
def skipping(skip: Value | None) -> Iterator[None]:
    """Inside, a rewrite leaves its target as it was if the 0-d `skip` is true, which only the device finds out.

    What depends on a count of steps is then on the device too, so a 0-d float64 may take the place of any float.
    """
    before, condition.skip = condition.skip, skip
    try:
        yield
    finally:
        condition.skip = before


@lru_cache(256)
def _skippable(formula: Formula) -> Formula:
    @fused
    def unless(target: Operand, *rest: Any) -> Operand:
        updated = formula(target, *[narrowed(each, target) for each in rest[:-1]])
        return rest[-1].where(target, updated).to(target.dtype)

    return unless


def _find_shortcut(formula: Any, arguments: Sequence[Any]) -> _Shortcut | None:
    target = arguments[0]._form
    for form in (each._form for each in arguments if isinstance(each, Value)):
        if form.device is not target.device or (target.shape and form.shape not in (target.shape, ())):
            raise RuntimeError(f"cannot update a {target} on {target.device} from a {form} on {form.device}")
    op, result, used = trace(formula.__wrapped__, arguments)
    if op is None or result is None:
        return None
    return _Shortcut(op, itemgetter(*used) if len(used) > 1 else lambda row: (row[used[0]],), result)


def rewrite(formula: Formula, values: Sequence[Any], *floats: Any) -> None:
    """`values[0][...] = formula(*values, *floats)`. The caller has turned the tape off.

    It does not ask the budget, whose cut would fall at another parameter in each step: the caller evaluates soon.
    """
    if condition.skip is not None:
        formula, values, floats = _skippable(formula), (*values, *floats, condition.skip), ()
    target, inputs, plain = values[0], [], True
    key: list[Any] = [formula]
    with lock:
        for value in values:
            if type(value) is float:
                key.append(float)
                inputs.append(value)
                continue
            source = value._node
            if source is None:
                storage = value._storage
                source = storage.node
                if value._offset or storage.loans:
                    plain = False
            key.append(value._form)
            inputs.append(source)
        try:
            shortcut = _shortcuts[tuple(key)]
        except KeyError:
            shortcut = _shortcuts.keep(tuple(key), _find_shortcut(formula, (*values, *floats)))
        own, form = target._storage if target._node is None else None, target._form
        if shortcut and shortcut[2] is form and plain and (not own or (own.nbytes == form.nbytes and target._writable)):
            node = pending(shortcut[0], shortcut[1]([*inputs, *floats]))
            recorded.append(ref(node))
            if own is None:
                target._node = node
            else:
                own.node = node
        else:
            del inputs, source  # They would make the old contents look held.
            overwrite(target, formula(*values, *floats))
        if own is not None:
            own.version += 1


def _nodes_of(formula: Formula, columns: Columns, shared: Sequence[Any]) -> tuple[list[Node], list[_Shortcut]] | None:
    """Records all the calls at once, unless one of them needs more than a bare node. The caller holds the lock."""
    sources = list(map(plain_nodes, columns))
    common = [plain_nodes([each])[0] if isinstance(each, Value) else each for each in shared]
    if not all(map(all, sources)) or None in common:
        return None
    kinds = [each._form if isinstance(each, Value) else float if type(each) is float else each for each in shared]
    key = (formula, *kinds, *[tuple(map(_form_of, column)) for column in columns])
    shortcuts = _shortcut_lists.get(key)
    if shortcuts is None:
        rows = dict(zip(forms := list(zip(*key[-len(columns) :])), zip(*columns)))
        found = {each: _find_shortcut(formula, (*row, *shared)) for each, row in rows.items()}
        shortcuts = _shortcut_lists.keep(key, [found[each] for each in forms] if all(found.values()) else [])
    if not shortcuts:
        return None
    nodes = [pending(op, pick(row)) for (op, pick, _), row in zip(shortcuts, zip(*sources, *map(repeat, common)))]
    recorded.extend(map(ref, nodes))
    return nodes, shortcuts


def apply_each(formula: Formula, columns: Columns, *shared: Any) -> list[Any]:
    """`formula(*row, *shared)` for each row, at less cost than a loop. As for `rewrite`, the tape is off."""
    with lock:
        made = _nodes_of(formula, columns, shared)
    if made is None:
        return [formula(*row, *shared) for row in zip(*columns)]
    cls = columns[0][0]._cls
    return [fresh(cls, shortcut[2], node) for node, shortcut in zip(*made)]


def rewrite_at_once(formula: Formula, columns: Columns, shared: Sequence[Any], skip: Value | None) -> bool:
    """False, with nothing changed, if some row needs more than a bare node, or two targets share their memory."""
    targets = columns[0]
    with lock:
        owners = {
            each if each._node else each._storage
            for each in targets
            if each._node or (each._writable and each._storage.nbytes == each._form.nbytes)
        }
        call: Any = (formula, columns, shared) if skip is None else (_skippable(formula), columns, (*shared, skip))
        made = _nodes_of(*call) if len(owners) == len(targets) else None
        if made is not None and [shortcut[2] for shortcut in made[1]] == list(map(_form_of, targets)):
            for target, node in zip(targets, made[0]):
                if target._node is None:
                    storage = target._storage
                    storage.node = node
                    storage.version += 1
                else:
                    target._node = node
            return True
    return False


def rewrite_each(formula: Formula, columns: Columns, *shared: Any) -> None:
    """`rewrite` for each row, at less cost than a loop. The first column has the targets."""
    if not rewrite_at_once(formula, columns, shared, condition.skip):
        for row in zip(*columns):
            rewrite(formula, (*row, *shared))
