"""Rewrites a user's kernel for the C emitter, with operations that only this emitter has:

accumulate   a row folded into a few lanes, in any order; the attribute is a Monoid
widen        a float8 tile as float32; the attribute names the format
transpose    a permutation of two axes that is stored, where `permute` is a view
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from frit._compiler import ir
from frit._compiler.cpu.tiles import Tiles, is_long_row
from frit._compiler.passes.dead_code import remove_dead_code

_SWAP = (1, 0)
_BLOCK = 8  # the side of the squares in which transpose.h works
_IDENTITIES = {"add": -0.0, "fmax": math.nan, "fmin": math.nan}
_LANES = 128  # so many that a step of a sum need not wait for the one before
_MOST_TERMS = 256  # in one lane, which bounds the error of a sum


class Monoid(NamedTuple):
    combine: ir.Op  # of two scalars
    identity: float


def _rewrite(kernel: ir.Kernel, replace: Callable[[ir.Op], list[ir.Op]]) -> None:
    for region in list(kernel.body.regions()):
        region.ops = [new for op in region.ops for new in replace(op)]


def _without_promise(op: ir.Op) -> list[ir.Op]:
    """Kernels promise contiguous rows that their last block does not have, so nests look at the rows themselves."""
    return [ir.defined("reshape", op.operands, op.result) if op.name == "assume" else op]


def _with_wide_factors(op: ir.Op) -> list[ir.Op]:
    """Converts each factor of a `dot` once, to the type of the sum."""
    if op.name != "dot" or op.operands[0].type is op.result.type:
        return [op]
    format = op.attribute.format
    name, attribute = ("widen", format) if format in ("e4m3", "e5m2") else ("cast", None)
    ops = [ir.defined(name, [v], ir.Value(op.result.type, v.shape), attribute) for v in op.operands[:2]]
    op.operands = (*(conversion.result for conversion in ops), op.operands[2])
    return [*ops, op]


def _with_accumulation(op: ir.Op) -> list[ir.Op]:
    """Lets the loop that makes a long row also do most of its reduction, so that the row need not be stored."""
    if op.name != "reduce" or len(op.operands) > 1 or not is_long_row(op.operands[0]):
        return [op]
    (row,), (region,) = op.operands, op.regions
    combine = region.yields[0].op
    if combine is None or combine.name not in _IDENTITIES or set(combine.operands) != set(region.params):
        return [op]
    lanes = max(_LANES, row.size // _MOST_TERMS)
    op.operands = (ir.Value(row.type, tuple(min(extent, lanes) for extent in row.shape)),)
    identity = _IDENTITIES[combine.name] if row.dtype.kind == "f" else 0
    return [ir.defined("accumulate", [row], op.operands[0], Monoid(combine, identity)), op]


class _Transposer:
    """Lets every loop run along contiguous memory, and turns whole tiles in registers instead."""

    def __init__(self, kernel: ir.Kernel) -> None:
        self._tiles = Tiles(kernel)

    def _runs_along(self, pointers: ir.Value, axis: int) -> bool:
        return self._tiles.is_contiguous(pointers, axis) or self._tiles.columns(pointers, axis) is not None

    def _turned(self, value: ir.Value, result: ir.Value) -> ir.Op:
        if value.op is not None and value.op.name == "transpose":
            return ir.defined("reshape", value.op.operands, result)
        if self._tiles.is_stored(value) and not isinstance(value.type, ir.Pointer):
            return ir.defined("transpose", [value], result)
        return ir.defined("permute", [value], result, _SWAP)

    def __call__(self, op: ir.Op) -> list[ir.Op]:
        shape = op.operands[0].shape if op.name in ("load", "store", "permute") else ()
        if len(shape) != 2 or min(shape) < _BLOCK:
            return [op]
        if op.name == "permute":
            return [self._turned(op.operands[0], op.result) if op.attribute == _SWAP else op]
        if self._runs_along(op.operands[0], 1) or not self._runs_along(op.operands[0], 0):
            return [op]
        ops = [self._turned(value, ir.Value(value.type, shape[::-1])) for value in op.operands]
        operands = tuple(turn.result for turn in ops)
        if op.name == "store":
            return [*ops, ir.Op("store", operands)]
        load = ir.defined("load", operands, ir.Value(op.result.type, shape[::-1]))
        return [*ops, load, ir.defined("transpose", [load.result], op.result)]


def prepare(kernel: ir.Kernel) -> None:
    _rewrite(kernel, _without_promise)
    _rewrite(kernel, _Transposer(kernel))
    _rewrite(kernel, _with_wide_factors)
    _rewrite(kernel, _with_accumulation)
    remove_dead_code(kernel)
