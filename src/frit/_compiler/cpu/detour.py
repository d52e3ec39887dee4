"""Lets a store of a row share its loop with loads, although it must not be seen by them.

Where the rows overlap, which is rare and known only at run time, the loop fills an array that is stored afterwards.
"""

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.cpu.body import Body, counters
from frit._compiler.cpu.scope import Scope
from frit._compiler.cpu.syntax import SIMD, counted


def _overlap(written: str, read: str, length: int) -> str:
    """Rows that are the same element for element do not count."""
    a, b, a_end, b_end = (f"(__UINTPTR_TYPE__)({row} + {end})" for end in (0, length) for row in (written, read))
    return f"({a} < {b_end} && {b} < {a_end} && ({a} != {b} || {a_end} != {b_end}))"


class Detour:
    def __init__(self, scope: Scope, store: ir.Op, loads: list[ir.Op]) -> None:
        """Chooses the `destination`, which is where the loop is to put the first element."""
        self._scope, (pointers, self._mask, values) = scope, store.operands
        body = Body(scope, scope.writer)
        self._row, *read = (body.first(op.operands[0]) for op in (store, *loads))
        tests = (_overlap(self._row, row, pointers.size) for row in read)
        self._taken = scope.writer.variable(dtypes.bool_, " || ".join(tests))
        self._array = scope.array_for(values)
        self.destination = scope.writer.variable(pointers.type, f"{self._taken} ? {self._array} : {self._row}")

    def finish(self) -> None:
        writer, index = self._scope.writer, counters(self._mask.shape)
        counter = max(index)
        with writer.block(f"if ({self._taken})"):
            writer.line(SIMD)
            with writer.block(counted(counter, 0, self._mask.size, dtypes.int32)):
                mask = Body(self._scope, writer).element(self._mask, index)
                writer.line(f"if ({mask}) {self._row}[{counter}] = {self._array}[{counter}];")
        self._scope.memory.release(self._array)
