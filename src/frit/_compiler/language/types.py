"""Triton's types, with its names and queries, and the wrapper that marks a value as known at compile time."""

import operator
from collections.abc import Callable, Iterator, Sequence
from math import prod
from typing import Any

from frit import _dtypes as dtypes
from frit._compiler import ir

# For each float: its long name, its width, the bits of its mantissa and the bias of its exponent.
_FLOATS = {
    "fp8e4nv": ("float8e4nv", 8, 3, 7),
    "fp8e5": ("float8e5", 8, 2, 15),
    "fp8e4b8": ("float8e4b8", 8, 3, 8),
    "fp8e4b15": ("float8e4b15", 8, 3, 15),
    "fp8e5b16": ("float8e5b16", 8, 2, 16),
    "fp16": ("float16", 16, 10, 15),
    "bf16": ("bfloat16", 16, 7, 127),
    "fp32": ("float32", 32, 23, 127),
    "fp64": ("float64", 64, 52, 1023),
}
_SIGNED = {f"int{bits}": bits for bits in (8, 16, 32, 64)}
_UNSIGNED = {"int1": 1} | {f"u{name}": bits for name, bits in _SIGNED.items()}


def _is_one_of(*names: str) -> Callable[["dtype"], bool]:
    return lambda self: self.name in names


class dtype:
    """A scalar type. `long_name` is what `frit._dtypes` calls it, if it has it."""

    def __init__(self, name: str) -> None:
        self.name = self.long_name = name
        if name in _FLOATS:
            self.long_name, self.primitive_bitwidth, self.fp_mantissa_width, self.exponent_bias = _FLOATS[name]
        elif name in _SIGNED or name in _UNSIGNED:
            self.primitive_bitwidth = self.int_bitwidth = (_SIGNED | _UNSIGNED)[name]
            self.long_name = "bool" if name == "int1" else name
        elif name == "void":
            self.primitive_bitwidth = 0
        else:
            raise ValueError(f"expected one of {', '.join([*_FLOATS, *_SIGNED, *_UNSIGNED])} as a type, got {name!r}")

    is_fp8 = _is_one_of(*(name for name in _FLOATS if name.startswith("fp8")))
    is_fp8e4nv, is_fp8e5, is_fp8e4b8, is_fp8e4b15, is_fp8e5b16, is_fp16, is_bf16, is_fp32, is_fp64 = map(
        _is_one_of, _FLOATS
    )
    is_int8, is_int16, is_int32, is_int64 = map(_is_one_of, _SIGNED)
    is_int1, is_uint8, is_uint16, is_uint32, is_uint64 = map(_is_one_of, _UNSIGNED)
    is_floating = _is_one_of(*_FLOATS)
    is_standard_floating = _is_one_of("fp16", "bf16", "fp32", "fp64")
    is_int_signed = _is_one_of(*_SIGNED)
    is_int_unsigned = _is_one_of(*_UNSIGNED)
    is_int = _is_one_of(*_SIGNED, *_UNSIGNED)
    is_bool = _is_one_of("int1")
    is_void = _is_one_of("void")

    def is_ptr(self) -> bool:
        return isinstance(self, pointer_type)

    def is_block(self) -> bool:
        return isinstance(self, block_type)

    def get_int_min_value(self) -> int:
        return -(1 << self.int_bitwidth - 1) if self.is_int_signed() else 0

    def get_int_max_value(self) -> int:
        return (1 << self.int_bitwidth - self.is_int_signed()) - 1

    @property
    def scalar(self) -> "dtype":
        return self

    @property
    def itemsize(self) -> int:
        return self.primitive_bitwidth // 8

    @property
    def _held(self) -> dtypes.DType:
        """The type that holds its numbers in the IR."""
        if self.name in ("fp8e4nv", "fp8e5"):
            return dtypes.uint8
        if self.long_name not in dtypes.BY_NAME:
            raise TypeError(f"frit has no numbers of type {self}")
        return dtypes.BY_NAME[self.long_name]

    def __eq__(self, other: object) -> bool:
        other = unwrapped(other)
        return isinstance(other, dtype) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"triton.language.{self.long_name if self.is_floating() else self.name}"


class pointer_type(dtype):
    def __init__(self, element_ty: dtype, address_space: int = 1, const: bool = False) -> None:
        self.element_ty = checked_type(element_ty)
        if address_space != 1:
            raise ValueError(f"frit has only pointers to global memory (address space 1), got {address_space}")
        self.address_space, self.const = address_space, const
        self.name = self.long_name = f"{'const_' * const}pointer<{self.element_ty}>"
        self.primitive_bitwidth = 64

    def __repr__(self) -> str:
        return self.name


class block_type(dtype):
    def __init__(self, element_ty: dtype, shape: Sequence[int]) -> None:
        self.element_ty, self.shape = checked_type(element_ty), tuple(map(operator.index, shape))
        self.numel = prod(self.shape)
        self.name = self.long_name = f"<{list(self.shape)}, {self.element_ty}>"

    @property
    def scalar(self) -> dtype:
        return self.element_ty

    def get_block_shapes(self) -> tuple[int, ...]:
        return self.shape

    def __repr__(self) -> str:
        return self.name


class const:
    """As an annotation, says that a kernel does not write through a pointer."""


def _forwarded(function: Callable[[Any, Any], Any], swap: bool = False) -> Callable[["constexpr", Any], Any]:
    def method(self: "constexpr", other: Any) -> Any:
        return constexpr(function(unwrapped(other), self.value) if swap else function(self.value, unwrapped(other)))

    return method


class constexpr:
    """Outside a kernel it behaves as its value. Inside one it is unwrapped: every Python value is constant."""

    def __init__(self, value: Any) -> None:
        self.value: Any = unwrapped(value)

    __add__, __radd__ = _forwarded(operator.add), _forwarded(operator.add, True)
    __sub__, __rsub__ = _forwarded(operator.sub), _forwarded(operator.sub, True)
    __mul__, __rmul__ = _forwarded(operator.mul), _forwarded(operator.mul, True)
    __truediv__, __rtruediv__ = _forwarded(operator.truediv), _forwarded(operator.truediv, True)
    __floordiv__, __rfloordiv__ = _forwarded(operator.floordiv), _forwarded(operator.floordiv, True)
    __mod__, __rmod__ = _forwarded(operator.mod), _forwarded(operator.mod, True)
    __pow__, __rpow__ = _forwarded(operator.pow), _forwarded(operator.pow, True)
    __lshift__, __rlshift__ = _forwarded(operator.lshift), _forwarded(operator.lshift, True)
    __rshift__, __rrshift__ = _forwarded(operator.rshift), _forwarded(operator.rshift, True)
    __and__, __or__, __xor__ = map(_forwarded, (operator.and_, operator.or_, operator.xor))
    __lt__, __le__, __gt__, __ge__ = map(_forwarded, (operator.lt, operator.le, operator.gt, operator.ge))
    __getitem__ = _forwarded(operator.getitem)

    def __eq__(self, other: object) -> bool:
        return bool(self.value == unwrapped(other))

    def __hash__(self) -> int:
        return hash(self.value)

    def __neg__(self) -> "constexpr":
        return constexpr(-self.value)

    def __invert__(self) -> "constexpr":
        return constexpr(~self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __index__(self) -> int:
        return operator.index(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.value)

    def __repr__(self) -> str:
        return f"constexpr[{self.value}]"


def unwrapped(value: Any) -> Any:
    return value.value if isinstance(value, constexpr) else value


def checked_type(value: Any) -> dtype:
    value = unwrapped(value)
    if not isinstance(value, dtype):
        raise TypeError(f"expected a type such as tl.float32, got {value!r}")
    return value


def ir_type(type: dtype) -> ir.Type:
    return ir.Pointer(type.element_ty._held) if isinstance(type, pointer_type) else type._held


def get_int_dtype(bitwidth: int, signed: bool) -> dtype:
    return int1 if bitwidth == 1 else BY_NAME[f"{'' if signed else 'u'}int{bitwidth}"]


# Kernels compare types with `is` too, so the language uses only these.
_SCALARS = {name: dtype(name) for name in (*_FLOATS, *_SIGNED, *_UNSIGNED)}
float8e4nv, float8e5, float8e4b8, float8e4b15, float8e5b16 = (_SCALARS[name] for name in _FLOATS if "8" in name)
float16, bfloat16, float32, float64 = (_SCALARS[name] for name in ("fp16", "bf16", "fp32", "fp64"))
int8, int16, int32, int64 = (_SCALARS[name] for name in _SIGNED)
int1, uint8, uint16, uint32, uint64 = (_SCALARS[name] for name in _UNSIGNED)
void = dtype("void")
pi32_t = pointer_type(int32)
CONSTEXPR_0 = constexpr(0)

BY_LONG_NAME = {type.long_name: type for type in _SCALARS.values()}
# With the short spellings of signatures and annotations, such as "i32".
BY_NAME = BY_LONG_NAME | _SCALARS
BY_NAME |= {name.replace("uint", "u").replace("int", "i"): _SCALARS[name] for name in (*_SIGNED, *_UNSIGNED)}
