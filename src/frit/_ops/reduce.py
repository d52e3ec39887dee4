"""Reductions, arg-reductions and scans. Axes are distinct and not negative; the callers have checked them."""

from collections.abc import Sequence

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.record import record
from frit._graph.value import V
from frit._ops.elementwise import cast, full, laid_out, result_order
from frit._primitives.form import Form, form_of
from frit._primitives.node import operation_of
from frit._primitives.reduction import ARG_REDUCTIONS, REDUCTIONS, SCANS, Reduction

_NO_IDENTITY = ("maximum", "minimum", "fmax", "fmin")


def _reduced_form(form: Form, axes: Sequence[int], dtype: DType, keepdims: bool) -> Form:
    shape = tuple(1 if axis in axes else extent for axis, extent in enumerate(form.shape))
    kept = laid_out(form.device, dtype, shape, result_order([form]))
    if keepdims:
        return kept
    return kept.permuted([axis for axis in range(len(shape)) if axis not in axes])


def _fold(primitive: Reduction, value: V, folded: Sequence[int], dtype: DType, keepdims: bool) -> V:
    form = value._form
    kept = [axis for axis in result_order([form]) if axis not in folded]
    block = form_of(form.device, dtype, tuple(form.shape[axis] for axis in kept))
    op = operation_of(primitive, (form.permuted([*kept, *folded]),), block, len(folded))
    return record(type(value), op, (value,), _reduced_form(form, folded, dtype, keepdims))


def _rounded(value: V, dtype: DType) -> V:
    """A fold works in its result's working type, so any narrowing to the result's own type comes first."""
    source = value._form.dtype
    return cast(value, dtype) if dtype.is_half or (source.kind == "c" and dtype.kind != "c") else value


def reduce(ufunc: str, value: V, axes: Sequence[int], dtype: DType, keepdims: bool = False) -> V:
    """Folds the elements, converted to `dtype`, with one of the ufuncs in REDUCTIONS."""
    form, primitive = value._form, REDUCTIONS[ufunc]
    if any(form.shape[axis] == 0 for axis in axes):
        if ufunc in _NO_IDENTITY:
            raise ValueError(f"zero-size array to reduction operation {ufunc} which has no identity")
        return full(type(value), _reduced_form(form, axes, dtype, keepdims), primitive.identity(dtype))
    folded = [axis for axis in result_order([form]) if axis in axes]
    return _fold(primitive, _rounded(value, dtype), folded, dtype, keepdims)


def arg_reduce(ufunc: str, value: V, axes: Sequence[int], keepdims: bool = False) -> V:
    """Where the "maximum" or "minimum" of real numbers first is, counting through `axes` in C order."""
    primitive = ARG_REDUCTIONS[ufunc]
    if any(value._form.shape[axis] == 0 for axis in axes):
        raise ValueError(f"attempt to get {primitive.name} of an empty sequence")
    return _fold(primitive, value, sorted(axes), dtypes.int64, keepdims)


def scan(ufunc: str, value: V, axis: int, dtype: DType) -> V:
    value = _rounded(value, dtype)
    form = value._form
    order = result_order([form])
    source = form.permuted(order)
    op = operation_of(SCANS[ufunc], (source,), form_of(form.device, dtype, source.shape), order.index(axis))
    return record(type(value), op, (value,), laid_out(form.device, dtype, form.shape, order))
