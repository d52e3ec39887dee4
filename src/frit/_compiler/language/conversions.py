"""Constants of each type, and conversions between types. The IR has no float8, so that is worked out on its bits."""

from math import isfinite
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._compiler.builder import Tile
from frit._compiler.language import types
from frit._compiler.language.program import current
from frit._compiler.language.types import dtype, ir_type
from frit._compiler.passes.addresses import splat_of

_FLOAT8_GREATEST = {types.float8e4nv: 448.0, types.float8e5: 57344.0}
_FLOAT8_NAN = 0x7F


def known(tile: Tile) -> Any:
    """The number that fills the tile, if that is a constant, else None."""
    scalar = splat_of(tile)
    return scalar.op.attribute if scalar is not None and scalar.op and scalar.op.name == "constant" else None


def wrapped(number: int, held: dtypes.DType) -> int:
    least, greatest = held.limits
    return (number - least) % (greatest - least + 1) + least


def constant(number: float, type: dtype) -> Tile:
    if type.is_ptr():
        return constant(number, types.int64).bitcast(ir_type(type))
    held = type._held
    if number and (type.is_fp8() or (held.is_integer and not isfinite(number))):
        return convert(constant(number, types.float32), types.float32, type)
    if held.is_integer:
        number = wrapped(int(number), held)
    elif held is dtypes.float32:
        with numpy.errstate(over="ignore"):
            number = float(numpy.float32(number))
    return current().constant(number, held)


def bits_of(tile: Tile, kind: str = "u") -> Tile:
    """The same bits as integers. Booleans become bytes."""
    if tile.type is dtypes.bool_:
        return tile.to(dtypes.integer(kind, 1))
    return tile.bitcast(dtypes.integer(kind, tile.type.itemsize if isinstance(tile.type, dtypes.DType) else 8))


def from_bits(bits: Tile, model: Tile) -> Tile:
    return bits.to(dtypes.bool_) if model.type is dtypes.bool_ else bits.bitcast(model.type)


def _from_float8(tile: Tile, type: dtype) -> Tile:
    bits = tile.to(dtypes.uint16)
    if type == types.float8e5:  # It is the upper byte of a float16.
        return (bits << 8).bitcast(dtypes.float16).to(dtypes.float32)
    magnitude = bits & 0x7F
    half = ((bits & 0x80) << 8 | magnitude << 7).bitcast(dtypes.float16)
    scale = 2.0 ** (types.float16.exponent_bias - type.exponent_bias)
    return magnitude.eq(_FLOAT8_NAN).where(float("nan"), half.to(dtypes.float32) * scale)


def _to_float8(tile: Tile, type: dtype) -> Tile:
    """Rounds a float32 to nearest even. What is too large, even an infinity, becomes the greatest finite number."""
    bias, mantissa, greatest = type.exponent_bias, type.fp_mantissa_width, _FLOAT8_GREATEST[type]
    magnitude = tile.call("fabs")
    magnitude = (magnitude < greatest).where(magnitude, greatest)
    bits, dropped = magnitude.bitcast(dtypes.int32), 23 - mantissa
    normal = (bits - ((127 - bias) << 23) + ((1 << dropped - 1) - 1) + (bits >> dropped & 1)) >> dropped
    subnormal = (magnitude * 2.0 ** (bias + mantissa - 1)).call("rint").to(dtypes.int32)
    code = (magnitude < 2.0 ** (1 - bias)).where(subnormal, normal) | (tile.bitcast(dtypes.int32) >> 24 & 0x80)
    return tile.ne(tile).where(_FLOAT8_NAN, code).to(dtypes.uint8)


def convert(tile: Tile, source: dtype, target: dtype) -> Tile:
    if source == target:
        return tile
    if source.is_ptr() or target.is_ptr():
        return _convert_pointer(tile, source, target)
    held, number = target._held, known(tile)
    if source.is_fp8():
        return convert(_from_float8(tile, source), types.float32, target)
    if target.is_fp8():
        return _to_float8(tile.to(dtypes.float32), target)
    if number is not None and abs(number) < 1 << 53:  # Python's conversion of a larger integer would round twice.
        return constant(number, target).broadcast(tile.shape)
    return tile.to(held)


def _convert_pointer(tile: Tile, source: dtype, target: dtype) -> Tile:
    if source.is_int():
        return convert(tile, source, types.int64).bitcast(ir_type(target))
    if target.is_bool():
        return tile.bitcast(dtypes.int64).ne(0)
    if source.is_floating() or target.is_floating() or target.primitive_bitwidth != 64:
        raise TypeError(f"cannot cast {source} to {target}")
    return tile.bitcast(ir_type(target))


def convert_toward_zero(tile: Tile, source: dtype, target: dtype) -> Tile:
    """Between floats: the nearest one, or its neighbour if that lies further from zero than the number did."""
    nearest = convert(tile, source, target)
    wide = working_type(source)
    overshot = convert(nearest, target, wide).call("fabs") > convert(tile, source, wide).call("fabs")
    bits = bits_of(nearest)
    return from_bits(overshot.where(bits - 1, bits), nearest)


def working_type(type: dtype) -> dtype:
    """The type that arithmetic on this one is done in."""
    return types.float32 if type.is_floating() and type.primitive_bitwidth < 32 else type
