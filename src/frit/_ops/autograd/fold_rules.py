"""The gradients of reductions and scans."""

from collections.abc import Callable
from math import prod
from typing import Any

from frit import _dtypes as dtypes
from frit._ops.access.positions import gather, iota
from frit._ops.access.slicing import along
from frit._ops.autograd.rules import FOLDS, Gradients
from frit._ops.operand import Operand
from frit._ops.reduce import scan
from frit._primitives.form import Form, Shape
from frit._primitives.reduction import REDUCTIONS, SCANS, Fold, Scan


def _rule_of(*primitives: Fold) -> Callable[[Callable[..., Any]], None]:
    def define(rule: Callable[..., Any]) -> None:
        for primitive in primitives:
            kind, where = ("scan", "axis") if isinstance(primitive, Scan) else ("reduce", "axes")
            FOLDS[primitive] = Gradients(f"{kind}_{primitive.name}", ("x", where))
            FOLDS[primitive].gradient("x")(rule)

    return define


def unfolded(value: Operand, shape: Shape, axes: tuple[int, ...]) -> Operand:
    """A reduction's result with the folded axes in place, so that it broadcasts to the input's shape."""
    return value.reshape([1 if axis in axes else extent for axis, extent in enumerate(shape)])


def _from_the_end(ufunc: str, value: Operand, axis: int) -> Operand:
    backwards = slice(None, None, -1)
    return along(scan(ufunc, along(value, axis, backwards), axis, value.dtype.working), axis, backwards)


def _shifted(value: Operand, by: int) -> Operand:
    """Moved along its last axis, with ones in the gap."""
    axis, extent = len(value.shape) - 1, value.shape[-1]
    sources = iota(Operand, extent, value.device) - by
    inside = (sources >= 0) & (sources < extent)
    return inside.where(gather(value, [(axis, inside.where(sources, 0))], axis, trusted=True), 1)


@_rule_of(REDUCTIONS["add"])
def _(gradient: Operand, x_form: Form, axes: tuple[int, ...]) -> Operand:
    return unfolded(gradient, x_form.shape, axes)


@_rule_of(*(REDUCTIONS[name] for name in ("maximum", "minimum", "fmax", "fmin")))
def _(gradient: Operand, x: Operand, axes: tuple[int, ...], result: Operand) -> Operand:
    extreme = unfolded(result, x.shape, axes)
    chosen = x.equals(extreme) | (x.call("isnan") & extreme.call("isnan"))
    return chosen.where(unfolded(gradient, x.shape, axes) / chosen.sum(axes, keepdims=True), 0)


@_rule_of(REDUCTIONS["multiply"])
def _(gradient: Operand, x: Operand, axes: tuple[int, ...]) -> Operand:
    """The product of the elements before, times that of those after. Dividing would fail at a zero."""
    if not x._form.size:
        return x.filled(0)
    rest = [axis for axis in range(len(x.shape)) if axis not in axes]
    order = [*rest, *axes]
    moved = x.conjugate().permute(order)
    rows, last = moved.reshape((*moved.shape[: len(rest)], prod(moved.shape[len(rest) :]))), len(rest)
    before, after = scan("multiply", rows, last, x.dtype.working), _from_the_end("multiply", rows, last)
    others = (_shifted(before, 1) * _shifted(after, -1)).reshape(moved.shape)
    return unfolded(gradient, x.shape, axes) * others.permute([order.index(axis) for axis in range(len(order))])


def _log_sum(exponential: str) -> Callable[..., Operand]:
    def rule(gradient: Operand, x: Operand, axes: tuple[int, ...], result: Operand) -> Operand:
        return unfolded(gradient, x.shape, axes) * (x - unfolded(result, x.shape, axes)).call(exponential)

    return rule


_rule_of(REDUCTIONS["logaddexp"])(_log_sum("exp"))
_rule_of(REDUCTIONS["logaddexp2"])(_log_sum("exp2"))


@_rule_of(REDUCTIONS["hypot"])
def _(gradient: Operand, x: Operand, axes: tuple[int, ...], result: Operand) -> Operand:
    return x.equals(0).where(0, unfolded(gradient / result, x.shape, axes) * x)


@_rule_of(SCANS["add"])
def _(gradient: Operand, axis: int) -> Operand:
    return _from_the_end("add", gradient, axis)


@_rule_of(SCANS["multiply"])
def _(gradient: Operand, x: Operand, axis: int, result: Operand) -> Operand:
    """Nothing after the first zero counts, and that zero's gradient is the one it would have if it were 1."""
    x, is_zero = x.conjugate(), x.equals(0)
    is_first = is_zero & scan("add", is_zero, axis, dtypes.int64).equals(1)
    without = scan("multiply", is_first.where(1, x), axis, x.dtype.working)
    at_zero = is_first.where(_from_the_end("add", gradient * without, axis), 0)
    return is_zero.where(at_zero, _from_the_end("add", gradient * result.conjugate(), axis) / is_zero.where(1, x))
