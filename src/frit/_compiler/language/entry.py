"""From a jit function and a description of its arguments to a kernel in the tile IR."""

from collections.abc import Sequence
from typing import NamedTuple

from frit._compiler import ir
from frit._compiler.language.arguments import Argument, Parameter
from frit._compiler.language.function import JitFunction
from frit._compiler.language.report import Report
from frit._compiler.language.scope import Read


class Lowered(NamedTuple):
    kernel: ir.Kernel
    parameters: tuple[Parameter, ...]  # one for each of the kernel's, in order
    reads: tuple[Read, ...]  # the globals that were compiled in
    report: Report | None  # if the kernel prints, asserts or checks its accesses


def lower(
    function: JitFunction, arguments: Sequence[Argument], warps: int, stages: int, grid_rank: int, checked: bool
) -> Lowered:
    """`arguments` has one entry for each of `function.arg_names`. Raises CompilationError."""
    raise NotImplementedError("the front end is not written")
