"""How a fused kernel gets its arguments: as its parameters, or, in a batch, from its row of a table in memory.

A row has a word of 8 bytes for the number of the member's first program, and then one for each argument.
"""

from struct import Struct

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Builder, Tile
from frit._compiler.pipeline import format_of
from frit._fusion.kernels.signature import MOST_BATCHED, Signature
from frit._fusion.trace import VECTOR_BYTES

_WORD = dtypes.int64


def _declared(signature: Signature) -> list[tuple[ir.Type, int]]:
    """The type of each argument, and what divides it."""
    return [
        *((ir.Pointer(dtype.real), VECTOR_BYTES if aligned else 1) for dtype, aligned in signature.pointers),
        *((dtype.real, 1) for dtype in signature.scalars for _ in range(1 + (dtype.kind == "c"))),
        *((signature.index_dtype, divisor) for divisor in signature.divisors),
    ]


def table_layout(signature: Signature, rows: int) -> Struct:
    return Struct("@" + "".join(f"{format_of(type)}0q" for type, _ in [(_WORD, 1), *_declared(signature)]) * rows)


def _field(word: Tile, type: ir.Type, divisor: int) -> Tile:
    load = word.builder.load
    if isinstance(type, ir.Pointer):
        value, divisor = load(word).bitcast(type), divisor // type.element.itemsize
    else:
        value = load(word.bitcast(ir.Pointer(type)))
    return value.assume(ir.Promise((divisor,), (1,), (1,))) if divisor > 1 else value


def arguments_of(builder: Builder, signature: Signature) -> tuple[list[Tile], Tile]:
    """The arguments, and the program's number among those that have the same."""
    declared = _declared(signature)
    if not signature.batched:
        return [builder.parameter(*each) for each in declared], builder.program_id()
    table, rows = builder.parameter(ir.Pointer(_WORD), VECTOR_BYTES), builder.parameter(dtypes.int32)
    program, row, words = builder.program_id().to(_WORD), builder.constant(0, dtypes.int32), 1 + len(declared)
    for bit in reversed(range(MOST_BATCHED.bit_length() - 1)):
        further = row + (1 << bit)
        further = (further < rows).where(further, row)
        row = (builder.load(table.offset(further * words)) <= program).where(further, row)
    first, *fields = (table.offset(row * words + place) for place in range(words))
    return [_field(word, *each) for word, each in zip(fields, declared)], program - builder.load(first)
