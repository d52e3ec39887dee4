"""A kernel compiled for one kind of call on one device."""

from collections.abc import Iterable, Sequence
from typing import Any

from frit._compiler.language.arguments import Argument, Parameter
from frit._compiler.language.entry import lower
from frit._compiler.language.function import JitFunction
from frit._compiler.pipeline import argument_layout, compile_kernel
from frit._launch.errors import OutOfResources
from frit._launch.grid import Grid
from frit._launch.options import Options
from frit._launch.specialise import Call
from frit._launch.writes import written_parameters
from frit._runtime.device import Device, lock

MAX_THREADS = 1024


class Variant:
    """It has its source from the start. `load_all` runs the native compiler, for many at once."""

    def __init__(
        self, function: JitFunction, arguments: Sequence[Argument], options: Options, rank: int, device: Device
    ) -> None:
        self.name, self.options, self.rank, self.device = function.__name__, options, rank, device
        target = device.target
        if not device.is_host and options.num_warps * target.lanes > MAX_THREADS:
            raise OutOfResources(options.num_warps * target.lanes, MAX_THREADS, "threads")
        kernel, self.parameters, self.reads, self.report = lower(
            function, arguments, options.num_warps, options.num_stages, rank, options.debug
        )
        kernel.contracted = options.enable_fp_fusion
        written = (self.parameters[position] for position in written_parameters(kernel))
        self.written = [parameter.path for parameter in written if parameter.kind == "value"]
        self.pack = argument_layout(kernel).pack
        self.source = compile_kernel(kernel, target)
        if not device.is_host and self.source.shared_bytes > target.shared_bytes:
            raise OutOfResources(self.source.shared_bytes, target.shared_bytes, "shared memory")
        self.binary: Any = None

    def is_current(self) -> bool:
        """Whether the globals that were compiled in still have those values."""
        return all(read.is_current() for read in self.reads)

    def numbers(self, call: Call, grid: Grid, report_address: int = 0) -> list[int | float]:
        """What `pack` takes."""
        return [_number(parameter, call, grid, report_address) for parameter in self.parameters]


def _number(parameter: Parameter, call: Call, grid: Grid, report_address: int) -> int | float:
    kind, path, axis = parameter
    if kind == "value":
        return call.arrays[path].address if path in call.arrays else call.scalars[path]
    if kind == "grid":
        return grid[axis]
    if kind == "report":
        return report_address
    if kind in ("low", "high"):
        return call.arrays[path].span()[kind == "high"]
    descriptor = call.descriptors[path]
    return (descriptor.shape if kind == "shape" else descriptor.strides)[axis]


def load_all(variants: Iterable[Variant]) -> None:
    """They are all for one device."""
    with lock:
        if missing := [variant for variant in variants if variant.binary is None]:
            for variant, binary in zip(missing, missing[0].device.load([variant.source for variant in missing])):
                variant.binary = binary
