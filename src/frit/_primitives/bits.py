"""Elementwise primitives that take a number's representation apart: its bits, its exponent and its neighbours."""

import math
from collections.abc import Callable
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._compiler.builder import Tile
from frit._dtypes import DType
from frit._primitives import formulas
from frit._primitives.elementwise import Elementwise
from frit._primitives.node import Array


def _layout(dtype: DType) -> tuple[DType, int, int]:
    """The integer type of a float's width, the bits of its fraction, and the bias of its exponent."""
    return (dtypes.int64, 52, 1023) if dtype is dtypes.float64 else (dtypes.int32, 23, 127)


def _power_of_two(exponent: Tile, dtype: DType) -> Tile:
    """It must be a normal number."""
    integer, width, bias = _layout(dtype)
    return ((exponent + bias).to(integer) << width).bitcast(dtype)


def _split(x: Tile) -> tuple[Tile, Tile]:
    """A mantissa from a half up to 1, and its exponent. Zeros, infinities and NaN stay, with the exponent 0."""
    integer, width, bias = _layout(x.dtype)
    is_subnormal, ones = x.call("fabs") < 2.0 ** (1 - bias), 2 * bias + 1
    bits = is_subnormal.where(x * 2.0**width, x).bitcast(integer)
    exponent = ((bits >> width) & ones).to(dtypes.int32) - (bias - 1)
    mantissa = ((bits & ~(ones << width)) | ((bias - 1) << width)).bitcast(x.dtype)
    is_plain = formulas.isfinite(x) & x.ne(0)
    return is_plain.where(mantissa, x), is_plain.where(is_subnormal.where(exponent - width, exponent), 0)


def _within(number: Tile, bound: int) -> Tile:
    return (number < -bound).where(-bound, (number > bound).where(bound, number))


def _ldexp(x: Tile, shift: Tile) -> Tile:
    """The first of the two products is exact, so a subnormal result rounds once."""
    (mantissa, exponent), bias = _split(x), _layout(x.dtype)[2]
    total = _within(exponent + _within(shift, 4 * bias).to(dtypes.int32), bias + bias // 2)
    return mantissa * _power_of_two(total >> 1, x.dtype) * _power_of_two(total - (total >> 1), x.dtype)


def _fraction(x: Tile) -> Tile:
    return formulas.isinf(x).where(0, x - x.call("trunc")).call("copysign", x)


def _spacing(x: Tile) -> Tile:
    """To the neighbour away from zero; for float16, as in NumPy, to the one above."""
    wide = x.to(x.dtype.working)
    away = wide.like(math.inf)
    if x.dtype is dtypes.bfloat16:
        away = away.call("copysign", wide)
    elif x.dtype is not dtypes.float16:
        away = (wide < 0).where(-away, away)
    return formulas.isinf(wide).where(math.nan, formulas.nextafter(x, away.to(x.dtype)).to(wide.dtype) - wide)


def _count_bits(x: Tile) -> Tile:
    """Sums neighbouring fields of 1, 2 and 4 bits, and then all the bytes with one product."""
    bits = formulas.absolute(x).to(dtypes.integer("u", x.dtype.itemsize))
    bits = bits.to(dtypes.uint32) if x.dtype.itemsize < 4 else bits
    ones = bits.dtype.limits[1]
    bits = bits - ((bits >> 1) & ones // 3)
    bits = (bits & ones // 5) + ((bits >> 2) & ones // 5)
    return (((bits + (bits >> 4)) & ones // 17) * (ones // 255)) >> (8 * bits.dtype.itemsize - 8)


def _result_of(ufunc: numpy.ufunc, position: int) -> Callable[..., None]:
    def function(x: Any, out: Array, casting: Any) -> None:
        numpy.copyto(out, ufunc(x)[position], casting)

    return function


MANTISSA = Elementwise("mantissa", lambda x: _split(x)[0], _result_of(numpy.frexp, 0), 4)
EXPONENT = Elementwise("exponent", lambda x: _split(x)[1], _result_of(numpy.frexp, 1), 4)
LDEXP = Elementwise("ldexp", _ldexp, numpy.ldexp, 8)
FRACTION = Elementwise("fraction", _fraction, _result_of(numpy.modf, 0), 2)
SPACING = Elementwise("spacing", _spacing, numpy.spacing, 8, widens=False)
BITWISE_COUNT = Elementwise("bitwise_count", _count_bits, numpy.bitwise_count, 4)
