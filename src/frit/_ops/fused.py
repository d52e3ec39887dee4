"""Formulas that are recorded as one node. Each is traced once for each set of forms, and fusion expands it."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, NamedTuple

from frit import _dtypes as dtypes
from frit._graph.record import record
from frit._graph.value import Storage, Value, locate, stored
from frit._memo import Memo
from frit._ops.autograd.tape import origins_of
from frit._ops.elementwise import copy, rule_for
from frit._ops.operand import Operand, as_class, operand
from frit._ops.stand_ins import sources_first, stand_in, tracing
from frit._primitives.composite import COMPOSITE, Argument, Inner, Outer, Template
from frit._primitives.elementwise import COPY
from frit._primitives.form import Form
from frit._primitives.library import Opaque
from frit._primitives.movement import CHECK
from frit._primitives.node import Node, Operation
from frit._runtime.device import lock


class _Traced(NamedTuple):
    op: Operation | None  # None if the formula must run at each call
    form: Form | None = None
    used: Sequence[int] = ()  # the positions of the arguments that are its operands


class _State:
    is_tracing = False  # under the lock


def _placeholder(form: Form) -> Operand:
    node = stand_in(form.viewed((form.high - form.low,)))
    return stored(Operand, form, Storage(node, node.nbytes), -form.low, None, False)


def _composite(result: Value, stand_ins: Sequence[Any]) -> _Traced:
    given = {locate(each)[0]: position for position, each in enumerate(stand_ins) if isinstance(each, Value)}
    (root, offset), form = locate(result), result._form
    is_dense = form.permuted(form.memory_order()).contiguous
    if root in given or offset or not is_dense or root.nbytes != form.nbytes:
        result = rule_for(COPY, (result,), (form.dtype,), form.dtype).apply(Operand, (result,))
        root, form = locate(result)[0], result._form
    nodes = sources_first([root], given)
    if any(node.buffer or node.op.primitive is CHECK or isinstance(node.op.primitive, Opaque) for node in nodes):
        raise TypeError("a fused formula may not use other arrays than its arguments, libraries, or unchecked indices")
    places = {node: place for place, node in enumerate(nodes)}
    used: dict[int, int] = {}

    def source_of(source: Any, offset: int) -> Any:
        if type(source) is Argument:
            return Argument(used.setdefault(source.position, len(used)))
        if type(source) is not Node:
            return source
        if source in places:
            return Inner(places[source], offset)
        return Outer(used.setdefault(given[source], len(used)), offset - stand_ins[given[source]]._offset)

    template = Template(
        [(node.op, tuple(map(source_of, node.inputs, node.offsets or [0] * len(node.inputs)))) for node in nodes]
    )
    kinds = tuple(stand_ins[at]._form if isinstance(stand_ins[at], Value) else dtypes.float64 for at in used)
    return _Traced(Operation(COMPOSITE, kinds, root.op.result, template), form, list(used))


def trace(formula: Callable[..., Value], arguments: Sequence[Any]) -> _Traced:
    """The caller holds the lock."""
    if any(isinstance(each, Value) and not each._form.size for each in arguments):
        return _Traced(None)
    stand_ins = [
        _placeholder(each._form) if isinstance(each, Value) else Argument(at) if isinstance(each, float) else each
        for at, each in enumerate(arguments)
    ]
    _State.is_tracing = True
    try:
        with tracing():
            result = formula(*stand_ins)
            return _composite(result, stand_ins) if result._form.size else _Traced(None)
    finally:
        _State.is_tracing = False


def fused(formula: Callable[..., Any]) -> Callable[..., Any]:
    """Decorates a function of Operands, floats and hashable constants. The result has the class of the first Value.

    The formula gets a stand-in for each float, which it can only combine with Operands, so a new number costs nothing.
    It may use elementwise operations, reductions, views and trusted gathers.
    """
    known: Memo[tuple[Any, ...], _Traced] = Memo(512)

    @wraps(formula)
    def call(*arguments: Any) -> Any:
        cls, key = None, []
        for each in arguments:
            if isinstance(each, Value):
                cls = cls or each._cls
                key.append(each._form)
            else:
                key.append(float if isinstance(each, float) else each)  # type: ignore[arg-type]
        if origins_of(arguments) is None:
            traced = known.get(tuple(key))
            if traced is None:
                with lock:  # Inside another formula, this one is simply written out.
                    traced = _Traced(None) if _State.is_tracing else known.keep(tuple(key), trace(formula, arguments))
            if traced.op is not None and not _State.is_tracing:
                return record(cls or Operand, traced.op, [arguments[at] for at in traced.used], traced.form)
        operands = [operand(each) if isinstance(each, Value) else each for each in arguments]
        return as_class(cls or Operand, _own(formula(*operands), operands))

    return call


def _own(result: Value, operands: Sequence[Any]) -> Value:
    """A result that shares no storage with an argument."""
    storages = [each._storage for each in operands if isinstance(each, Value) and each._node is None]
    return copy(result) if result._node is None and (result._storage in storages or not result._writable) else result
