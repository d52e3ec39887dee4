"""What the C and CUDA emitters share: types, literals, the expression for one element, and a writer of statements."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._dtypes import DType

_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long long"}
_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "and": "&", "or": "|", "xor": "^"}
_SYMBOLS |= {"shl": "<<", "shr": ">>", "lt": "<", "le": "<=", "eq": "==", "ne": "!="}

# Each stands before those that it calls.
HELPERS = {
    "frit_bf16_to_f32": "float frit_bf16_to_f32(unsigned short h) { return frit_from_bits_f32((unsigned)h << 16); }",
    "frit_f32_to_bf16": """unsigned short frit_f32_to_bf16(float x) {
  unsigned u = frit_bits_f32(x);
  return (unsigned short)((x != x ? u | 0x400000u : u + 0x7fffu + (u >> 16 & 1u)) >> 16);
}""",
    # Rounding to odd keeps a second, narrower rounding correct.
    "frit_f64_to_odd_f32": """float frit_f64_to_odd_f32(double x) {
  float near = (float)x;
  double back = near;
  unsigned u = frit_bits_f32(near) - (unsigned)(x < 0 ? back < x : back > x);
  return frit_from_bits_f32(u | (unsigned)(back != x));
}""",
    "frit_ipow": """unsigned long long frit_ipow(unsigned long long base, unsigned long long exponent) {
  unsigned long long result = 1;
  for (; exponent; exponent >>= 1, base *= base) result *= exponent & 1 ? base : 1;
  return result;
}""",
    "frit_gcd": """unsigned long long frit_gcd(unsigned long long a, unsigned long long b) {
  while (b) { unsigned long long rest = a % b; a = b; b = rest; }
  return a;
}""",
}


def memory_type(type: ir.Type) -> str:
    """Half types are carried as their bits, and a boolean in memory is a byte."""
    if isinstance(type, ir.Pointer):
        return f"{memory_type(type.element)}*"
    if type.kind == "f" and not type.is_half:
        return "float" if type is dtypes.float32 else "double"
    sign = "unsigned " if type.kind != "i" else "signed " if type.itemsize == 1 else ""
    return sign + _INTEGERS[type.itemsize]


def value_type(type: ir.Type) -> str:
    return "bool" if type is dtypes.bool_ else memory_type(type)


def from_memory(type: ir.Type, text: str) -> str:
    return f"{text} != 0" if type is dtypes.bool_ else text


def suffix(dtype: DType) -> str:
    return f"f{8 * dtype.itemsize}"


def literal(number: Any, dtype: DType) -> str:
    if dtype.kind == "b":
        return "true" if number else "false"
    if dtype.kind == "f":
        if math.isfinite(number):
            return f"({float(number)!r}{'f' if dtype is dtypes.float32 else ''})"
        bits = 0x7FC00000 if math.isnan(number) else 0x7F800000 | (number < 0) << 31
        return f"(({memory_type(dtype)})frit_from_bits_f32({bits:#x}u))"
    if dtype is dtypes.int32 and 0 <= number < 1 << 31:
        return str(number)
    digits = f"{number}ll" if abs(number) < 1 << 63 else f"{number % (1 << 64)}ull"
    return f"(({memory_type(dtype)}){digits})"


def _cast(text: str, source: DType, target: DType) -> str:
    if source.is_half:
        text, source = f"frit_{'f16' if source is dtypes.float16 else 'bf16'}_to_f32({text})", dtypes.float32
    if target is dtypes.float16:
        return f"frit_f32_to_f16({'frit_f64_to_odd_f32' if source is dtypes.float64 else '(float)'}({text}))"
    if target is dtypes.bfloat16:
        if source.is_integer and source.itemsize == 8:  # The low bits that a double lacks become one sticky bit.
            sticky = f"(({text} | (({text} & 2047) + 2047)) & ~2047ll)"
            text = f"((unsigned long long){text} + (1ull << 53) >> 54 ? {sticky} : {text})"
        is_exact = source is dtypes.float32 or source.itemsize < 4
        return f"frit_f32_to_bf16({'(float)' if is_exact else 'frit_f64_to_odd_f32'}({text}))"
    if target.kind == "b":
        return f"{text} != 0"
    if source.kind == "b":
        return f"{text} ? {literal(1, target)} : {literal(0, target)}"
    if source.kind == "f" and target.is_integer and target not in (dtypes.int32, dtypes.int64):
        # Through a wider signed type, so that a number out of range wraps, as it does in NumPy.
        if target is dtypes.uint64:
            return f"{text} < 0 ? (unsigned long long)(long long){text} : (unsigned long long){text}"
        text = f"({'long long' if target is dtypes.uint32 else 'int'}){text}"
    return f"({memory_type(target)}){text}"


def _bitcast(text: str, source: DType, target: DType) -> str:
    if source in (dtypes.float32, dtypes.float64):
        text = f"frit_bits_{suffix(source)}({text})"
    if target in (dtypes.float32, dtypes.float64):
        return f"frit_from_bits_{suffix(target)}({text})"
    return f"({memory_type(target)}){text}"


def expression(op: ir.Op, operands: Sequence[str]) -> str:
    """One element of an elementwise operation's result, from names or literals for its operands' elements."""
    name, a, b = op.name, operands[0], operands[-1]
    if name == "offset":
        return f"{a} + {b}"
    if name == "select":
        if op.result.type is dtypes.bool_:  # Vectorisers give up on a choice between masks.
            return f"({a} & {operands[1]}) | (!{a} & {b})"
        return f"{a} ? {operands[1]} : {b}"
    if name == "assume":
        return a
    if name == "bitcast" and any(isinstance(value.type, ir.Pointer) for value in (op.operands[0], op.result)):
        return f"({memory_type(op.result.type)}){a}"
    dtype = op.operands[0].dtype
    if name in ("cast", "bitcast"):
        return (_cast if name == "cast" else _bitcast)(a, dtype, op.result.dtype)
    if name in ir.MATH or name in ir.APPROXIMATE:
        return f"frit_{name}_{suffix(dtype)}({', '.join(operands)})"
    if name in ("ipow", "gcd"):
        return f"({memory_type(dtype)})frit_{name}({a}, {b})"
    if name == "not":
        return f"!{a}" if dtype.kind == "b" else f"~{a}"
    if name == "neg" and dtype.kind == "f":
        return f"-{a}"
    if dtype.is_integer and name in ("neg", "add", "sub", "mul", "shl"):  # Only unsigned arithmetic wraps in C.
        unsigned = "(unsigned long long)" if dtype.itemsize == 8 else "(unsigned)"
        wrapped = f"0u - {unsigned}{a}" if name == "neg" else f"{unsigned}{a} {_SYMBOLS[name]} {unsigned}{b}"
        return f"({memory_type(dtype)})({wrapped})"
    return f"{a} {_SYMBOLS[name.removesuffix('_nowrap')]} {b}"


def called(text: str) -> set[str]:
    return set(re.findall(r"\bfrit_\w+", text))


def helpers_for(text: str, qualifiers: str) -> str:
    wanted = called(text)
    return "".join(f"{qualifiers} {helper}\n" for name, helper in HELPERS.items() if name in wanted)


def arguments_struct(kernel: ir.Kernel) -> str:
    fields = "".join(f" {memory_type(param.type)} a{number};" for number, param in enumerate(kernel.body.params))
    return f"typedef struct {{{fields} }} Arguments;\n"


class Writer:
    """Statements in nested blocks. A pure expression is named once for as long as its block lasts."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._depth = 1
        self._count = 0
        self._named: dict[tuple[str, str], str] = {}

    def line(self, text: str) -> None:
        self.lines.append(text if text.startswith("#") else "  " * self._depth + text)

    def name(self, prefix: str = "v") -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def variable(self, type: ir.Type, text: str) -> str:
        name = self.name()
        self.line(f"{value_type(type)} {name} = {text};")
        return name

    def let(self, type: ir.Type, text: str) -> str:
        key = (value_type(type), text)
        if key not in self._named:
            self._named[key] = self.variable(type, text)
        return self._named[key]

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.line(f"{header} {{".lstrip())
        named, self._named = self._named, dict(self._named)
        self._depth += 1
        yield
        self._depth -= 1
        self._named = named
        self.line("}")

    def inline(self, region: ir.Region, arguments: Sequence[str], outer: dict[ir.Value, str]) -> list[str]:
        """The results of a combining function. `outer` names the scalars that it takes from the kernel."""
        names = dict(zip(region.params, arguments))
        for op in region.ops:
            if op.name == "constant":
                names[op.result] = literal(op.attribute, op.result.dtype)
            else:
                operands = [names.get(operand) or outer[operand] for operand in op.operands]
                names[op.result] = self.let(op.result.type, expression(op, operands))
        return [names.get(value) or outer[value] for value in region.yields]

    def text(self) -> str:
        return "\n".join(self.lines)
