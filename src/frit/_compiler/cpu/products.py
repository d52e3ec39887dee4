"""Writes `dot` as a call to the register-blocked function of product.h, on arrays of the sum's type."""

from functools import cache
from pathlib import Path
from string import Template

from frit._compiler import c_syntax, ir
from frit._compiler.cpu.scope import Scope, TileArray


def widen_factors(kernel: ir.Kernel) -> None:
    """Converts each factor once, to the type of the sum. `widen` is this emitter's own operation, for float8."""
    for region in list(kernel.body.regions()):
        ops = []
        for op in region.ops:
            if op.name == "dot" and op.operands[0].type is not op.result.type:
                format = op.attribute.format
                name, attribute = ("widen", format) if format in ("e4m3", "e5m2") else ("cast", None)
                wide = [ir.Value(op.result.type, factor.shape) for factor in op.operands[:2]]
                ops += [ir.defined(name, [factor], result, attribute) for factor, result in zip(op.operands, wide)]
                op.operands = (*wide, op.operands[2])
            ops.append(op)
        region.ops = ops


@cache
def _template() -> Template:
    return Template(Path(__file__).with_name("product.h").read_text("utf-8"))


class Products:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._functions: dict[str, str] = {}

    def definitions(self) -> str:
        return "".join(self._functions.values())

    def write(self, op: ir.Op, array: str) -> None:
        """Puts the result in that array, which may be the sum's. A `dot` without a sum starts from zero."""
        scope, dtype = self._scope, op.result.dtype
        type = "unsigned" if dtype.is_integer else c_syntax.memory_type(dtype)  # Only unsigned arithmetic wraps.
        (m, k), n = op.operands[0].shape, op.result.shape[1]
        name = f"product_{type}_{m}_{n}_{k}"
        self._functions[name] = _template().substitute(name=name, type=type, m=m, n=n, k=k)
        left, right, *sum = (
            f"({type}*){scope.arrays[value].name}" if value.size > 1 else f"({type}[]){{{scope.scalars[value]}}}"
            for value in op.operands
        )
        scope.writer.line(f"{name}(({type}*){array}, {sum[0] if sum else 0}, {left}, {right});")
        scope.settle(op.result, TileArray(array))
