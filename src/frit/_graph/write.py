"""Writes. One that covers its storage only renames a pending node; any other is issued at the call."""

from collections.abc import Sequence
from contextlib import nullcontext
from sys import getrefcount
from typing import Any

import numpy

from frit._config import settings
from frit._dtypes import DType
from frit._fusion.execute import compute
from frit._graph.budget import budget, compute_all
from frit._graph.evaluate import buffer_of, evaluate
from frit._graph.faults import raise_faults
from frit._graph.overwrite import overwrite, root_of
from frit._graph.pending import alive
from frit._graph.record import record
from frit._graph.value import (
    Storage,
    Value,
    covers_storage,
    is_lent,
    is_writable,
    locate,
    rename,
    storage_of,
    whole_node,
)
from frit._primitives.elementwise import COPY
from frit._primitives.form import Form
from frit._primitives.movement import SCATTER, WRITE
from frit._primitives.node import Operation, computed, host_array, operation_of
from frit._runtime.device import Buffer, lock

HOST_WRITE_ELEMENTS = 1 << 15  # Below this, NumPy's own copy beats a kernel.
_ALONE = nullcontext()


_unshared = Storage(computed(Buffer(0, 0)), 0)
ONLY_THE_STORAGE = getrefcount(_unshared.node)  # what `getrefcount(storage.node)` gives if nothing else refers to it


def require_writable(target: Value) -> None:
    if not is_writable(target):
        raise ValueError("assignment destination is read-only")


def own_buffer(target: Value) -> Buffer:
    """The target's buffer, after making sure that nothing but its storage can see it. The caller holds the lock."""
    storage = storage_of(target)
    buffer = buffer_of(target)[0]
    if getrefcount(storage.node) > ONLY_THE_STORAGE and not storage.is_lent():
        readers = [node for node in alive() if any(source is storage.node for source in node.inputs)]
        if sum(reader.op.result.nbytes for reader in readers) <= buffer.nbytes:
            compute_all(readers)
        del readers
        if getrefcount(storage.node) > ONLY_THE_STORAGE:
            original, buffer = buffer, target._form.device.allocate(buffer.nbytes)
            target._form.device.copy(buffer, original)
            storage.node = computed(buffer)
            budget.note_filled(buffer.nbytes)
    return buffer


def _copy(value: Any, operand: Form | DType, result: Form) -> Value:
    return record(Value, operation_of(COPY, (operand,), result, (result.dtype,)), (value,))


def _replace(target: Value, value: Any, operand: Form | DType) -> bool:
    """Gives the target's storage a new node, if the target is all of it."""
    form = target._form
    if not covers_storage(target):
        return False
    axes = form.memory_order()
    if not form.permuted(axes).contiguous:
        return False
    node = None
    if isinstance(operand, Form):
        operand = operand.permuted(axes)
        node = whole_node(value, operand) if operand.dtype is form.dtype else None
    rename(target, node or locate(_copy(value, operand, form.viewed(form.permuted(axes).shape)))[0])
    return True


def _write_on_host(target: Value, op: Operation, operands: Sequence[Any]) -> None:
    for operand in operands:
        if isinstance(operand, Value):
            buffer_of(operand)
    raise_faults(op.result.device)
    buffer = own_buffer(target)
    arrays = []
    for operand, form in zip(operands, op.operands):
        if isinstance(form, Form):
            source, offset = buffer_of(operand)
            arrays.append(host_array(source, form, offset))
        else:
            arrays.append(form.numpy.type(operand))
    with numpy.errstate(all="ignore"):
        op.primitive.evaluate(op, arrays, host_array(buffer, op.result, target._offset))


def _write_from_copies(target: Value, op: Operation, operands: Sequence[Any]) -> None:
    copies = [
        _copy(operand, form, form.viewed(form.shape)) if isinstance(form, Form) else operand
        for operand, form in zip(operands, op.operands)
    ]
    evaluate(copy for copy in copies if isinstance(copy, Value))
    forms = tuple(copy._form if isinstance(copy, Value) else kind for copy, kind in zip(copies, op.operands))
    root = root_of(operation_of(op.primitive, forms, op.result, op.parameter), copies)
    compute([root], (own_buffer(target), target._offset * op.result.dtype.itemsize))


def write_now(target: Value, op: Operation, operands: Sequence[Any]) -> None:
    """Runs a Write or a Scatter whose result is `target`, which the caller knows to be writable."""
    device = op.result.device
    shared = not device.is_host and any(is_lent(each) for each in (target, *operands) if isinstance(each, Value))
    with lock, device.in_step() if shared else _ALONE:
        storage_of(target)
        small = op.result.size < HOST_WRITE_ELEMENTS and settings.jit != "always"
        # NumPy scatters in order, which is what repeated positions need.
        if device.is_host and (small or op.primitive is SCATTER):
            _write_on_host(target, op, operands)
        elif not overwrite(target, op, operands):
            evaluate(operand for operand in operands if isinstance(operand, Value))
            own_buffer(target)
            if not overwrite(target, op, operands):
                _write_from_copies(target, op, operands)


def write(target: Value, value: Any, operand: Form | DType) -> None:
    """Assigns a value, read through a form of the target's shape, or a Python number of the given dtype."""
    require_writable(target)
    if target._form.size:
        with lock:
            if not _replace(target, value, operand):
                write_now(target, operation_of(WRITE, (operand,), target._form), (value,))
