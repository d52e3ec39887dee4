"""Elements inside a kernel. The IR has no complex type: a complex number is a pair of real tiles."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from frit import _dtypes as dtypes
from frit._compiler.builder import Builder, Tile
from frit._dtypes import DType


class Complex(NamedTuple):
    real: Tile
    imag: Tile


Number = Tile | Complex


def parts(number: Number) -> Sequence[Tile]:
    return number if isinstance(number, Complex) else (number,)


def joined(tiles: Sequence[Tile]) -> Number:
    return Complex(*tiles) if len(tiles) == 2 else tiles[0]


def literal(builder: Builder, value: Any, dtype: DType) -> Number:
    if dtype.kind == "c":
        return Complex(builder.constant(value.real, dtype.real), builder.constant(value.imag, dtype.real))
    return builder.constant(value, dtype)


def convert(number: Number, dtype: DType) -> Number:
    if isinstance(number, Complex):
        if dtype.kind == "c":
            return Complex(number.real.to(dtype.real), number.imag.to(dtype.real))
        return truth(number) if dtype.kind == "b" else number.real.to(dtype)
    if dtype.kind == "c":
        return Complex(number.to(dtype.real), number.builder.constant(0, dtype.real))
    return number.to(dtype)


def truth(number: Number) -> Tile:
    return number.real.ne(0) | number.imag.ne(0) if isinstance(number, Complex) else number.to(dtypes.bool_)


def select(condition: Tile, yes: Number, no: Number) -> Number:
    return joined([condition.where(a, b) for a, b in zip(parts(yes), parts(no), strict=True)])
