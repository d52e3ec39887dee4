"""Sorts a call's arguments into what is compiled in and what is passed, by Triton's rules."""

import inspect
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy

from frit import _dtypes as dtypes
from frit._compiler.language import types
from frit._compiler.language.arguments import (
    Argument,
    ConstantArgument,
    DescriptorArgument,
    PointerArgument,
    ScalarArgument,
    TupleArgument,
)
from frit._compiler.language.function import JitFunction
from frit._launch.arrays import Array, BareAddress, array_of
from frit._launch.descriptor import TensorDescriptor, checked_base

Path = tuple[int, ...]  # an argument's position, then its place in each tuple around it

DIVISOR = 16
_INTEGERS = (dtypes.int32, dtypes.int64, dtypes.uint64)
_PYTHON_TYPES = {"bool": "bool", "int": "int32", "float": "float32"}


class KernelParam(NamedTuple):
    num: int
    name: str
    is_constexpr: bool
    do_not_specialize: bool
    do_not_specialize_on_alignment: bool
    scalar: str | None  # the type that its annotation names
    pointee: str | None  # the same, where it is annotated as a pointer


def _named_type(annotation: Any) -> str | None:
    if isinstance(annotation, types.dtype):
        return annotation.long_name
    name = (annotation if isinstance(annotation, str) else getattr(annotation, "__name__", "")).rpartition(".")[2]
    return _PYTHON_TYPES.get(name) or (types.BY_NAME[name].long_name if name in types.BY_NAME else None)


def _annotated(annotation: Any) -> tuple[str | None, str | None]:
    if isinstance(annotation, types.pointer_type):
        return None, _named_type(annotation.element_ty)
    if isinstance(annotation, str) and annotation.startswith("*"):
        return None, _named_type(annotation[1:])
    return _named_type(annotation), None


def params_of(function: JitFunction, plain: Iterable[int | str], unaligned: Iterable[int | str]) -> list[KernelParam]:
    """`plain` and `unaligned` list, by name or position, the parameters that are to be specialised less."""
    plain, unaligned = set(plain), set(unaligned)
    return [
        KernelParam(
            num,
            name,
            name in function.constexpr_names,
            not plain.isdisjoint((num, name)),
            not unaligned.isdisjoint((num, name)),
            *_annotated(None if parameter.annotation is inspect.Parameter.empty else parameter.annotation),
        )
        for num, (name, parameter) in enumerate(function.signature.parameters.items())
    ]


def integer_type(value: int, candidates: Sequence[dtypes.DType] = _INTEGERS) -> str:
    for dtype in candidates:
        low, high = dtype.limits
        if low <= value <= high:
            return dtype.name
    raise OverflowError(f"expected an integer that fits {' or '.join(map(str, candidates))}, got {value}")


def integer_key(param: KernelParam) -> str:
    """The text of an expression of the integer `{p}`, which differs wherever `Call` treats two integers differently."""
    named = dtypes.BY_NAME.get(param.scalar or "")
    low, high = (named if named and named.is_integer else _INTEGERS[0]).limits
    small = f"(None if {{p}} == 1 else not {{p}} & {DIVISOR - 1})"
    return f"({small} if {low} <= {{p}} <= {high} else (integer_type({{p}}), {small}))"


def _constant(value: Any) -> ConstantArgument:
    if isinstance(value, types.constexpr):
        value = value.value
    if isinstance(value, numpy.generic):
        value = value.item()
    constant = ConstantArgument(value)
    try:
        hash(constant)
    except TypeError:
        raise TypeError(f"expected a constexpr that can be hashed, got {type(value).__name__}") from None
    return constant


class Call:
    """`arguments` is what to compile for. The three tables have what to pass."""

    def __init__(self, kernel: str, params: Sequence[KernelParam], values: Sequence[Any]) -> None:
        self.kernel, self._params = kernel, params
        self.scalars: dict[Path, int | float] = {}
        self.arrays: dict[Path, Array] = {}
        self.descriptors: dict[Path, TensorDescriptor] = {}
        arguments = []
        for param, value in zip(params, values):
            try:
                arguments.append(_constant(value) if param.is_constexpr else self._sort(param, (param.num,), value))
            except (TypeError, ValueError, OverflowError) as error:
                error.args = (f"{self.name_of((param.num,))}: {error}",)
                raise
        self.arguments = tuple(arguments)

    def name_of(self, path: Path) -> str:
        return f"argument {self._params[path[0]].name}{''.join(f'[{place}]' for place in path[1:])} of {self.kernel}"

    def _sort(self, param: KernelParam, path: Path, value: Any) -> Argument:
        if isinstance(value, numpy.generic):
            value = value.item()
        if isinstance(value, int) and param.pointee:
            return self._pointer(param, path, BareAddress(param.pointee, value))
        if isinstance(value, int | float):
            return self._scalar(param, path, value)
        if value is None or isinstance(value, str | types.constexpr | types.dtype | JitFunction):
            return _constant(value)
        if isinstance(value, tuple):
            items = tuple(self._sort(param, (*path, place), item) for place, item in enumerate(value))
            return TupleArgument(items, type(value) if hasattr(value, "_fields") else tuple)
        if isinstance(value, TensorDescriptor):
            self.descriptors[path], self.arrays[path] = value, checked_base(value)
            is_divisible = value.shape[-1] % DIVISOR == 0
            return DescriptorArgument(self.arrays[path].element, tuple(value.block_shape), value.padding, is_divisible)
        if (array := array_of(value)) is None:
            raise TypeError(f"expected an array, a number, None or a tuple of them; got {type(value).__name__}")
        return self._pointer(param, path, array)

    def _pointer(self, param: KernelParam, path: Path, array: Array) -> Argument:
        self.arrays[path] = array
        may_align = not (param.do_not_specialize or param.do_not_specialize_on_alignment)
        return PointerArgument(param.pointee or array.element, may_align and array.is_aligned())

    def _scalar(self, param: KernelParam, path: Path, value: int | float) -> Argument:
        self.scalars[path] = value
        if param.scalar and (param.scalar == "bool" or "float" in param.scalar):
            return ScalarArgument(param.scalar)
        if isinstance(value, float):
            if param.scalar:
                raise TypeError(f"expected an integer, as it is annotated {param.scalar}; got {value!r}")
            return ScalarArgument("float32")
        if not param.scalar and isinstance(value, bool):
            return ScalarArgument("bool")
        if not param.scalar and value == 1 and not param.do_not_specialize:
            return ConstantArgument(1)
        may_divide = not (param.do_not_specialize or param.do_not_specialize_on_alignment)
        kind = integer_type(value, [dtypes.BY_NAME[param.scalar]] if param.scalar else _INTEGERS)
        return ScalarArgument(kind, may_divide and value % DIVISOR == 0)
