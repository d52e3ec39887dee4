"""The tile IR.

A kernel is one program, run many times with different program ids. Its values are tiles: immutable blocks of elements
whose extents are powers of two. A tile of shape () is a scalar. Control flow is structured and depends on scalars only,
so on a GPU all threads of a program take the same way.

    operation    operands                    attribute     regions
    constant                                 the number
    program_id
    arange                                                              0, 1, ... along its one axis
    broadcast    tile                                                   same rank, or from a scalar
    reshape      tile
    permute      tile                        the axes
    ELEMENTWISE  tiles of one shape
    load         pointers, mask[, other]                                without `other`, masked elements are undefined
    store        pointers, mask, values
    atomic       pointers, mask, values      "add", "max"
    reduce       tiles                       the axis      combine      the axis stays, with extent 1
    scan         tiles                       the axis      combine      inclusive
    for          start, stop, step, carried                body         the step is positive
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import prod
from typing import Any, NamedTuple

from frit._dtypes import DType


class Pointer(NamedTuple):
    element: DType

    def __repr__(self) -> str:
        return f"*{self.element}"


Type = DType | Pointer
Shape = tuple[int, ...]

VIEWS = frozenset({"broadcast", "reshape", "permute"})
EFFECTS = frozenset({"store", "atomic"})
COMPARISONS = frozenset({"lt", "le", "eq", "ne"})
# Functions of float32 or float64, with the names and the special cases of C's, and how many operands each takes.
MATH = {
    **dict.fromkeys(("sqrt", "rsqrt", "cbrt", "fabs", "floor", "ceil", "trunc", "rint"), 1),
    **dict.fromkeys(("exp", "exp2", "expm1", "log", "log2", "log10", "log1p"), 1),
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan"), 1),
    **dict.fromkeys(("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"), 1),
    **dict.fromkeys(("pow", "atan2", "hypot", "fmod", "copysign", "nextafter"), 2),
}
# Integers wrap, except in the `_nowrap` forms, whose results are known to fit. `div` and `rem` truncate as in C.
# The caller keeps divisors and shift counts in range. `ipow` takes an exponent that is not negative.
ARITHMETIC = {
    **dict.fromkeys(("neg", "not"), 1),
    **dict.fromkeys(("add", "sub", "mul", "div", "rem", "add_nowrap", "mul_nowrap", "ipow", "gcd"), 2),
    **dict.fromkeys(("and", "or", "xor", "shl", "shr"), 2),
}
ELEMENTWISE = frozenset({*MATH, *ARITHMETIC, *COMPARISONS, "select", "cast", "bitcast", "offset"})


class Value:
    """A tile, defined by `op`, or a parameter of a region when that is None."""

    __slots__ = ("op", "shape", "type")

    def __init__(self, type: Type, shape: Shape = (), op: "Op | None" = None) -> None:
        self.type, self.shape, self.op = type, shape, op

    @property
    def dtype(self) -> DType:
        if isinstance(self.type, Pointer):
            raise TypeError(f"expected numbers, got pointers to {self.type.element}")
        return self.type

    @property
    def size(self) -> int:
        return prod(self.shape)


@dataclass(eq=False, slots=True)
class Region:
    params: list[Value] = field(default_factory=list)
    ops: list["Op"] = field(default_factory=list)
    yields: list[Value] = field(default_factory=list)

    def walk(self) -> Iterator["Op"]:
        """Every operation, each before those nested in it."""
        for op in self.ops:
            yield op
            for region in op.regions:
                yield from region.walk()


@dataclass(eq=False, slots=True)
class Op:
    name: str
    operands: tuple[Value, ...]
    attribute: Any = None
    regions: tuple[Region, ...] = ()
    results: tuple[Value, ...] = ()

    @property
    def result(self) -> Value:
        return self.results[0]


@dataclass(eq=False)
class Kernel:
    """Within a program, a load and a store may touch the same memory only element for element."""

    name: str
    body: Region = field(default_factory=Region)
    warps: int = 4
    # A power of two that divides a parameter: an integer's value, or a pointer's address in bytes.
    divisors: dict[Value, int] = field(default_factory=dict)
