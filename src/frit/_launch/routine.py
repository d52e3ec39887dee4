"""Some of frit's own kernels as one library routine: a function of addresses and run-time scalars alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from frit._launch.arrays import ALIGNMENT, BareAddress
from frit._launch.grid import grid_of
from frit._launch.jit import JITFunction
from frit._launch.options import Options
from frit._launch.specialise import Call, Path
from frit._launch.variant import Variant, load_all
from frit._runtime.device import Device

SCRATCH = -1  # as a position: memory that lasts for one call of the routine
_ANY_NUMBER = 3  # Nothing is compiled in for it, as would be for 1 or a multiple of 16.


@dataclass(frozen=True)
class Address:
    """A pointer to `element`, `shift` bytes on from the address that the routine is given at `position`."""

    element: str
    position: int
    shift: int = 0


@dataclass(frozen=True)
class Number:
    """The scalar that the routine is given at `position`. The annotation of the kernel's parameter is its type."""

    position: int


class Invocation(NamedTuple):
    """`arguments` has all of the kernel's, in order. An Address or a Number may lie inside a tuple."""

    function: JITFunction[Any]
    programs: int
    options: Options
    arguments: Sequence[Any]


class _Launch(NamedTuple):
    variant: Variant
    programs: int
    numbers: list[Any]
    blanks: list[tuple[int, int, int]]  # a place in `numbers`, the position that fills it, and the shift


def _filled(argument: Any, path: Path, misaligned: dict[int, int], blanks: dict[Path, tuple[int, int]]) -> Any:
    """The argument with stand-ins for what each call supplies. Notes those in `blanks`."""
    if isinstance(argument, Address):
        blanks[path] = argument.position, argument.shift
        return BareAddress(argument.element, misaligned.get(argument.position, 0) + argument.shift)
    if isinstance(argument, Number):
        blanks[path] = argument.position, 0
        return _ANY_NUMBER
    if isinstance(argument, tuple):
        items = [_filled(item, (*path, place), misaligned, blanks) for place, item in enumerate(argument)]
        return type(argument)(*items) if hasattr(argument, "_fields") else tuple(items)
    return argument


def _prepared(device: Device, invocation: Invocation, misaligned: dict[int, int]) -> _Launch:
    function, programs, options, arguments = invocation
    blanks: dict[Path, tuple[int, int]] = {}
    values = [_filled(argument, (place,), misaligned, blanks) for place, argument in enumerate(arguments)]
    call, grid = Call(function.__name__, function.params, values), grid_of((programs,))
    variant = function._kernel(call, options, grid.rank, device)._variant
    places = [(place, *blanks[each.path]) for place, each in enumerate(variant.parameters) if each.path in blanks]
    return _Launch(variant, programs, variant.numbers(call, grid), places)


def _positions(arguments: Sequence[Any]) -> set[int]:
    nested = (_positions(argument) for argument in arguments if isinstance(argument, tuple))
    return {argument.position for argument in arguments if isinstance(argument, Address)}.union(*nested)


def routine(device: Device, *invocations: Invocation, scratch_bytes: int = 0) -> Callable[..., None]:
    """A function that launches the kernels in order. Its callers hold the lock.

    They are compiled now, together, for aligned addresses, and again by the first call that has others.
    """
    pointers = sorted({position for each in invocations for position in _positions(each.arguments)} - {SCRATCH})
    prepared: dict[tuple[int, ...], list[_Launch]] = {}  # by how far each address is from being aligned

    def launches_for(remainders: tuple[int, ...]) -> list[_Launch]:
        if remainders not in prepared:
            launches = [_prepared(device, each, dict(zip(pointers, remainders))) for each in invocations]
            load_all(dict.fromkeys(launch.variant for launch in launches))
            prepared[remainders] = launches
        return prepared[remainders]

    aligned = launches_for(())

    def issue(*given: Any) -> None:
        launches = aligned
        for position in pointers:
            if given[position] % ALIGNMENT:
                launches = launches_for(tuple(given[position] % ALIGNMENT for position in pointers))
                break
        if scratch_bytes:
            scratch = device.allocate(scratch_bytes)
            given += (scratch.address,)
        for variant, programs, numbers, blanks in launches:
            for place, position, shift in blanks:
                numbers[place] = given[position] + shift
            device.launch(variant.binary, programs, variant.pack(*numbers))

    return issue
