"""Replaces a value by a fused formula of itself, off the tape. An optimizer does little else, so this is a hot path."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any
from weakref import ref

from frit._graph.pending import recorded
from frit._graph.value import Value
from frit._memo import Memo
from frit._ops.fused import trace
from frit._ops.update import overwrite
from frit._primitives.node import Node, Operation
from frit._runtime.device import lock

Shortcut = tuple[Operation, Callable[[list[Any]], tuple[Any, ...]]]  # with what picks its inputs from the arguments

_shortcuts: Memo[tuple[Any, ...], Shortcut | None] = Memo(2048)


def _find_shortcut(formula: Any, values: Sequence[Value], floats: Sequence[float]) -> Shortcut | None:
    target = values[0]._form
    for form in (value._form for value in values):
        if form.device is not target.device or form.shape not in (target.shape, ()):
            raise RuntimeError(f"cannot update a {target} on {target.device} from a {form} on {form.device}")
    op, result, used = trace(formula.__wrapped__, (*values, *floats))
    return (op, itemgetter(*used)) if op is not None and result is target and len(used) > 1 else None


def rewrite(formula: Callable[..., Value], values: Sequence[Value], *floats: float) -> None:
    """`values[0][...] = formula(*values, *floats)`. The caller has turned the tape off.

    It does not ask the budget, whose cut would fall at another parameter in each step: the caller evaluates soon.
    """
    target, key, inputs, plain = values[0], [formula], [], True
    with lock:
        for value in values:
            source = value._node
            if source is None:
                storage = value._storage
                source = storage.node
                if value._offset or storage.loans:
                    plain = False
            key.append(value._form)  # type: ignore[arg-type]
            inputs.append(source)
        try:
            shortcut = _shortcuts[tuple(key)]
        except KeyError:
            shortcut = _shortcuts.keep(tuple(key), _find_shortcut(formula, values, floats))
        own = target._storage if target._node is None else None
        if shortcut and plain and (own is None or (own.nbytes == target._form.nbytes and target._writable)):
            node = Node()
            node.op, node.inputs = shortcut[0], shortcut[1]([*inputs, *floats])
            node.offsets, node.buffer, node.visits = None, None, 0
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
