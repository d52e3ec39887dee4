"""A program's place in the grid. The runtime numbers programs in one row, with axis 0 running fastest."""

from typing import Any

from frit import _dtypes as dtypes
from frit._compiler.language import types
from frit._compiler.language.arguments import Parameter
from frit._compiler.language.library.elementwise import minimum
from frit._compiler.language.library.validation import integers, one_of
from frit._compiler.language.program import current
from frit._compiler.language.tensor import tensor, to_tensor


def _axis(axis: Any) -> int:
    return one_of("axis", *integers(axis), 0, 1, 2)


def num_programs(axis: Any) -> tensor:
    program, axis = current(), _axis(axis)
    if axis >= program.grid_rank:
        return to_tensor(1)
    return tensor(program.passed(Parameter("grid", axis=axis), dtypes.int32), types.int32)


def program_id(axis: Any) -> tensor:
    program, axis = current(), _axis(axis)
    if axis >= program.grid_rank:
        return to_tensor(0)
    number = program.program_id()
    if program.grid_rank > 1:
        number = number.to(dtypes.uint32)
        for faster in range(axis):
            number = number / num_programs(faster).tile.to(dtypes.uint32)
        if axis < program.grid_rank - 1:
            number = number.call("rem", num_programs(axis).tile.to(dtypes.uint32))
    return tensor(number.to(dtypes.int32), types.int32)


def swizzle2d(i: Any, j: Any, size_i: Any, size_j: Any, size_g: Any) -> tuple[Any, Any]:
    """Renumbers a matrix so that each band of `size_g` rows is walked column by column."""
    position, band_size = i * size_j + j, size_g * size_j
    first_row, in_band = position // band_size * size_g, position % band_size
    rows = minimum(size_i - first_row, size_g)
    return first_row + in_band % rows, in_band // rows
