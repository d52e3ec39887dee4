"""Recurrent layers. A sweep over time is one node, and so is its gradient; the weights' is one long product.

Ordinary operations, step by step, serve what that does not: projections, complex numbers and second derivatives.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from frit import _dtypes as dtypes
from frit._graph.value import V, Value, view
from frit._kernels.cells import CELLS, Functions
from frit._kernels.recurrence_problem import Place, Places, Sweep
from frit._ops.access.slicing import along
from frit._ops.autograd.backward import backward
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.tape import origin_of, origins_of, snapshot, taping
from frit._ops.elementwise import RULES_KEPT, cast
from frit._ops.joining import stack
from frit._ops.library import Packing, issue, part
from frit._ops.matmul import Kind, product
from frit._ops.nn.padding import padded
from frit._ops.operand import Operand, as_class, operand
from frit._ops.views import in_c_order
from frit._primitives.calls.recurrence import RECURRENCE, RECURRENCE_GRADIENT, Recur
from frit._primitives.form import Form, Shape, form_of
from frit._primitives.node import Operation, operation_of
from frit._primitives.special import SIGMOID

TF32_FROM_WORK = 10**8  # Below it, full precision costs nothing.
_OPERANDS = Functions(lambda x: x.call(SIGMOID), lambda x: x.call("tanh"), Operand.where)


class Settings(NamedTuple):
    mode: str
    reverse: bool = False
    tf32: bool = False


def step(mode: str, inputs: V, hidden: Value, state: Sequence[Value]) -> list[V]:
    """The next state, from the projected input, the projected state and the state."""
    width, axis = state[-1]._form.shape[-1], len(inputs._form.shape) - 1
    cuts = [slice(gate * width, (gate + 1) * width) for gate in range(CELLS[mode].gates)]
    of_inputs, of_hidden = ([along(whole, axis, cut) for cut in cuts] for whole in (operand(inputs), operand(hidden)))
    new = CELLS[mode].step(_OPERANDS, of_inputs, of_hidden, list(map(operand, state)))[0]
    dtype = inputs._form.dtype  # Under autocast the state may be wider, and stays so wherever it is carried over.
    is_carried = CELLS[mode].kept > 1 and state[-1]._form.dtype.itemsize > dtype.itemsize
    return [as_class(inputs._cls, each.to(state[-1]._form.dtype if is_carried else dtype)) for each in new]


def _step_by_step(
    inputs: V, weight: Value, bias: Value | None, state: Sequence[Any], lengths: Value | None, settings: Settings,
    projection: Value | None = None,
) -> tuple[list[V], Sequence[V]]:  # fmt: skip
    dtype, order = inputs._form.dtype, -1 if settings.reverse else 1
    kind, outputs = Kind(dtype, False, True, settings.tf32), []
    for time in range(inputs._form.shape[0])[::order]:
        new = step(settings.mode, along(inputs, 0, time), product(state[0], weight, bias, kind), state)
        if projection is not None:
            new[0] = product(new[0], projection, None, kind)
        if lengths is not None:
            is_active = along(operand(lengths), 1, None) > time
            new = [as_class(inputs._cls, is_active.where(*pair).to(dtype)) for pair in zip(new, state)]
        state = new
        outputs.append(new[0])
    return outputs[::order], state


def _call(primitive: Recur, sweep: Sweep, operands: dict[str, Any], results: dict[str, Form]) -> Operation:
    """Each operand is a form, or that of a block together with the form and the shift of the part that is read."""
    given = {name: each if isinstance(each, tuple) else (each, each, 0) for name, each in operands.items() if each}
    places = {name: Place(form, position, shift) for position, (name, (_, form, shift)) in enumerate(given.items())}
    packing = Packing(list(results.values()))
    places |= {name: Place(results[name], len(given), shift) for name, shift in zip(results, packing.shifts)}
    forms = tuple(whole for whole, _, _ in given.values())
    return operation_of(primitive, forms, packing.form, sweep._replace(places=Places(**places)))


@lru_cache(RULES_KEPT)
def _forward_call(settings: Settings, keeps: bool, *forms: Any) -> Operation:
    operands, cell = dict(zip(Places._fields, forms)), CELLS[settings.mode]
    inputs, (batch, width) = operands["inputs"], operands["first_hidden"].shape
    steps = inputs.shape[0]
    results = {"out": inputs.viewed((steps + cell.states, batch, width))}
    if keeps:
        results["previous"] = inputs.viewed((steps, batch, width))
        results["kept"] = form_of(inputs.device, inputs.dtype.working, (steps, cell.kept, batch, width))
    sweep = Sweep(settings.mode, steps, batch, width, settings.reverse, settings.tf32, Places(None))
    return _call(RECURRENCE, sweep, operands, results)


@lru_cache(RULES_KEPT)
def _backward_call(forward: Operation) -> Operation:
    sweep, at = forward.parameter, forward.parameter.places
    kept = forward.result, at.kept.form, at.kept.shift
    operands = {"weight": at.weight.form, "lengths": at.lengths and at.lengths.form, "kept": kept, "d_out": at.out.form}
    results = {"d_inputs": at.inputs.form, "d_first": at.out.form.viewed((sweep.cell.states, sweep.batch, sweep.width))}
    results |= {} if sweep.cell.is_additive else {"d_hidden": at.inputs.form}
    return _call(RECURRENCE_GRADIENT, sweep, operands, results)


def _part(cls: type[V], block: Value, place: Place) -> V:
    return part(cls, block, place.form, place.shift)


@differentiable
def _recurrence(
    weight: Value, lengths: Any, inputs: Value, bias: Any, hidden: Value, cell: Any, block: Value, op: Operation
) -> Value:
    """The block is an argument so that the tape saves it."""
    return _part(inputs._cls, block, op.parameter.places.out)


def _taped_gradients(gradient: Operand, arguments: Sequence[Any], lengths: Any, sweep: Sweep) -> list[Any]:
    # Views of their own keep the pass from going on to whatever else the arguments have in common.
    weight, inputs, bias, *state = arguments = [each if each is None else view(each, each._form) for each in arguments]
    settings = Settings(sweep.mode, sweep.reverse, sweep.tf32)
    outputs, last = _step_by_step(inputs, weight, bias, state[: sweep.cell.states], lengths, settings)
    out: Any = origin_of(stack([*outputs, *last], 0, inputs.dtype))
    origins = [each if each is None else origin_of(each) for each in arguments]
    found = backward([(out, gradient)], [origin for origin in origins if origin], True, True)
    return [origin and found.get(origin) for origin in origins]


@_recurrence.gradient("weight", "inputs", "bias", "hidden", "cell")
def _(
    gradient: Operand, needed: tuple[bool, ...], weight: Operand, lengths: Any, inputs: Operand, bias: Any,
    hidden: Operand, cell: Any, block: Operand, op: Operation,
) -> Sequence[Any]:  # fmt: skip
    sweep, call = op.parameter, _backward_call(op)
    if taping():
        return _taped_gradients(gradient, (weight, inputs, bias, hidden, cell), lengths, sweep)
    operands = weight, lengths, block, in_c_order(gradient.to(inputs.dtype))
    results, at = issue(Operand, call, [each for each in operands if each is not None]), call.parameter.places
    d_first, rows = _part(Operand, results, at.d_first), sweep.steps * sweep.batch
    d_hidden = _part(Operand, results, at.d_hidden or at.d_inputs).reshape((rows, weight.shape[0]))
    previous = _part(Operand, block, sweep.places.previous).reshape((rows, sweep.width))
    return (
        product(d_hidden, previous, None, Kind(inputs.dtype, True, False, sweep.tf32)) if needed[0] else None,
        _part(Operand, results, at.d_inputs),
        d_hidden.sum([0]) if needed[2] else None,
        *(along(d_first, 0, layer) if needed[3 + layer] else None for layer in (0, 1)),
    )


@differentiable
def _rows(out: Value, first: int, shape: Shape) -> Value:
    """Unlike a view's, its gradient needs no write, which would cut the backward pass."""
    return part(out._cls, out, out._form.viewed(shape), first * out._form.strides[0] * out._form.dtype.itemsize)


@_rows.gradient("out")
def _(gradient: Operand, out_form: Form, first: int) -> Operand:
    gradient = gradient.reshape((1, *gradient.shape)[-3:])
    return padded(gradient, ((first, out_form.shape[0] - first - gradient.shape[0]), (0, 0), (0, 0)), 0, False)


def _swept(
    inputs: V, weight: Value, bias: Value | None, state: Sequence[Value], lengths: Value | None, settings: Settings
) -> V:
    dense = [each if each is None else in_c_order(each) for each in (lengths, inputs, bias, *state, None)[:5]]
    forms = [each if each is None else each._form for each in (weight, *dense)]
    op = _forward_call(settings, origins_of((weight, *dense)) is not None, *forms)
    block = issue(Operand, op, [each for each in (weight, *dense) if each is not None])
    return _recurrence(weight, *[each if each is None else snapshot(each) for each in dense], block, op)


def sweep(
    x: V, state: Sequence[V], weights: Sequence[Any], lengths: Value | None, settings: Settings
) -> tuple[V, Sequence[V]]:
    """One layer in one direction over (time, batch, features): each step's hidden vector, and the last state.

    `weights` are the input's and the state's, their biases, and the projection of the hidden vector. The last three may
    be None. A sequence keeps its state from the step at which its length is reached.
    """
    form, given = x._form, x._form.dtype
    dtype, steps = given.working if form.device.is_host else given, form.shape[0]
    if dtype is not given:
        widened = [each if each is None else cast(each, dtype) for each in weights]
        out, last = sweep(cast(x, dtype), [cast(each, dtype) for each in state], widened, lengths, settings)
        return cast(out, given), [cast(each, given) for each in last]
    of_input, weight, input_bias, bias, projection = weights
    is_large = 2 * steps * form.shape[1] * weight._form.size >= TF32_FROM_WORK
    if settings.tf32 and not (is_large and dtype is dtypes.float32 and not form.device.is_host):
        settings = settings._replace(tf32=False)
    if CELLS[settings.mode].is_additive and bias is not None and not dtype.is_half:
        input_bias, bias = None, operand(bias) + input_bias  # Adding it to the product would be a pass over memory.
    inputs = product(snapshot(x), of_input, input_bias, Kind(dtype, False, True, settings.tf32))
    if projection is not None or dtype.kind != "f" or not form.size:
        outputs, last = _step_by_step(inputs, weight, bias, state, lengths, settings, projection)
        return stack(outputs, 0, dtype), last
    out, shape = _swept(inputs, weight, bias, state, lengths, settings), state[0]._form.shape
    return _rows(out, 0, (steps, *shape)), [_rows(out, steps + layer, shape) for layer in range(len(state))]
