"""The parameter lists of ElementwiseKernel and ReductionKernel, and how a call's arguments meet them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from frit._dtypes import DType
from frit._graph.record import allocate
from frit._graph.write import require_writable
from frit._primitives.form import Shape, form_of
from frit._runtime.choosing import default_device
from frit.cupy._ndarray import DOOR, ndarray
from frit.numpy._door import Foreign, dtype_of

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class Parameter(NamedTuple):
    name: str
    type: DType | str  # A letter is a placeholder.
    raw: bool
    is_const: bool


def identifier(name: Any, what: str) -> str:
    if not isinstance(name, str) or not _IDENTIFIER.fullmatch(name):
        raise ValueError(f"Invalid {what} name: {name!r}")
    return name


def _parameter(declaration: str, is_const: bool) -> Parameter:
    words = declaration.split()
    if len(words) < 2 or set(words[:-2]) - {"raw", "_non_const"}:
        raise ValueError(f"expected a parameter such as 'float32 x' or 'raw T x', got {declaration.strip()!r}")
    kind, name = words[-2:]
    try:
        element = identifier(kind, "type") if len(kind) == 1 else dtype_of(kind)
    except Foreign as error:
        raise TypeError(*error.args) from None
    return Parameter(
        identifier(name, "parameter"), element, "raw" in words[:-2], is_const and "_non_const" not in words
    )


def parse(inputs: str, outputs: str) -> tuple[tuple[Parameter, ...], tuple[Parameter, ...]]:
    ins, outs = (
        tuple(_parameter(each, is_const) for each in text.split(",") if text.strip())
        for text, is_const in ((inputs, True), (outputs, False))
    )
    if len({parameter.name for parameter in ins + outs}) < len(ins + outs):
        raise ValueError(f"expected parameters with different names, got {inputs!r} and {outputs!r}")
    return ins, outs


def operands_of(name: str, args: Sequence[Any], inputs: int, outputs: int) -> list[Any]:
    """Arrays and numbers."""
    if len(args) not in (inputs, inputs + outputs):
        raise TypeError(f"{name} takes {inputs} arguments, or {inputs + outputs} with its outputs; got {len(args)}")
    try:
        operands = list(map(DOOR.operand, args))
    except Foreign as error:
        raise TypeError(*error.args) from None
    if any(type(output) is not ndarray for output in operands[inputs:]):
        raise TypeError("Output arguments type must be cupy.ndarray")
    return operands


def placeholders(parameters: Sequence[Parameter], operands: Sequence[Any]) -> dict[Any, DType]:
    """Arrays decide them, and must have their parameters' types exactly. A number decides only what none does."""
    found: dict[Any, DType] = {}
    for parameter, operand in zip(parameters, operands):
        if type(operand) is ndarray:
            given, wanted = operand._form.dtype, parameter.type
            wanted = found.setdefault(wanted, given) if isinstance(wanted, str) else wanted
            if given is not wanted:
                raise TypeError(f"Type is mismatched: expected {wanted} for {parameter.name}, got {given}")
    for parameter, operand in zip(parameters, operands):
        if isinstance(parameter.type, str) and parameter.type not in found:
            found[parameter.type] = dtype_of(type(operand))
    for parameter in parameters:
        if isinstance(parameter.type, str) and parameter.type not in found:
            raise TypeError(f"no argument decides the type {parameter.type} of {parameter.name}")
    return found


def element_of(parameter: Parameter, types: dict[Any, DType]) -> DType:
    return types[parameter.type] if isinstance(parameter.type, str) else parameter.type


def outputs_for(
    parameters: Sequence[Parameter], given: Sequence[Any], types: dict[Any, DType], shape: Shape
) -> list[Any]:
    for parameter, output in zip(parameters, given):
        require_writable(output)
        if not parameter.raw and output.shape != shape:
            raise ValueError(f"Out shape is mismatched: expected {shape} for {parameter.name}, got {output.shape}")
    forms = (form_of(default_device(), element_of(parameter, types), shape) for parameter in parameters)
    return list(given) or [allocate(ndarray, form) for form in forms]
