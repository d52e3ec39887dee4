"""From a jit function and a description of its arguments to a kernel in the tile IR."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from frit._compiler import ir
from frit._compiler.language import types
from frit._compiler.language.arguments import (
    Argument,
    ConstantArgument,
    DescriptorArgument,
    Parameter,
    PointerArgument,
    ScalarArgument,
)
from frit._compiler.language.conversions import working_type
from frit._compiler.language.function import JitFunction
from frit._compiler.language.library.blocks import make_tensor_descriptor
from frit._compiler.language.program import Origin, Program, current, writing
from frit._compiler.language.report import Report
from frit._compiler.language.scope import Outside, Read
from frit._compiler.language.statements import Frame
from frit._compiler.language.structure import imported, materialised, tuple_of
from frit._compiler.language.tensor import tensor

_ALIGNMENT = 16


class Lowered(NamedTuple):
    kernel: ir.Kernel
    parameters: tuple[Parameter, ...]  # one for each of the kernel's, in order
    reads: tuple[Read, ...]  # the globals that were compiled in
    report: Report | None  # if the kernel prints, asserts or checks its accesses


def _passed(parameter: Parameter, type: types.dtype, divisor: int = 1) -> tensor:
    return tensor(current().passed(parameter, types.ir_type(type), divisor), type)


def _pointer(element: str, aligned: bool, origin: Origin) -> tensor:
    type = types.pointer_type(types.BY_LONG_NAME[element])
    tile = _passed(Parameter("value", origin.path), type, _ALIGNMENT if aligned else 1).tile
    return tensor(tile, type, frozenset([origin]))


def _descriptor(argument: DescriptorArgument, origin: Origin) -> Any:
    base, last = _pointer(argument.element, True, origin), len(argument.block_shape) - 1
    divisors = [1] * last + [_ALIGNMENT if argument.divisible else 1]
    shape = [_passed(Parameter("shape", origin.path, axis), types.int32, n) for axis, n in enumerate(divisors)]
    step = _ALIGNMENT // max(types.BY_LONG_NAME[argument.element].itemsize, 1)
    strides = [_passed(Parameter("stride", origin.path, axis), types.int64, step) for axis in range(last)]
    return make_tensor_descriptor(base, shape, [*strides, 1], argument.block_shape, argument.padding)


def _value(argument: Argument, origin: Origin, is_constexpr: bool) -> Any:
    if isinstance(argument, ConstantArgument):
        value = imported(argument.value)
        is_specialised = type(argument.value) is int and value == 1 and not is_constexpr
        return materialised(value) if is_specialised else value
    if isinstance(argument, PointerArgument):
        return _pointer(argument.element, argument.aligned, origin)
    if isinstance(argument, ScalarArgument):
        scalar = types.BY_LONG_NAME[argument.type]
        divisor = _ALIGNMENT if argument.divisible else 1
        return _passed(Parameter("value", origin.path), working_type(scalar), divisor).converted(scalar)
    if isinstance(argument, DescriptorArgument):
        return _descriptor(argument, origin)
    origins = [Origin((*origin.path, place), f"{origin.name}[{place}]") for place in range(len(argument.items))]
    return tuple_of(argument.type, [_value(item, inner, is_constexpr) for item, inner in zip(argument.items, origins)])


def lower(
    function: JitFunction, arguments: Sequence[Argument], warps: int, stages: int, grid_rank: int, checked: bool
) -> Lowered:
    """`arguments` has one entry for each of `function.arg_names`. Raises CompilationError.

    `checked` guards each access to memory, and turns on run-time assertions.
    """
    program = Program(function.__name__, warps, stages, grid_rank, checked)
    outside = Outside()
    with writing(program):
        frame = Frame(function, {}, outside, ())
        for place, (name, argument) in enumerate(zip(function.arg_names, arguments, strict=True)):
            try:
                frame.variables[name] = _value(argument, Origin((place,), name), name in function.constexpr_names)
            except (TypeError, ValueError) as error:
                frame.blame(function.definition, ValueError(f"the argument `{name}`: {error}"))
        frame.finish(function.definition.body)
    report = program.report if Parameter("report") in program.parameters else None
    return Lowered(program.kernel, tuple(program.parameters), tuple(outside.reads.values()), report)
