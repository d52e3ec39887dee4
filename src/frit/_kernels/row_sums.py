"""Adds each row of a matrix into the row of a table that its index names: the gradient of an embedding."""

# The tile language gives tiles and constants their attributes at run time.
# mypy: disable-error-code="attr-defined"

from typing import Any

from frit._compiler.language import core as tl
from frit._dtypes import DType
from frit._kernels.positions import ceil_div
from frit._launch.jit import jit
from frit._launch.options import Options
from frit._launch.routine import Address, Invocation, routine
from frit._runtime.device import Device, Routine

CLEARED, ROWS, COLUMNS = 4096, 4, 128  # by one program


@jit
def clear_table(table: Any, size: Any, CLEARED: tl.constexpr) -> None:
    places = tl.program_id(0).to(tl.int64) * CLEARED + tl.arange(0, CLEARED)
    tl.store(table + places, tl.zeros((CLEARED,), table.dtype.element_ty), places < size)


@jit
def add_rows(
    rows: Any, indices: Any, table: Any, count: Any, width: Any, ROWS: tl.constexpr, COLUMNS: tl.constexpr
) -> None:
    across = (width + COLUMNS - 1) // COLUMNS
    numbers = tl.program_id(0).to(tl.int64) // across * ROWS + tl.arange(0, ROWS)
    columns = (tl.program_id(0) % across * COLUMNS + tl.arange(0, COLUMNS))[None, :]
    mask = (numbers < count)[:, None] & (columns < width)
    targets = tl.load(indices + numbers, numbers < count, 0)[:, None] * width + columns
    terms = tl.load(rows + numbers[:, None] * width + columns, mask, 0).to(table.dtype.element_ty)
    tl.atomic_add(table + targets, terms, mask, sem="relaxed")


@jit
def add_rows_in_order(rows: Any, indices: Any, table: Any, count: Any, width: Any, COLUMNS: tl.constexpr) -> None:
    """Each program has some columns to itself, so the sums are the same in every run."""
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    for number in range(count):
        target = table + tl.load(indices + number) * width + columns
        terms = tl.load(rows + number.to(tl.int64) * width + columns, columns < width, 0).to(table.dtype.element_ty)
        tl.store(target, tl.load(target, columns < width, 0) + terms, columns < width)


def row_sums_routine(device: Device, count: int, height: int, width: int, source: DType, result: DType) -> Routine:
    """Of `count` contiguous rows, their int64 indices, and the table of `height` rows."""
    table, across = Address(result.name, 2), ceil_div(width, COLUMNS)
    common = Address(source.name, 0), Address("int64", 1), table, count, width
    clearing = Invocation(clear_table, ceil_div(height * width, CLEARED), Options(), (table, height * width, CLEARED))
    if device.is_host:
        return routine(device, clearing, Invocation(add_rows_in_order, across, Options(), (*common, COLUMNS)))
    adding = Invocation(add_rows, ceil_div(count, ROWS) * across, Options(), (*common, ROWS, COLUMNS))
    return routine(device, clearing, adding)
