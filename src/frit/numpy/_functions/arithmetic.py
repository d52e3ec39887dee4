"""Elementwise functions that are not ufuncs."""

from functools import cache
from operator import index
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.value import Value, storage_of, view
from frit._ops import elementwise as ops
from frit._ops.dispatch import Dispatcher
from frit._ops.parts import from_parts, parts
from frit._ops.reduce import reduce
from frit._primitives.elementwise import WHERE
from frit.numpy._arguments import ABSENT
from frit.numpy._door import Door, Foreign, Unsupported, promoted, scalar_of
from frit.numpy._elementwise import elementwise, lazy, loop_of
from frit.numpy._functions.creation import converted, zeros_like
from frit.numpy._functions.selection import nonzero
from frit.numpy._registry import native


def _where_rule(condition: Any, x: Any, y: Any) -> ops.Rule:
    dtype = promoted(*(operand if isinstance(operand, Value) else type(operand)(0) for operand in (x, y)))
    rule = ops.rule_for(WHERE, (condition, x, y), (dtypes.bool_, dtype, dtype), dtype)
    if not dtype.is_integer:
        return rule

    least, greatest = dtype.limits

    def fitted(number: int) -> int:
        """A Python integer that does not fit wraps here before NumPy 2.5, and raises from then on."""
        return number if least <= number <= greatest else int(numpy.where(True, number, dtype.numpy.type(0)))

    weak = [type(operand) is int for operand in (condition, x, y)]
    return rule._replace(scalars=tuple((at, fitted if weak[at] else plain) for at, plain in rule.scalars))


@cache
def _choose(door: Door) -> Any:
    return Dispatcher(door.cls, _where_rule, NotImplemented).call


@native()
def where(door: Door, condition: Any, x: Any = ABSENT, y: Any = ABSENT, /) -> Any:
    if x is ABSENT:
        return nonzero(door, condition)
    if y is ABSENT:
        raise ValueError("either both or neither of x and y should be given")
    return _choose(door)(door.array(condition), door.operand(x), door.operand(y))


def _clipped_with_options(door: Door, a: Any, bounds: dict[str, Any], out: Any, **options: Any) -> Any:
    """A ufunc's options apply to the last step. Clipping commutes with the casts that they can ask for."""
    if not bounds:
        return elementwise(door, "positive").call(door, a, out=out, **options)
    *earlier, (last, limit) = bounds.items()
    for name, bound in earlier:
        a = getattr(lazy(door), name)(a, bound)
    return elementwise(door, last).call(door, a, limit, out=out, **options)


@native("ndarray.clip")
def _clip_method(door: Door, a: Any, min: Any = None, max: Any = None, out: Any = None, **options: Any) -> Any:
    a = door.array(a)
    bounds = {"maximum": min, "minimum": max}
    if a._form.dtype.is_integer:  # A Python integer beyond the dtype bounds nothing.
        least, greatest = a._form.dtype.limits
        bounds["maximum"] = None if type(min) is int and min <= least else min
        bounds["minimum"] = None if type(max) is int and max >= greatest else max
    bounds = {name: door.operand(bound) for name, bound in bounds.items() if bound is not None}
    if "signature" in options:
        raise Unsupported
    if options:
        return _clipped_with_options(door, a, bounds, out, **options)
    dtype, result = promoted(a, *bounds.values()), a if bounds else lazy(door).positive(a)
    for name, bound in bounds.items():
        result = ops.compute_in(dtype, name, result, bound)
    if out is not None and door.target(out).shape != result.shape:
        result = view(result, ops.fitted(result._form, door.target(out).shape))
    return door.result(result, out, "same_kind")


@native()
def clip(
    door: Door,
    a: Any,
    a_min: Any = ABSENT,
    a_max: Any = ABSENT,
    out: Any = None,
    *,
    min: Any = ABSENT,
    max: Any = ABSENT,
    **options: Any,
) -> Any:
    if a_min is ABSENT and a_max is ABSENT:
        a_min, a_max = (None if bound is ABSENT else bound for bound in (min, max))
    elif a_min is ABSENT or a_max is ABSENT:
        raise TypeError("clip() needs both `a_min` and `a_max`, or neither")
    elif min is not ABSENT or max is not ABSENT:
        raise ValueError("clip() takes `min` and `max` only in place of `a_min` and `a_max`")
    return _clip_method(door, a, a_min, a_max, out, **options)


def _rounded(door: Door, a: Any, decimals: int) -> Any:
    dtype = a._form.dtype
    if dtype.kind == "c":
        real_part, imaginary_part = (_rounded(door, part, decimals) for part in parts(a))
        return from_parts(real_part, imaginary_part, dtype)
    if dtype.is_integer and decimals >= 0:
        return converted(a, None, "K", True)
    if not decimals:
        return lazy(door).rint(a)
    if dtype.kind == "b":
        raise TypeError("cannot round booleans to decimals")
    work, scale = dtypes.float64 if dtype.is_integer else dtype.working, float(f"1e{abs(decimals)}")
    there, back = ("multiply", "divide") if decimals > 0 else ("divide", "multiply")
    whole = ops.compute_in(work, "rint", ops.compute_in(work, there, a, scale))
    return ops.compute_in(work, back, whole, scale, result=dtype)


@native("round", "around", method=True)
def round(door: Door, a: Any, decimals: Any = 0, out: Any = None) -> Any:
    return door.result(_rounded(door, door.array(a), index(decimals)), out, "same_kind")


@native()
def real(door: Door, val: Any) -> Any:
    val = door.array(val)
    return parts(val)[0] if val._form.dtype.kind == "c" else val


@native()
def imag(door: Door, val: Any) -> Any:
    val = door.array(val)
    if val._form.dtype.kind == "c":
        return parts(val)[1]
    zeros = zeros_like(door, val, order="A")
    storage_of(zeros)
    zeros._writable = False
    return zeros


@native()
def angle(door: Door, z: Any, deg: bool = False) -> Any:
    z = door.array(z)
    x, y = parts(z) if z._form.dtype.kind == "c" else (z, 0)
    dtype = loop_of(numpy.arctan2, (y, x))[-1]
    radians = ops.compute_in(dtype.working, "arctan2", y, x)
    return door.result(ops.cast(lazy(door).multiply(radians, 180 / numpy.pi) if deg else radians, dtype))


def _close(door: Door, a: Any, b: Any, rtol: Any, atol: Any, equal_nan: bool) -> Any:
    xp = lazy(door)
    x, y, rtol, atol = map(door.operand, (a, b, rtol, atol))
    if type(y) in (bool, int, float, complex):  # It stays weak.
        y = y if type(y) is complex else float(y)
        size = abs(y)
    else:
        y = door.array(y)
        y = ops.cast(y, promoted(y, 1.0).working)
        size = xp.absolute(y)
    if isinstance(x, Value):
        x = ops.cast(x, x._form.dtype.working)
    near = xp.less_equal(xp.absolute(xp.subtract(x, y)), atol + rtol * size)
    close = xp.logical_or(xp.logical_and(near, xp.isfinite(y)), xp.equal(x, y))
    return xp.logical_or(close, xp.logical_and(xp.isnan(x), xp.isnan(y))) if equal_nan else close


def _verdict(door: Door, truths: Any) -> Any:
    """Whether all are true: a bool under NumPy, and an array under CuPy."""
    verdict = reduce("bitwise_and", truths, range(truths.ndim), dtypes.bool_)
    del truths
    return bool(scalar_of(verdict)) if door.is_numpy else verdict


@native()
def isclose(door: Door, a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    return door.result(_close(door, a, b, rtol, atol, equal_nan))


@native()
def allclose(door: Door, a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    return _verdict(door, _close(door, a, b, rtol, atol, equal_nan))


@native()
def array_equal(door: Door, a1: Any, a2: Any, equal_nan: bool = False) -> Any:
    try:
        a, b, xp = door.convert(a1), door.convert(a2), lazy(door)
    except ValueError as ragged:
        raise Foreign(*ragged.args) from None
    if a.shape != b.shape:
        return False if door.is_numpy else door.convert(False)
    if equal_nan:
        return _verdict(door, xp.logical_or(xp.equal(a, b), xp.logical_and(xp.isnan(a), xp.isnan(b))))
    return _verdict(door, xp.equal(a, b))


def _finite(door: Door, x: Any, nan: Any, posinf: Any, neginf: Any) -> Any:
    dtype, xp = x._form.dtype, lazy(door)
    if dtype.kind == "c":
        real_part, imaginary_part = (_finite(door, part, nan, posinf, neginf) for part in parts(x))
        return from_parts(real_part, imaginary_part, dtype)
    if dtype.kind != "f":
        return converted(x, None, "K", True)
    greatest = numpy.nextafter(dtype.numpy.type(numpy.inf), dtype.numpy.type(0))
    result = ops.where(xp.isnan(x), nan, x, dtype)
    for infinity, given, usual in ((numpy.inf, posinf, greatest), (-numpy.inf, neginf, -greatest)):
        result = ops.where(xp.equal(x, infinity), usual if given is None else given, result, dtype)
    return result


@native()
def nan_to_num(door: Door, x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if not copy and type(x) is not door.cls:
        raise Unsupported
    x = door.array(x)
    nan, posinf, neginf = (given if given is None else door.operand(given) for given in (nan, posinf, neginf))
    result = _finite(door, x, nan, posinf, neginf)
    return door.result(result if copy else door.result(result, x))
