"""Elementwise operations: broadcasting, the layout of results, casts, copies and assignment.

An operand is a Value, or a Python or NumPy number. Callers choose the dtypes, since promotion is a door's business.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.record import record
from frit._graph.value import V, Value, fresh, whole_node
from frit._graph.write import write
from frit._ops.autograd.rules import ELEMENTWISE, UNKNOWN, track_write
from frit._ops.autograd.tape import attach, origin_of, tape, taping
from frit._primitives.composite import Argument
from frit._primitives.elementwise import COPY, UFUNCS, WHERE, Elementwise
from frit._primitives.form import Form, Shape, contiguous_strides, form_of
from frit._primitives.node import Operation, operation_of
from frit._runtime.device import Device

RULES_KEPT = 4096


def spelled(shape: Sequence[int]) -> str:
    """A shape as NumPy's messages write it."""
    return str(tuple(shape)).replace(" ", "")


def broadcast_shapes(shapes: Sequence[Shape]) -> Shape:
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, extent in enumerate(shape, len(result) - len(shape)):
            if extent != 1 and result[axis] not in (1, extent):
                listed = " ".join(map(spelled, shapes))
                raise ValueError(f"operands could not be broadcast together with shapes {listed} ")
            if extent != 1:
                result[axis] = extent
    return tuple(result)


def common_device(forms: Sequence[Form]) -> Device:
    device = forms[0].device
    for form in forms:
        if form.device is not device:
            raise ValueError(f"expected arrays on one device, got {device.name} and {form.device.name}")
    return device


def result_order(forms: Sequence[Form]) -> list[int]:
    """The axes of a new array, outermost first, so that it lies in memory as the forms do. C order breaks ties."""
    inward: list[int] = []
    for axis in reversed(range(len(forms[0].shape))):
        place = len(inward)
        for earlier in reversed(range(len(inward))):
            other = inward[earlier]
            votes = [
                abs(form.strides[axis]) < abs(form.strides[other])
                for form in forms
                if form.strides[axis] and form.strides[other] and form.shape[axis] != 1 and form.shape[other] != 1
            ]
            if votes and not all(votes):
                break
            if votes:
                place = earlier
        inward.insert(place, axis)
    return inward[::-1]


def laid_out(device: Device, dtype: DType, shape: Shape, order: Sequence[int]) -> Form:
    """The form of a new array whose axes lie in memory in that order, outermost first."""
    strides = dict(zip(order, contiguous_strides([shape[axis] for axis in order])))
    return form_of(device, dtype, shape, tuple(strides[axis] for axis in range(len(shape))))


def _in_range(dtype: DType) -> Callable[[Any], int]:
    low, high = dtype.limits

    def checked(number: Any) -> int:
        if not low <= number <= high:
            raise OverflowError(f"Python integer {number} out of bounds for {dtype}")
        return int(number)

    return checked


def passage(kind: type, wanted: DType) -> tuple[DType, Callable[[Any], Any]]:
    """How a number of that type reaches a kernel that converts it to `wanted`: its dtype, and its Python value."""
    if issubclass(kind, numpy.generic):
        dtype = dtypes.from_numpy(numpy.dtype(kind))
        if dtype is None:
            raise TypeError(f"frit arrays cannot be combined with a {kind.__name__}")
        dtype = dtype.working
    elif kind is Argument:
        return dtypes.float32 if wanted.real is dtypes.float32 else dtypes.float64, lambda argument: argument
    elif issubclass(kind, complex):
        dtype = wanted if wanted.kind == "c" else dtypes.complex128
    elif wanted.kind == "b" or issubclass(kind, bool):
        dtype = dtypes.bool_
    elif wanted.is_integer and issubclass(kind, int):
        return wanted, _in_range(wanted)
    else:
        dtype = dtypes.float32 if wanted.real is dtypes.float32 else dtypes.float64
    return dtype, {"b": bool, "f": float, "c": complex}.get(dtype.kind, int)


class Rule(NamedTuple):
    """All that one elementwise call works out from its operands' forms and types, to be used again on their like."""

    op: Operation
    form: Form  # of the result
    scalars: tuple[tuple[int, Callable[[Any], Any]], ...]  # each number's position, and what makes it plain

    def apply(self, cls: type[V], operands: Sequence[Any]) -> V:
        if self.scalars:
            operands = list(operands)
            for position, plain in self.scalars:
                operands[position] = plain(operands[position])
        result = record(cls, self.op, operands, self.form)
        if tape.in_use:
            ELEMENTWISE.get(self.op.primitive, UNKNOWN).track(result, operands)
        return result


@lru_cache(RULES_KEPT)
def _rule(
    primitive: Elementwise,
    operands: tuple[Form | type, ...],
    loop: tuple[DType, ...],
    result: DType,
    order: Sequence[int] | None,
) -> Rule:
    forms = [operand for operand in operands if isinstance(operand, Form)]
    device, shape = common_device(forms), broadcast_shapes([form.shape for form in forms])
    if order is None:
        order = result_order([form.broadcast(shape) for form in forms])
    kinds: list[Form | DType] = []
    scalars = []
    for position, (operand, wanted) in enumerate(zip(operands, loop, strict=True)):
        if isinstance(operand, Form):
            kinds.append(operand.broadcast(shape).permuted(order))
        else:
            dtype, plain = passage(operand, wanted)
            kinds.append(dtype)
            scalars.append((position, plain))
    block = form_of(device, result, tuple(shape[axis] for axis in order))
    op = operation_of(primitive, tuple(kinds), block, loop)
    return Rule(op, laid_out(device, result, shape, order), tuple(scalars))


def rule_for(
    primitive: Elementwise,
    operands: Sequence[Any],
    loop: Sequence[DType],
    result: DType,
    order: Sequence[int] | None = None,
) -> Rule:
    """Each operand is converted to its `loop` dtype first. At least one is a Value."""
    kinds: Any = tuple([operand._form if isinstance(operand, Value) else type(operand) for operand in operands])
    return _rule(primitive, kinds, tuple(loop), result, None if order is None else tuple(order))


def apply(
    primitive: Elementwise,
    operands: Sequence[Any],
    loop: Sequence[DType],
    result: DType,
    order: Sequence[int] | None = None,
) -> Any:
    """The result has the class of the first Value."""
    cls = next(operand._cls for operand in operands if isinstance(operand, Value))
    return rule_for(primitive, operands, loop, result, order).apply(cls, operands)


def compute_in(dtype: DType, ufunc: str, *operands: Any, result: DType | None = None) -> Any:
    """For decompositions: the ufunc on operands converted to `dtype`."""
    return apply(UFUNCS[ufunc], operands, (dtype,) * len(operands), result or dtype)


def where(condition: Any, yes: Any, no: Any, dtype: DType) -> Any:
    return apply(WHERE, (condition, yes, no), (dtypes.bool_, dtype, dtype), dtype)


def copy(value: V, dtype: DType | None = None, order: Sequence[int] | None = None) -> V:
    """A value with a storage of its own. Where it can, it shares the node until one of the two is written."""
    form = value._form
    dtype = dtype or form.dtype
    rule = _rule(COPY, (form,), (dtype,), dtype, order if order is None else tuple(order))
    if rule.form.dtype is form.dtype and (node := whole_node(value, rule.op.form(0))):
        result = fresh(value._cls, rule.form, node)
        if tape.in_use:
            ELEMENTWISE[COPY].track(result, (value,))
        return result
    return rule.apply(value._cls, (value,))


def cast(value: V, dtype: DType) -> V:
    return value if value._form.dtype is dtype else copy(value, dtype)


def converted_in_passing(value: V, dtype: DType) -> V:
    """A cast for an operation's own use. It shares the value's origin, since gradients are converted anyway."""
    rule = _rule(COPY, (value._form,), (dtype,), dtype, None)
    result = record(value._cls, rule.op, (value,), rule.form)
    if value._node is None and (origin := origin_of(value)) is not None and taping():
        attach(result, origin)
    return result


def full(cls: type[V], form: Form, number: Any) -> V:
    """`form` is contiguous in some order of its axes."""
    dtype, plain = passage(type(number), form.dtype)
    block = form.viewed(tuple(form.shape[axis] for axis in form.memory_order()))
    return record(cls, operation_of(COPY, (dtype,), block, (form.dtype,)), (plain(number),), form)


def fitted(form: Form, shape: Shape) -> Form:
    """A source as an assignment to that shape reads it: leading axes of extent 1 dropped, the rest broadcast."""
    extra = max(len(form.shape) - len(shape), 0)
    kept = form.shape[extra:]
    if set(form.shape[:extra]) - {1} or any(n not in (1, wanted) for n, wanted in zip(kept[::-1], shape[::-1])):
        raise ValueError(
            f"could not broadcast input array from shape {spelled(form.shape)} into shape {spelled(shape)}"
        )
    return form.viewed(kept, form.strides[extra:]).broadcast(shape)


def assign(target: Value, source: Any) -> None:
    """`target[...] = source`, with any cast."""
    if not isinstance(source, Value):
        dtype, plain = passage(type(source), target._form.dtype)
        write(target, plain(source), dtype)
    else:
        common_device((target._form, source._form))
        form = fitted(source._form, target._form.shape)
        # `a[1:] += 1` ends by assigning a view to itself.
        same = form is target._form and target._node is None and source._node is None
        if not (same and source._storage is target._storage and source._offset == target._offset and target._writable):
            write(target, source, form)
    if tape.in_use:
        track_write(target, source)
