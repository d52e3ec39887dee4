"""Writes `dot` and `transpose` as calls to the functions on vector types in the `.h` files beside this one."""

from functools import cache
from pathlib import Path
from string import Template

from frit._compiler import c_syntax, ir
from frit._compiler.cpu.scope import Scope, TileArray
from frit._dtypes import BY_NAME


@cache
def _template(routine: str) -> Template:
    return Template(Path(__file__).with_name(f"{routine}.h").read_text("utf-8"))


def _bits_of(value: ir.Value) -> str:
    return c_syntax.memory_type(BY_NAME[f"uint{8 * value.dtype.itemsize}"])


class Routines:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._definitions: dict[str, str] = {}

    def definitions(self) -> str:
        return "".join(self._definitions.values())

    def _define(self, routine: str, type: str, **extents: int) -> str:
        name = "_".join([routine, *type.split(), *map(str, extents.values())])
        self._definitions[name] = _template(routine).substitute(extents, name=name, type=type)
        return name

    def _elements(self, value: ir.Value, type: str) -> str:
        scope = self._scope
        return f"({type}*){scope.arrays[value].name}" if value.size > 1 else f"({type}[]){{{scope.scalars[value]}}}"

    def write(self, op: ir.Op, array: str) -> None:
        """Puts the result in that array. For a `dot` it may be the sum's, and one without a sum starts from zero."""
        rows, columns = op.operands[0].shape
        if op.name == "dot":
            # Only unsigned arithmetic wraps in C.
            type = _bits_of(op.result) if op.result.dtype.is_integer else c_syntax.memory_type(op.result.type)
            function = self._define("product", type, m=rows, n=op.result.shape[1], k=columns)
            arguments = [*(self._elements(value, type) for value in op.operands), "0"][:3]
        else:
            type = _bits_of(op.result)
            function = self._define("transpose", type, rows=rows, columns=columns)
            arguments = [self._elements(op.operands[0], type)]
        self._scope.writer.line(f"{function}(({type}*){array}, {', '.join(arguments)});")
        self._scope.settle(op.result, TileArray(array))
