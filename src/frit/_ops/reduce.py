"""Reductions, arg-reductions and scans. Axes are distinct and not negative; the callers have checked them."""

from collections.abc import Sequence
from functools import lru_cache

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.record import record
from frit._graph.value import V
from frit._ops.autograd.rules import FOLDS, UNKNOWN
from frit._ops.autograd.tape import tape
from frit._ops.elementwise import RULES_KEPT, cast, full, laid_out, result_order
from frit._primitives.form import Form, form_of
from frit._primitives.node import Operation, operation_of
from frit._primitives.reduction import ARG_REDUCTIONS, REDUCTIONS, SCANS, Reduction

_NO_IDENTITY = ("maximum", "minimum", "fmax", "fmin")


def _reduced_form(form: Form, axes: Sequence[int], dtype: DType, keepdims: bool) -> Form:
    shape = tuple(1 if axis in axes else extent for axis, extent in enumerate(form.shape))
    kept = laid_out(form.device, dtype, shape, result_order([form]))
    if keepdims:
        return kept
    return kept.permuted([axis for axis in range(len(shape)) if axis not in axes])


def _rounded(value: V, dtype: DType) -> V:
    """A fold works in its result's working type, so any narrowing to the result's own type comes first."""
    source = value._form.dtype
    return cast(value, dtype) if dtype.is_half or (source.kind == "c" and dtype.kind != "c") else value


@lru_cache(RULES_KEPT)
def _reduction(
    primitive: Reduction, form: Form, axes: tuple[int, ...], dtype: DType, keepdims: bool
) -> tuple[Operation | None, Form]:
    """The operation, or None if there is nothing to fold, and the form of its result."""
    result = _reduced_form(form, axes, dtype, keepdims)
    if any(form.shape[axis] == 0 for axis in axes):
        return None, result
    order = result_order([form])
    kept = [axis for axis in order if axis not in axes]
    folded = sorted(axes) if primitive.counts_positions else [axis for axis in order if axis in axes]
    block = form_of(form.device, dtype, tuple(form.shape[axis] for axis in kept))
    return operation_of(primitive, (form.permuted([*kept, *folded]),), block, len(folded)), result


def reduce(ufunc: str, value: V, axes: Sequence[int], dtype: DType, keepdims: bool = False) -> V:
    """Folds the elements, converted to `dtype`, with one of the ufuncs in REDUCTIONS."""
    value, primitive = _rounded(value, dtype), REDUCTIONS[ufunc]
    op, form = _reduction(primitive, value._form, tuple(axes), dtype, keepdims)
    if op is None and ufunc in _NO_IDENTITY:
        raise ValueError(f"zero-size array to reduction operation {ufunc} which has no identity")
    result = record(value._cls, op, (value,), form) if op else full(value._cls, form, primitive.identity(dtype))
    if tape.in_use:
        FOLDS.get(primitive, UNKNOWN).track(result, (value, tuple(axes)))
    return result


def arg_reduce(ufunc: str, value: V, axes: Sequence[int], keepdims: bool = False) -> V:
    """Where the "maximum" or "minimum" of real numbers first is, counting through `axes` in C order."""
    primitive = ARG_REDUCTIONS[ufunc]
    op, result = _reduction(primitive, value._form, tuple(axes), dtypes.int64, keepdims)
    if op is None:
        raise ValueError(f"attempt to get {primitive.name} of an empty sequence")
    return record(value._cls, op, (value,), result)


@lru_cache(RULES_KEPT)
def _scan(ufunc: str, form: Form, axis: int, dtype: DType) -> tuple[Operation, Form]:
    order = result_order([form])
    source = form.permuted(order)
    op = operation_of(SCANS[ufunc], (source,), form_of(form.device, dtype, source.shape), order.index(axis))
    return op, laid_out(form.device, dtype, form.shape, order)


def scan(ufunc: str, value: V, axis: int, dtype: DType) -> V:
    value = _rounded(value, dtype)
    op, form = _scan(ufunc, value._form, axis, dtype)
    result = record(value._cls, op, (value,), form)
    if tape.in_use:
        FOLDS.get(op.primitive, UNKNOWN).track(result, (value, axis))
    return result
