"""Images have PyTorch's axes, (batch, channel, *positions), and kernels want their channels last in memory."""

from collections.abc import Sequence
from functools import lru_cache

from frit._dtypes import DType
from frit._graph.record import record
from frit._graph.value import V, view
from frit._ops.elementwise import RULES_KEPT, copy, laid_out
from frit._ops.operand import Operand
from frit._primitives.form import Form, Shape
from frit._primitives.relay import relay_of
from frit._runtime.device import Device

MOST_POSITIONS = (1 << 31) - (1 << 20)  # Kernels count them in int32.
_relay = lru_cache(RULES_KEPT)(relay_of)


def channels_last_order(rank: int) -> Shape:
    return (0, *range(2, rank), 1)


def channels_last_form(device: Device, dtype: DType, shape: Shape) -> Form:
    form = laid_out(device, dtype, shape, channels_last_order(len(shape)))
    if form.size >= MOST_POSITIONS * max(shape[1], 1):
        raise NotImplementedError(f"frit's kernels take fewer than {MOST_POSITIONS} positions at once; got {form}")
    return form


def block_of(form: Form) -> Form:
    """The node of a value that has its channels last."""
    return form.viewed(form.permuted(channels_last_order(len(form.shape))).shape)


def arranged(value: V, form: Form, order: Sequence[int] | None = None) -> V:
    """The value in that form, whose axes lie in that order, or else with its channels last."""
    if value._form is form:
        return value
    return copy(value, form.dtype, order or channels_last_order(len(form.shape)))


def handed_over(value: V, channels_last: bool) -> V:
    """A new result, which has its channels last, in the layout that the program expects."""
    if channels_last:
        return value
    op = _relay(value._form)
    return view(value, op.result) if value._form.contiguous else record(value._cls, op, (value,))


def along_axis(vector: Operand, axis: int, rank: int) -> Operand:
    """So that it broadcasts along that axis of a value with that many."""
    return vector.reshape((*vector.shape, *[1] * (rank - 1 - axis)))
