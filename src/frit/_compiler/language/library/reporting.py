"""Writes what a kernel puts in its report buffer. `report.py` has the layout, and reads it."""

from collections.abc import Sequence

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Tile
from frit._compiler.language import report
from frit._compiler.language.arguments import Parameter
from frit._compiler.language.program import current


def _word(place: int) -> Tile:
    program = current()
    return program.passed(Parameter("report"), ir.Pointer(dtypes.int64)).offset(program.constant(place, dtypes.int32))


def fail_where(failed: Tile, error: type[Exception], message: str) -> None:
    program = current()
    number = len(program.report.checks)
    program.report.checks.append(report.Check(error, message, program.places))
    code = (report.FIRST_FAILURE - number) - (program.program_id().to(dtypes.int64) << report.CHECK_BITS)
    program.atomic(ir.Atomic("max"), _word(report.FAILURE), code, failed)


def record(site: report.Print, values: Sequence[Tile]) -> None:
    """`values` are tiles of int64."""
    program = current()
    program.report.prints.append(site)
    start = program.atomic(ir.Atomic("add"), _word(report.USED), program.constant(site.words, dtypes.int64))
    fits, place = start + site.words <= report.RECORD_WORDS, report.RECORDS
    header = [program.constant(len(program.report.prints), dtypes.int64), program.program_id().to(dtypes.int64)]
    for tile in (*header, *values):
        pointers = _word(place).offset(start)
        if tile.shape:
            pointers = pointers.offset(program.arange(tile.size, dtypes.int32))
        program.store(pointers, tile.reshape(pointers.shape), fits)
        place += tile.size
