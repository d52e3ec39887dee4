"""What a kernel tells the host: printed values, failed assertions and accesses out of bounds.

The buffer is made of int64 words. `FAILURE` holds the greatest code of any failure, and `USED` counts the words that
records have claimed from `RECORDS` on. A record is its print's number plus one, the program, and each value's elements.
"""

import sys
from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from frit._compiler import ir
from frit._compiler.language.errors import Place

FAILURE, USED, RECORDS = 0, 1, 2
RECORD_HEADER = 2
RECORD_WORDS = 1 << 18
# A code is `FIRST_FAILURE - (program << CHECK_BITS | check)`, so the earliest check of the lowest program wins.
FIRST_FAILURE, CHECK_BITS = 1 << 62, 24


class Check(NamedTuple):
    error: type[Exception]
    message: str
    places: tuple[Place, ...]


class Printed(NamedTuple):
    """`view` is the NumPy type of its words, and `format` writes one."""

    shape: ir.Shape
    view: str
    format: str


class Print(NamedTuple):
    prefix: str
    values: tuple[Printed, ...]

    @property
    def words(self) -> int:
        return RECORD_HEADER + sum(prod(value.shape) for value in self.values)

    def lines(self, words: NDArray[numpy.int64]) -> Iterator[str]:
        if not self.values:
            yield self.prefix
        for number, value in enumerate(self.values):
            own, words = numpy.split(words, [prod(value.shape)])
            operand = f"(operand {number}) " if len(self.values) > 1 else ""
            for index, element in zip(numpy.ndindex(value.shape), own.view(value.view).tolist()):
                position = ", ".join(f"{i:{len(str(extent - 1))}}" for i, extent in zip(index, value.shape))
                yield f"idx ({position}) {self.prefix}{operand}{element:{value.format}}"


def _program_id(program: int, grid: tuple[int, ...]) -> tuple[int, int, int]:
    x, y, *_ = (*grid, 1)
    return program % x, program // x % y, program // (x * y)


class Report:
    def __init__(self, kernel: str) -> None:
        self.kernel = kernel
        self.checks: list[Check] = []
        self.prints: list[Print] = []

    @property
    def nbytes(self) -> int:
        return 8 * (RECORDS + RECORD_WORDS * bool(self.prints))

    def deliver(self, data: NDArray[numpy.uint8], grid: tuple[int, ...]) -> None:
        """Prints what the kernel printed, and raises what it found. `data` is the buffer after the launch."""
        words = data.view(numpy.int64)
        for program, site, values in sorted(self._records(words[RECORDS:]), key=lambda record: record[0]):
            for line in site.lines(values):
                print(f"pid {_program_id(program, grid)} {line}")
        if words[USED] > RECORD_WORDS:
            print(f"{self.kernel} printed more than {RECORD_WORDS} values; the rest are lost", file=sys.stderr)
        if words[FAILURE]:
            program, number = divmod(FIRST_FAILURE - int(words[FAILURE]), 1 << CHECK_BITS)
            check = self.checks[number]
            heading = f"kernel {self.kernel}, program {_program_id(program, grid)}: {check.message}"
            raise check.error("\n".join([heading, *(place.excerpt() for place in check.places)]))

    def _records(self, words: NDArray[numpy.int64]) -> Iterator[tuple[int, Print, NDArray[numpy.int64]]]:
        while words.size and words[0]:
            site = self.prints[words[0] - 1]
            yield int(words[1]), site, words[RECORD_HEADER : site.words]
            words = words[site.words :]
