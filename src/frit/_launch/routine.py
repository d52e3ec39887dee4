"""One of frit's own kernels as a library routine: a function of addresses alone."""

from collections.abc import Callable
from typing import Any

from frit._launch.arrays import ALIGNMENT, BareAddress
from frit._launch.compiled import load_all
from frit._launch.grid import grid_of
from frit._launch.jit import JITFunction
from frit._launch.options import Options
from frit._launch.specialise import Call
from frit._runtime.device import Device


def routine(
    function: JITFunction[Any], device: Device, programs: int, options: Options, element: str, *rest: Any
) -> Callable[..., None]:
    """The kernel's first parameters are pointers to `element`, and `rest` are the others. Callers hold the lock."""
    grid = grid_of((programs,))
    variants: dict[tuple[bool, ...], tuple[Any, ...]] = {}  # by which of the addresses are aligned

    def variant(addresses: tuple[int, ...]) -> tuple[Any, ...]:
        call = Call(function.__name__, function.params, [*(BareAddress(element, at) for at in addresses), *rest])
        kernel = function._kernel(call, options, grid.rank, device)
        load_all([kernel])
        pointers = [(place, each.path[0]) for place, each in enumerate(kernel._parameters) if each.path in call.arrays]
        return kernel._binary, kernel._pack, kernel._numbers(call, grid), pointers

    def issue(*addresses: int) -> None:
        aligned = tuple(address % ALIGNMENT == 0 for address in addresses)
        binary, pack, numbers, pointers = variants.get(aligned) or variants.setdefault(aligned, variant(addresses))
        for place, operand in pointers:
            numbers[place] = addresses[operand]
        # An interrupted plan finds its place by the count of its own kernels, which this is not one of.
        launched = device.launched
        try:
            device.launch(binary, programs, pack(*numbers))
        finally:
            device.launched = launched

    return issue
