"""The tile IR.

A kernel is one program, run many times with different program ids. Its values are tiles: immutable blocks of elements
whose extents are powers of two. A tile of shape () is a scalar. Control flow is structured and depends on scalars only,
so on a GPU all threads of a program take the same way.

    operation    operands                      attribute      regions
    constant                                   the number
    program_id
    arange                                                                  0, 1, ... along its one axis
    broadcast    tile                                                       same rank, or from a scalar
    reshape      tile
    permute      tile                          the axes
    ELEMENTWISE  tiles of one shape
    assume       tile                          a Promise                    the same tile
    load         pointers, mask[, other]                                    without `other`, masked ones are undefined
    store        pointers, mask, values
    atomic       pointers, mask, values[, if]  an Atomic                    gives the old values, 0 where masked
    barrier                                                                 orders the program's own loads and stores
    fence                                                                   sends stores out; later loads are fresh
    reduce       tiles                         the axis       combine       the axis stays, with extent 1
    scan         tiles                         the axis       combine       inclusive
    dot          left, right, sum              a Product                    sum + left @ right, of two axes each
    for          start, stop, step, carried    stages or None body          the step is positive
    while        carried                                      test, body    the test yields one boolean
    if           condition                                    then, else

Three more are for frit's own kernels, on a GPU alone:

    shared                                     the count                    a pointer to the program's own memory
    tickets      pointers, labels              their bits                   see `language/library/cooperation.py`
    box          loaded tile, map, place                                    the same tile; see there too
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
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
EFFECTS = frozenset({"store", "atomic", "tickets", "barrier", "fence"})
COMPARISONS = frozenset({"lt", "le", "eq", "ne"})
# Functions of float32 or float64, with the names and the special cases of C's, and how many operands each takes.
MATH = {
    **dict.fromkeys(("sqrt", "rsqrt", "cbrt", "fabs", "floor", "ceil", "trunc", "rint"), 1),
    **dict.fromkeys(("exp", "exp2", "expm1", "log", "log2", "log10", "log1p"), 1),
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan"), 1),
    **dict.fromkeys(("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"), 1),
    **dict.fromkeys(("pow", "atan2", "hypot", "fmod", "copysign", "nextafter", "fmax", "fmin"), 2),
    "erf": 1,
    "fma": 3,  # It may round twice on a processor without the instruction.
}
# Of float32, each to about 2 ulp of its result or its argument; a GPU may also flush subnormal numbers to zero.
APPROXIMATE = {f"fast_{name}": name for name in ("exp", "exp2", "div", "sqrt")}
# Integers wrap, except in the `_nowrap` forms, whose results are known to fit. `div` and `rem` truncate as in C.
# The caller keeps divisors and shift counts in range. `ipow` takes an exponent that is not negative.
ARITHMETIC = {
    **dict.fromkeys(("neg", "not"), 1),
    **dict.fromkeys(("add", "sub", "mul", "div", "rem", "add_nowrap", "mul_nowrap", "ipow", "gcd"), 2),
    **dict.fromkeys(("and", "or", "xor", "shl", "shr"), 2),
    **{fast: 1 + (name == "div") for fast, name in APPROXIMATE.items()},
}
ELEMENTWISE = frozenset({*MATH, *ARITHMETIC, *COMPARISONS, "select", "cast", "bitcast", "offset", "assume"})
FOLDS = frozenset({"reduce", "scan"})
CONTROL = frozenset({"for", "while", "if"})


class Promise(NamedTuple):
    """For each axis: aligned groups of `contiguity` elements count up by one, each from a multiple of `divisor`, and
    groups of `constancy` are all the same. For a scalar, `divisor` has one entry. Pointers count elements.
    """

    divisor: Shape
    contiguity: Shape
    constancy: Shape


class Atomic(NamedTuple):
    """`add` takes 32- and 64-bit integers and every float; the others 32- and 64-bit integers. `cas` writes `values`
    where memory equals its last operand. An `ordered` one is also a fence: it acquires and releases.
    """

    kind: str  # add, max, min, and, or, xor, xchg or cas
    ordered: bool = False


class Product(NamedTuple):
    """What the factors of a `dot` are, and so the type of its sum:

    float16, bfloat16, float32 and tf32 (float32, of which 10 bits of mantissa need count) sum in float32;
    e4m3 and e5m2 (float8, held as uint8) too; int8 sums in int32, and float64 in itself.
    """

    format: str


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

    def regions(self) -> Iterator["Region"]:
        """This one and all that are nested in it."""
        yield self
        for op in self.walk():
            yield from op.regions

    def uses(self) -> Counter[Value]:
        operands = (operand for op in self.walk() for operand in op.operands)
        return Counter(chain(operands, *(region.yields for region in self.regions())))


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


def defined(name: str, operands: Sequence[Value], result: Value, attribute: Any = None) -> Op:
    """For passes: a new operation that defines `result`, which may have had users and another definition."""
    result.op = Op(name, tuple(operands), attribute, (), (result,))
    return result.op


@dataclass(eq=False)
class Kernel:
    """A `fused` kernel is rounded exactly as written, and its loads and stores meet only element for element. In any
    other, a product and a sum may become one `fma`, addresses do not overflow, and each load or store is done for the
    whole tile before the next; on a GPU, that holds between threads only across a `barrier`.
    """

    name: str
    body: Region = field(default_factory=Region)
    warps: int = 4
    stages: int = 3  # how many turns of a loop may have their operands of `dot` in flight at once
    resident: int = 0  # how many programs should fit on a GPU's multiprocessor; 0 leaves it to the compiler
    fused: bool = False
    contracted: bool = True  # False keeps products and sums apart in a kernel that is not `fused`
    # A power of two that divides a parameter: an integer's value, or a pointer's address in bytes.
    divisors: dict[Value, int] = field(default_factory=dict)
