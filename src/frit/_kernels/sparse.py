"""A matrix in compressed rows times a dense one. A position outside the arrays counts as no entry."""

# The tile language gives tiles and constants their attributes at run time.
# mypy: disable-error-code="attr-defined"

from typing import Any

from frit._compiler.language import core as tl
from frit._compiler.language.library import folds
from frit._dtypes import DType
from frit._kernels.positions import ceil_div, is_below
from frit._launch.jit import jit
from frit._launch.options import Options
from frit._launch.routine import Address, Invocation, routine
from frit._runtime.device import Device, Routine

_GPU_TILE, _WARP, _CPU_ROWS = 256, 32, 128


@jit
def bounds(starts: Any, rows: Any, height: Any, count: Any) -> Any:
    first, end = tl.load(starts + rows, rows < height, 0), tl.load(starts + rows + 1, rows < height, 0)
    return tl.maximum(first, 0), tl.minimum(end, count)


@jit
def rows_times_vector(
    arrays: Any, height: Any, depth: Any, count: Any, ROWS: tl.constexpr, LANES: tl.constexpr
) -> None:
    """Neighbouring lanes share a row."""
    data, columns, starts, dense, out = arrays
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    first, end = bounds(starts, rows, height, count)
    sums = tl.zeros((ROWS, LANES), out.dtype.element_ty)
    for done in range(0, folds.max(end - first), LANES):
        places = first[:, None] + done + tl.arange(0, LANES)[None, :]
        is_entry = places < end[:, None]
        column = tl.load(columns + places, is_entry, -1)
        sums += tl.load(data + places, is_entry, 0) * tl.load(dense + column, is_below(column, depth), 0)
    tl.store(out + rows, folds.sum(sums, 1), rows < height)


@jit
def rows_times_matrix(
    arrays: Any, height: Any, depth: Any, count: Any, width: Any, ROWS: tl.constexpr, LANES: tl.constexpr
) -> None:
    """Each lane has one element of the result."""
    data, columns, starts, dense, out = arrays
    across = (width + LANES - 1) // LANES
    rows = (tl.program_id(0) // across * ROWS + tl.arange(0, ROWS))[:, None]
    lanes = (tl.program_id(0) % across * LANES + tl.arange(0, LANES))[None, :]
    first, end = bounds(starts, rows, height, count)
    sums = tl.zeros((ROWS, LANES), out.dtype.element_ty)
    for done in range(folds.max(end - first)):
        is_entry = first + done < end
        column = tl.load(columns + first + done, is_entry, -1)
        terms = tl.load(dense + column.to(tl.int64) * width + lanes, is_below(column, depth) & (lanes < width), 0)
        sums += tl.load(data + first + done, is_entry, 0) * terms
    tl.store(out + rows.to(tl.int64) * width + lanes, sums, (rows < height) & (lanes < width))


@jit
def rows_in_turn(
    arrays: Any, height: Any, depth: Any, count: Any, width: Any, ROWS: tl.constexpr, LANES: tl.constexpr
) -> None:
    data, columns, starts, dense, out = arrays
    for row in range(tl.program_id(0) * ROWS, tl.minimum(tl.program_id(0) * ROWS + ROWS, height)):
        first, end = bounds(starts, row, height, count)
        for start in range(0, width, LANES):
            lanes = start if LANES == 1 else start + tl.arange(0, LANES)
            sums = tl.cast(lanes * 0, out.dtype.element_ty)
            for place in range(first, end):
                column = tl.load(columns + place)
                mask = is_below(column, depth) & (lanes < width)
                sums += tl.load(data + place) * tl.load(dense + column.to(tl.int64) * width + lanes, mask, 0)
            tl.store(out + row.to(tl.int64) * width + lanes, sums, lanes < width)


def sparse_product_routine(device: Device, dtype: DType, height: int, depth: int, count: int, width: int) -> Routine:
    """Of the `count` entries, their int32 columns, the rows' int32 starts, the dense matrix and the result."""
    arrays = tuple(Address(name, at) for at, name in enumerate((dtype.name, "int32", "int32", dtype.name, dtype.name)))
    shared = arrays, height, depth, count
    lanes = min(_WARP, 1 << (max(count // height, 1) - 1 if width == 1 else width - 1).bit_length())
    rows = _GPU_TILE // lanes
    if device.is_host:
        kernel, programs = rows_in_turn, ceil_div(height, _CPU_ROWS)
        arguments: Any = (*shared, width, _CPU_ROWS, 1 if width == 1 else lanes)
    elif width == 1:
        kernel, programs, arguments = rows_times_vector, ceil_div(height, rows), (*shared, rows, lanes)
    else:
        kernel, programs = rows_times_matrix, ceil_div(height, rows) * ceil_div(width, lanes)
        arguments = (*shared, width, rows, lanes)
    return routine(device, Invocation(kernel, programs, Options(), arguments))
