"""Attention, in memory that is linear in the length, and its gradients."""

from math import lcm, prod
from typing import Any

from frit._graph.value import V, Value, locate
from frit._ops.autograd.rules import differentiable
from frit._ops.autograd.tape import Varying, taping
from frit._ops.library import issue, part
from frit._ops.nn.attention_composed import Composed
from frit._ops.nn.attention_layout import Layout, Settings, backward_layout, forward_layout
from frit._ops.operand import Operand, as_class
from frit._ops.views import broadcast_to, reshape
from frit._primitives.form import Shape


def _operands(query: Value, key: Value, value: Value, mask: Value | None, settings: Settings, seed: int) -> list[Any]:
    operands: list[Any] = [query, key, value] if mask is None else [query, key, value, mask]
    return [*operands, seed] if settings.dropout else operands


@differentiable
def _attention(
    query: Value,
    key: Value,
    value: Value,
    mask: Value | None,
    settings: Settings,
    seed: int,
    block: Value,
    layout: Layout,
) -> Value:
    """The block is an argument so that the tape saves it: the statistics lie there beside the result."""
    return part(query._cls, block, *layout.parts[0])


def _offsets_in_common(*values: Value) -> tuple[int, ...] | None:
    nodes, offsets = zip(*map(locate, values))
    first = min(offsets)
    return tuple([offset - first for offset in offsets]) if nodes[0] is nodes[1] is nodes[2] else None


@_attention.gradient("query", "key", "value", "mask")
def _(
    gradient: Operand, needed: tuple[bool, ...], query: Operand, key: Operand, value: Operand, mask: Operand | None,
    settings: Settings, seed: int, block: Operand,
) -> tuple[Any, ...]:  # fmt: skip
    if taping():
        return Composed(query, key, value, mask, settings, seed).gradients(gradient)
    forms = query._form, key._form, value._form, None if mask is None else mask._form
    layout = backward_layout(*forms, settings, gradient._form, _offsets_in_common(query, key, value), needed[3])
    gradients = issue(Operand, layout.op, [*_operands(query, key, value, mask, settings, seed), block, gradient])
    parts = tuple([part(Operand, gradients, form, shift) for form, shift in layout.parts])
    return parts if needed[3] else (*parts, None)


def attend(query: V, key: V, value: V, mask: V | None, settings: Settings, seed: int = 0) -> V:
    """All have four axes: batch, heads, rows and columns. Keys and values have a divisor of the query's heads.

    The mask broadcasts to the scores. It is added to them, or if it is boolean says which may be seen. A query that may
    see nothing gives zeros. `seed` decides what dropout drops.
    """
    layout = forward_layout(query._form, key._form, value._form, None if mask is None else mask._form, settings)
    if layout is None:
        return as_class(query._cls, Composed(query, key, value, mask, settings, seed).result().to(query._form.dtype))
    block = issue(Operand, layout.op, _operands(query, key, value, mask, settings, seed))
    return _attention(query, key, value, mask, settings, Varying(seed), block, layout)


def _with_shape(x: V, shape: Shape) -> V:
    return x if x._form.shape == shape else reshape(x, shape)


def _with_four_axes(x: V, batch: Shape, heads: int | None = None) -> V:
    """Spreads it over the batch, and repeats each of its heads so that it has that many."""
    own_heads, *matrix = (1, 1, 1, *x._form.shape)[-3:]
    heads = own_heads if heads is None else heads
    repeats = heads // max(own_heads, 1)
    if repeats != 1 or x._form.shape[:-3] != batch:
        x = _with_shape(x, (*x._form.shape[:-3], own_heads, 1, *matrix))
        x = broadcast_to(x, (*batch, own_heads, repeats, *matrix))
    return _with_shape(x, (prod(batch), heads, *matrix))


def attend_stacks(query: V, key: V, value: V, mask: V | None, leading: Shape, settings: Settings, seed: int = 0) -> V:
    """`attend` for any number of axes. `leading` is the shape of the result without its last two.

    The caller has checked that all broadcast to it, except that keys and values may have a divisor of its heads.
    """
    batch, heads = leading[:-1], leading[-1] if leading else 1
    key_heads = lcm(*[(1, *each._form.shape)[-3] for each in (key, value)]) if heads else 0
    query = _with_four_axes(query, batch, heads)
    key, value = _with_four_axes(key, batch, key_heads), _with_four_axes(value, batch, key_heads)
    if mask is not None:
        shape = mask._form.shape
        mask = _with_four_axes(mask, batch) if prod(shape[:-3]) != 1 else _with_shape(mask, (1, 1, 1, 1, *shape)[-4:])
    out = attend(query, key, value, mask, settings, seed)
    return _with_shape(out, (*leading, *out._form.shape[2:]))
