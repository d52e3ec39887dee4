"""Binary search of one sorted row on a GPU, with a thread for each few wanted numbers. NaN is the greatest."""

# The tile language gives tiles, constants and annotations their meaning at run time.
# mypy: disable-error-code="attr-defined, valid-type"

from collections.abc import Callable
from typing import Any

from frit._compiler.language import core as tl
from frit._dtypes import DType
from frit._kernels.positions import ceil_div
from frit._launch.jit import jit
from frit._launch.options import Options
from frit._launch.routine import Address, Invocation, routine
from frit._runtime.device import Device

TILE = 512


@jit
def _is_before(a: Any, b: Any) -> Any:
    return (a < b) | ((b != b) & (a == a))


@jit(do_not_specialize=["length", "count"])
def bisect(
    row: Any, wanted: Any, places: Any, length: Any, count: tl.int64, RIGHT: tl.constexpr, TILE: tl.constexpr
) -> None:
    own = tl.program_id(0).to(tl.int64) * TILE + tl.arange(0, TILE)
    numbers = tl.load(wanted + own, mask=own < count, other=0)
    passed = tl.zeros((TILE,), length.dtype)
    while length > 0:
        step = length - (length >> 1)
        found = tl.load(row + passed + (step - 1))
        passed += tl.where(~_is_before(numbers, found) if RIGHT else _is_before(found, numbers), step, 0)
        length -= step
    tl.store(places + own, passed, mask=own < count)


def search_routine(device: Device, dtype: DType, length: int, count: int, right: bool) -> Callable[..., None]:
    """Of the row, the wanted numbers and the result."""
    element = "uint8" if dtype.kind == "b" else dtype.name
    arguments = (Address(element, 0), Address(element, 1), Address("int64", 2), length, count, right, TILE)
    return routine(device, Invocation(bisect, ceil_div(count, TILE), Options(4, 1), arguments))
