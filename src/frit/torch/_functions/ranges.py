"""Tensors whose elements follow from their positions."""

import math
from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._ops.access.positions import iota
from frit._ops.elementwise import cast, compute_in
from frit._ops.fused import fused
from frit._ops.operand import Operand, as_class
from frit._primitives.form import Form
from frit.torch._dtype import defaults
from frit.torch._functions.creation import created, shape_of
from frit.torch._registry import function
from frit.torch._scalars import number_of
from frit.torch._tensor import Tensor


@function()
def arange(*bounds: Any, start: Any = 0, end: Any = None, step: Any = 1, **options: Any) -> Tensor:
    if len(bounds) + (end is not None) not in (1, 2, 3) or (len(bounds) > 1 and end is not None):
        raise TypeError("arange() takes an end, or a start, an end and optionally a step")
    if len(bounds) == 1:
        bounds = (start, *bounds) if end is None else (*bounds, end)
    start, end, step = map(number_of, (*bounds, *(start, end, step)[len(bounds) :]))
    is_whole = all(isinstance(each, int) for each in (start, end, step))

    def make(form: Form) -> Tensor:
        if form.dtype.kind in "bc":
            raise NotImplementedError(f"arange is not implemented for {form.dtype}")
        if not (math.isfinite(start) and math.isfinite(end)):
            raise RuntimeError(f"unsupported range: {start} -> {end}")
        first, stride = (int(start), int(step)) if form.dtype.is_integer else (start, step)
        if not stride or not (end - start) * step >= 0:
            raise RuntimeError(f"a step of {stride} cannot lead from {start} to {end}")
        count = len(range(start, end, step)) if is_whole else math.ceil((end - start) / step)
        loop = dtypes.int64 if is_whole or form.dtype.is_integer else dtypes.float64
        made = iota(Tensor, count, form.device)
        made = made if stride == 1 else compute_in(loop, "multiply", made, stride)
        return compute_in(loop, "add", made, first, result=form.dtype) if first else cast(made, form.dtype)

    return created(make, (), dtypes.int64 if is_whole else defaults.floating, **options)


@fused
def _spaced(positions: Operand, start: Any, end: Any, step: Any, last: float, base: Any, element: DType) -> Operand:
    """Each half is counted from its own end, so both ends are exact."""
    at = positions.to(dtypes.float64)
    points = (at + at <= last).where(start + at * step, end - (last - at) * step)
    return (points if base is None else base**points).to(element)


def _space(start: Any, end: Any, steps: int, base: float | None, options: dict[str, Any]) -> Tensor:
    start, end, steps = number_of(start), number_of(end), index(steps)
    is_complex = isinstance(start + end, complex)

    def make(form: Form) -> Tensor:
        if form.dtype.kind == "b" or (is_complex and form.dtype.kind != "c"):
            raise RuntimeError(f"points from {start} to {end} cannot have the dtype {form.dtype}")
        first, final = (int(start), int(end)) if form.dtype.is_integer and base is None else (start, end)
        step = (final - first) / max(steps - 1, 1)
        return _spaced(iota(Tensor, steps, form.device), first * 1.0, final * 1.0, step, steps - 1.0, base, form.dtype)

    return created(make, shape_of((steps,)), defaults.complex if is_complex else defaults.floating, **options)


@function()
def linspace(start: Any, end: Any, steps: int, **options: Any) -> Tensor:
    return _space(start, end, steps, None, options)


@function()
def logspace(start: Any, end: Any, steps: int, base: float = 10.0, **options: Any) -> Tensor:
    return _space(start, end, steps, float(base), options)


@function()
def eye(n: int, m: int | None = None, **options: Any) -> Tensor:
    def make(form: Form) -> Tensor:
        rows, columns = (iota(Operand, extent, form.device) for extent in form.shape)
        return as_class(Tensor, rows.reshape((*rows.shape, 1)).equals(columns).to(form.dtype))

    return created(make, shape_of((n, n if m is None else m)), defaults.floating, **options)
