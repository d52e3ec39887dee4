"""The points at which pending work is done."""

from collections.abc import Iterable

from frit._fusion.execute import prepare
from frit._graph.budget import budget, compute_all
from frit._graph.faults import raise_faults, unchecked
from frit._graph.pending import alive, recorded, unconsumed
from frit._graph.value import Value, is_lent, locate
from frit._primitives.elementwise import COPY
from frit._primitives.node import Node
from frit._runtime.device import Buffer, lock
from frit._runtime.devices import opened_devices


def buffer_of(value: Value) -> tuple[Buffer, int]:
    """Starts the value's computation if need be. Its buffer and offset, good until the next write or lock release."""
    node, offset = locate(value)
    if node.buffer is None:
        with lock:
            compute_all([node])
    elif is_lent(value):
        value._form.device.follow_others()
    assert node.buffer is not None
    return node.buffer, offset


def is_computed(value: Value) -> bool:
    return locate(value)[0].buffer is not None


def evaluate(values: Iterable[Value]) -> None:
    with lock:
        compute_all([locate(value)[0] for value in values])
        budget.note_evaluation()


def _narrowest(node: Node) -> Node:
    if node.buffer is None and node.op.primitive is COPY and type(source := node.inputs[0]) is Node:
        return source if source.nbytes < node.op.result.nbytes else node
    return node


def evaluate_but_widening(values: Iterable[Value]) -> None:
    """One that is only a larger copy of another stays a recipe: whatever reads it then reads less."""
    with lock:
        compute_all([_narrowest(locate(value)[0]) for value in values])
        budget.note_evaluation()


def synchronize() -> None:
    with lock:
        if recorded:
            compute_all(unconsumed(alive()))
            compute_all(unchecked.copy())
        for device in opened_devices():
            device.synchronize()
            raise_faults(device)


def explain(values: Iterable[Value]) -> str:
    from frit._fusion.explain import explanation

    with lock:
        roots = list(dict.fromkeys(locate(value)[0] for value in values if not is_computed(value)))
        if not roots:
            return "Nothing to run: every array is computed.\n"
        if len({root.op.result.device for root in roots}) > 1:
            raise ValueError("explain: expected arrays on one device, got several")
        return explanation(prepare(roots)[1].plan)
