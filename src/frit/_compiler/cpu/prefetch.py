"""Asks for the row that a load or a store will want next, so that memory stays busy while a program computes.

The guess is that the row moves as far as it did last time, whether from program to program or from turn to turn.
"""

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.cpu.body import Body
from frit._compiler.cpu.scope import CACHE_LINE, Scope

_LONGEST_ROW = 1 << 15  # elements; a longer one might leave the second-level cache before it is wanted
_NEAR_BYTES = 4096  # A row of this size goes all the way to the first-level cache.


class Prefetch:
    def __init__(self, scope: Scope, access: ir.Op) -> None:
        pointers = access.operands[0]
        assert isinstance(pointers.type, ir.Pointer)
        self._writer, self._width, self._writes = scope.writer, pointers.type.element.itemsize, access.name == "store"
        self._locality = 3 if pointers.size * self._width <= _NEAR_BYTES else 2
        row = scope.writer.variable(dtypes.int64, f"(long long){Body(scope, scope.writer).first(pointers)}")
        last = scope.writer.name("last")
        scope.memory.declare(f"long long {last} = 0;")
        self._guess = scope.writer.variable(dtypes.int64, f"{last} ? {row} + ({row} - {last}) : {row}")
        scope.writer.line(f"{last} = {row};")

    def write(self, start: str, count: int) -> None:
        """For that many elements of the next row."""
        for offset in range(0, count * self._width, CACHE_LINE):
            address = f"(char*){self._guess} + {start} * {self._width}ll + {offset}"
            self._writer.line(f"__builtin_prefetch({address}, {int(self._writes)}, {self._locality});")


def prefetches_for(scope: Scope, accesses: list[ir.Op]) -> list[Prefetch]:
    """For the rows that move, and that no earlier nest asks for."""
    found = []
    for access in accesses:
        pointers = access.operands[0]
        is_new = pointers not in scope.tiles.fixed and pointers not in scope.prefetched
        if is_new and pointers.size <= _LONGEST_ROW and scope.tiles.is_plain_row(access):
            scope.prefetched.add(pointers)
            found.append(Prefetch(scope, access))
    return found
