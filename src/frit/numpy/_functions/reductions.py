"""Reductions, arg-reductions and scans, with their forms that pass over NaN."""

from functools import cache
from operator import index
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._ops import elementwise as ops
from frit._ops.access.slicing import along
from frit._ops.reduce import arg_reduce, reduce, scan
from frit._ops.views import broadcast_to
from frit._primitives.reduction import REDUCTIONS
from frit.numpy._arguments import ABSENT, along_axis, axes_of, axis_of, mask_of
from frit.numpy._door import Door, dtype_of, scalar_of
from frit.numpy._elementwise import lazy
from frit.numpy._functions.joining import concatenate
from frit.numpy._registry import Function, native

_BOOL = dtypes.bool_
# A logical fold is the bitwise one of booleans.
FOLDS = {name: name for name in REDUCTIONS} | {f"logical_{name}": f"bitwise_{name}" for name in ("and", "or", "xor")}


@cache
def _natural_dtype(ufunc: str, source: DType, given: DType | None, out: DType | None) -> DType:
    """The dtype that NumPy folds in."""
    real: numpy.ufunc = getattr(numpy, ufunc)
    if out is None or given is not None:
        empty = numpy.zeros((1, 0), source.numpy)
        return dtype_of(real.reduce(empty.real if given else empty, 0, given.numpy if given else None).dtype)
    return dtype_of(real.resolve_dtypes((out.numpy, source.numpy, None), reduction=True, casting="unsafe")[0])


def _fold_dtype(door: Door, ufunc: str, a: Any, dtype: Any, out: Any) -> DType:
    target = None if out is None else door.target(out)._form.dtype
    return _natural_dtype(ufunc, a._form.dtype, None if dtype is None else dtype_of(dtype), target)


def is_set(keepdims: Any) -> bool:
    return keepdims is not ABSENT and bool(keepdims)


def reduced(
    door: Door,
    ufunc: str,
    a: Any,
    axis: Any,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = ABSENT,
    where: Any = True,
) -> Any:
    """`ufunc.reduce`, as a lazy array. `out` only has its say in the dtype."""
    dtype, axes, mask = _fold_dtype(door, ufunc, a, dtype, out), axes_of(axis, a), mask_of(door, where)
    fold, has_initial = FOLDS[ufunc], initial is not ABSENT and initial is not None
    if fold in ("hypot", "gcd"):
        a = ops.compute_in(dtype, "absolute", a)
    if not has_initial and mask is None:
        return reduce(fold, a, axes, dtype, is_set(keepdims))
    if not has_initial and getattr(numpy, ufunc).identity is None:
        raise ValueError(f"reduction operation '{ufunc}' does not have an identity, so a where mask needs 'initial'")
    if mask is not None:
        a = ops.where(broadcast_to(mask, a.shape), a, REDUCTIONS[fold].identity(dtype), dtype)
    if not has_initial:
        return reduce(fold, a, axes, dtype, is_set(keepdims))
    if type(initial) is door.cls and not initial.ndim and a.size:
        initial = ops.cast(initial, dtype)
    else:
        initial = numpy.array(initial, dtype.numpy)[()]
    if not a.size:
        return ops.full(door.cls, reduce("add", a, axes, dtype, is_set(keepdims))._form, initial)
    total = reduce(fold, ops.cast(a, dtype), axes, dtype.working, is_set(keepdims))
    return ops.compute_in(dtype.working, fold, initial, total, result=dtype)


def accumulated(door: Door, ufunc: str, a: Any, axis: Any, dtype: Any, out: Any) -> Any:
    dtype = _fold_dtype(door, ufunc, a, dtype, out)
    return scan(FOLDS[ufunc], *along_axis(a, axis), dtype)


def without_nan(door: Door, a: Any, replacement: Any) -> Any:
    a = door.array(a)
    return ops.where(lazy(door).isnan(a), replacement, a, a._form.dtype) if a._form.dtype.kind in "fc" else a


def _total(ufunc: str, nan: Any = None) -> Function:
    def total(
        door: Door,
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = ABSENT,
        where: Any = True,
    ) -> Any:
        a = door.array(a) if nan is None else without_nan(door, a, nan)
        a = reduced(door, ufunc, a, axis, dtype, out, keepdims, initial, where)
        return door.result(a, out)

    return total


def _extreme(ufunc: str) -> Function:
    def extreme(
        door: Door,
        a: Any,
        axis: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = ABSENT,
        where: Any = True,
    ) -> Any:
        return door.result(reduced(door, ufunc, door.array(a), axis, None, out, keepdims, initial, where), out)

    return extreme


def _truth(ufunc: str) -> Function:
    def truth(
        door: Door, a: Any, axis: Any = None, out: Any = None, keepdims: Any = False, *, where: Any = True
    ) -> Any:
        return door.result(reduced(door, ufunc, door.array(a), axis, None, None, keepdims, ABSENT, where), out)

    return truth


def _running(ufunc: str, nan: Any = None) -> Function:
    def running(door: Door, a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        a = accumulated(door, ufunc, door.array(a) if nan is None else without_nan(door, a, nan), axis, dtype, out)
        return door.result(a, out)

    return running


def _cumulative(ufunc: str) -> Function:
    def cumulative(
        door: Door, x: Any, /, *, axis: Any = None, dtype: Any = None, out: Any = None, include_initial: bool = False
    ) -> Any:
        x = door.convert(x)
        if axis is None and x.ndim > 1:
            raise ValueError("For arrays which have more than one dimension ``axis`` argument is required.")
        x, axis = along_axis(x, axis)
        x = accumulated(door, ufunc, x, axis, dtype, out)
        if include_initial:
            edge = x._form.viewed((*x.shape[:axis], 1, *x.shape[axis + 1 :]))
            x = concatenate(door, [ops.full(door.cls, edge, getattr(numpy, ufunc).identity), x], axis)
        return door.result(x, out)

    return cumulative


def _first_extreme(door: Door, ufunc: str, a: Any, axis: Any, keepdims: Any) -> Any:
    axes, xp = axes_of(axis if axis is None else index(axis), a), lazy(door)
    if a._form.dtype.kind == "c" and a.size:
        a = xp.logical_or(xp.equal(a, reduce(ufunc, a, axes, a._form.dtype, True)), xp.isnan(a))
        ufunc = "maximum"
    positions = arg_reduce(ufunc, a, axes, is_set(keepdims))
    return positions if positions._form.contiguous else ops.copy(positions, order=range(positions.ndim))


def _position(ufunc: str, nan: Any = None) -> Function:
    def position(door: Door, a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
        a = door.array(a)
        if nan is not None and a._form.dtype.kind in "fc" and a.size:
            hopeless = reduce("bitwise_and", lazy(door).isnan(a), axes_of(axis, a), _BOOL)
            if scalar_of(reduce("bitwise_or", hopeless, range(hopeless.ndim), _BOOL)):
                raise ValueError("All-NaN slice encountered")
            a = without_nan(door, a, nan)
        a = _first_extreme(door, ufunc, a, axis, keepdims)
        return door.result(a, out, "same_kind")

    return position


native("sum", method=True)(_total("add"))
native("prod", method=True)(_total("multiply"))
native("nansum")(_total("add", nan=0))
native("nanprod")(_total("multiply", nan=1))
native("max", "amax", method=True)(_extreme("maximum"))
native("min", "amin", method=True)(_extreme("minimum"))
native("nanmax")(_extreme("fmax"))
native("nanmin")(_extreme("fmin"))
native("any", method=True)(_truth("logical_or"))
native("all", method=True)(_truth("logical_and"))
native("cumsum", method=True)(_running("add"))
native("cumprod", method=True)(_running("multiply"))
native("nancumsum")(_running("add", nan=0))
native("nancumprod")(_running("multiply", nan=1))
native("cumulative_sum")(_cumulative("add"))
native("cumulative_prod")(_cumulative("multiply"))
native("argmax", method=True)(_position("maximum"))
native("argmin", method=True)(_position("minimum"))
native("nanargmax")(_position("maximum", nan=-numpy.inf))
native("nanargmin")(_position("minimum", nan=numpy.inf))


@native()
def ptp(door: Door, a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Any:
    a = door.array(a)
    extremes = (reduced(door, ufunc, a, axis, keepdims=keepdims) for ufunc in ("maximum", "minimum"))
    return door.result(lazy(door).subtract(*extremes), out, "same_kind")


@native()
def count_nonzero(door: Door, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return door.result(reduced(door, "add", ops.cast(door.array(a), _BOOL), axis, keepdims=keepdims))


@native()
def diff(door: Door, a: Any, n: int = 1, axis: Any = -1, prepend: Any = ABSENT, append: Any = ABSENT) -> Any:
    if n == 0:
        return a
    if n < 0:
        raise ValueError(f"order must be non-negative but got {n!r}")
    a = door.array(a)
    if not a.ndim:
        raise ValueError("diff requires input that is at least one dimensional")
    axis = axis_of(axis, a)
    if prepend is not ABSENT or append is not ABSENT:
        edge = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
        pieces = [door.array(piece) for piece in (prepend, a, append) if piece is not ABSENT]
        a = concatenate(door, [piece if piece.ndim else broadcast_to(piece, edge) for piece in pieces], axis)
    dtype = a._form.dtype
    for _ in range(n):
        later, earlier = along(a, axis, slice(1, None)), along(a, axis, slice(-1))
        a = ops.compute_in(dtype.working, "not_equal" if dtype is _BOOL else "subtract", later, earlier)
    return ops.cast(a, dtype)
