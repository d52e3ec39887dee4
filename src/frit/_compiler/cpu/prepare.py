"""Rewrites a user's kernel for the C emitter, with two operations that only this emitter has:

widen        a float8 tile as float32; the attribute names the format
transpose    a permutation of two axes that is stored, where `permute` is a view
"""

from collections.abc import Callable

from frit._compiler import ir
from frit._compiler.cpu.tiles import Tiles
from frit._compiler.passes.dead_code import remove_dead_code

_SWAP = (1, 0)
_BLOCK = 8  # the side of the squares in which transpose.h works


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
    remove_dead_code(kernel)
