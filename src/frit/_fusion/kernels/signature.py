"""Separates what a kernel's source depends on from the numbers and addresses that it is given at launch."""

from math import prod
from typing import Any, NamedTuple

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._fusion.cutting.groups import SHORT, Role
from frit._fusion.kernels.kernel import Kernel, Place, Pointer, Store, Term
from frit._fusion.kernels.schedule import CPU_PROGRAM_COST, Schedule, ceil_div, cost_of
from frit._fusion.trace import VECTOR_BYTES
from frit._runtime.device import Target

NARROW = (1 << 31) - (1 << 20)  # Positions below this fit int32, with room for a last tile's overhang.
MOST_BATCHED = 256


class Given(NamedTuple):
    """An integer argument."""

    number: int
    divisor: int


Size = int | Given


class Signature(NamedTuple):
    """A kernel with its sizes, pointers and scalars replaced by the numbers of arguments. Equal ones share a binary."""

    extents: tuple[Size, ...]
    roles: tuple[Role, ...]
    terms: tuple[Term, ...]
    stores: tuple[Store, ...]
    schedule: Schedule
    looped: bool  # whether the folded axes take more than one tile
    steps: Size  # the tiles of the folded axes that one program takes
    tiles: Size  # the tiles of the outer axes that one program takes
    index_dtype: DType
    position_dtype: DType  # for positions along the folded axes
    pointers: tuple[tuple[DType, bool], ...]  # the type pointed to, and whether the address is aligned
    scalars: tuple[DType, ...]
    divisors: tuple[int, ...]  # one for each integer argument
    batched: bool = False  # whether a launch serves several calls, whose arguments are in a table


class Call(NamedTuple):
    """The arguments, in the order of the signature's pointers, scalars and integers."""

    signature: Signature
    programs: int
    pointers: list[Pointer]
    scalars: list[tuple[int, DType]]  # positions in the trace
    integers: list[int]


def call_of(kernel: Kernel, schedule: Schedule, target: Target) -> Call:
    gpu = target.lanes > 1
    pointers: dict[tuple[Pointer, DType], int] = {}
    scalars: dict[tuple[int, DType], int] = {}
    integers: dict[tuple[Any, int], Given] = {}
    width = VECTOR_BYTES // max(dtype.itemsize for _, dtype, _ in kernel.accesses())

    def given(meaning: Any, number: int) -> Given:
        divisor = width if gpu and number % width == 0 and meaning not in ("steps", "tiles") else 1
        return integers.setdefault((meaning, number), Given(len(integers), divisor))

    def size(meaning: Any, number: int) -> Size:
        return number if abs(number) <= SHORT else given(meaning, number)

    def lifted(place: Place) -> Any:
        strides = (size(axis, stride) for axis, stride in enumerate(place.strides))
        return Place(place.start and given("start", place.start), tuple(strides))  # type: ignore[arg-type]

    def pointer(bound: Pointer, dtype: DType) -> Any:
        return Pointer("argument", pointers.setdefault((bound, dtype), len(pointers)))

    def term_of(term: Term) -> Term:
        if term.kind == "scalar":
            return term._replace(detail=scalars.setdefault((term.detail, term.dtype), len(scalars)))
        return term._replace(
            pointer=term.pointer and pointer(term.pointer, term.dtype), place=term.place and lifted(term.place)
        )

    def tile_count(*roles: Role) -> int:
        return prod(ceil_div(kernel.extents[a], schedule.blocks[a]) for a in kernel.axes(*roles) if schedule.blocks[a])

    terms = tuple(map(term_of, kernel.terms))
    stores = tuple(
        store._replace(pointer=pointer(store.pointer, store.dtype), place=lifted(store.place))
        for store in kernel.stores
    )
    extents = tuple(
        given("pieces", extent) if role is Role.PIECE else size(("extent", axis), extent)
        for axis, (extent, role) in enumerate(zip(kernel.extents, kernel.roles))
    )
    looped = tile_count(Role.FOLDED) > 1 or Role.PIECE in kernel.roles
    steps = ceil_div(tile_count(Role.FOLDED), kernel.size(Role.PIECE))
    programs, tiles = tile_count(Role.OUTER, Role.PIECE), 1
    if not gpu:
        tiles = ceil_div(CPU_PROGRAM_COST, steps * prod(filter(None, schedule.blocks)) * max(cost_of(kernel), 4))
    farthest = max(
        abs(place.start) + sum(abs(stride) * extent for stride, extent in zip(place.strides, kernel.extents))
        for place in kernel.places()
    )
    narrow = 2 * max(farthest, *kernel.extents, programs, steps * kernel.size(Role.PIECE)) < NARROW
    step_count, tile_run = given("steps", steps) if looped else 1, 1 if gpu else given("tiles", tiles)
    is_split = Role.PIECE in kernel.roles or any(term.kind == "merge" for term in kernel.terms)
    signature = Signature(
        extents,
        kernel.roles,
        terms,
        stores,
        schedule._replace(pieces=1),
        looped,
        step_count,
        tile_run,
        dtypes.int32 if narrow and gpu else dtypes.int64,
        dtypes.int32 if kernel.size(Role.FOLDED) < NARROW and not is_split else dtypes.int64,
        tuple((dtype, gpu and bound in kernel.aligned) for bound, dtype in pointers),
        tuple(dtype for _, dtype in scalars),
        tuple(argument.divisor for argument in integers.values()),
    )
    return Call(
        signature,
        ceil_div(programs, tiles),
        [bound for bound, _ in pointers],
        list(scalars),
        [number for _, number in integers],
    )
