"""Printing and asserting, at compile time and at run time."""

from typing import Any

from frit import _dtypes as dtypes
from frit._compiler.builder import Tile
from frit._compiler.language import report, types
from frit._compiler.language.conversions import bits_of
from frit._compiler.language.errors import CompileTimeAssertionFailure
from frit._compiler.language.library import reporting
from frit._compiler.language.library.validation import mask_of
from frit._compiler.language.program import current
from frit._compiler.language.tensor import described, tensor, to_tensor


def static_print(*values: Any, sep: str = " ", end: str = "\n", file: Any = None, flush: bool = False) -> None:
    print(*values, sep=sep, end=end, file=file, flush=flush)


def static_assert(cond: Any, msg: str = "") -> None:
    if not cond:
        raise CompileTimeAssertionFailure(f"static assertion failed{': ' if msg else ''}{msg}", current().places)


def device_assert(cond: Any, msg: str = "", mask: Any = None) -> None:
    """As in Triton, it is checked only when debugging: under FRIT_CHECK=1 or `debug=True`."""
    if not current().is_checked:
        return
    failed = ~to_tensor(cond if isinstance(cond, tensor) else bool(cond)).converted(types.int1)
    if (mask := mask_of(mask)) is not None:
        failed &= mask
    reporting.fail_where(failed.tile, AssertionError, f"assertion failed{': ' if msg else ''}{msg}")


def _printed(value: tensor, hex: bool) -> tuple[report.Printed, Tile]:
    if hex or value.dtype.is_ptr():
        bits = bits_of(value.tile)
        return report.Printed(value.shape, "uint64", f"#0{2 + 2 * bits.dtype.itemsize}x"), bits.to(dtypes.int64)
    if value.dtype.is_floating():
        return report.Printed(value.shape, "float64", "f"), value.converted(types.float64).tile.bitcast(dtypes.int64)
    view = "int64" if value.dtype.is_int_signed() else "uint64"
    return report.Printed(value.shape, view, "d"), value.tile.to(dtypes.int64)


def device_print(prefix: str, *args: Any, hex: bool = False) -> None:
    """Prints a line for each element, once the kernel has finished, in the order of the programs."""
    if not isinstance(prefix, str):
        raise TypeError(f"device_print expected a string first, got {described(prefix)}")
    if args:
        prefix = f"{prefix.removesuffix(' ').removesuffix(':')}: "
    values = [_printed(to_tensor(arg), hex) for arg in args]
    reporting.record(report.Print(prefix, tuple(printed for printed, _ in values)), [tile for _, tile in values])


def debug_barrier() -> None:
    current().barrier()
