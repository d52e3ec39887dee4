"""Writes an atomic operation on one element with the C compiler's built-in functions."""

from collections.abc import Sequence

from frit import _dtypes as dtypes
from frit._compiler import c_syntax, ir
from frit._dtypes import DType

_BUILT_IN = {"add": "fetch_add", "and": "fetch_and", "or": "fetch_or", "xor": "fetch_xor", "xchg": "exchange_n"}


def _combined(kind: str, dtype: DType, old: str, value: str) -> str:
    if kind != "add":
        return f"{old} {'>' if kind == 'max' else '<'} {value} ? {old} : {value}"
    if not dtype.is_half:
        return f"{old} + {value}"
    half = "f16" if dtype is dtypes.float16 else "bf16"
    return f"frit_f32_to_{half}(frit_{half}_to_f32({old}) + frit_{half}_to_f32({value}))"


def write_atomic(writer: c_syntax.Writer, op: ir.Op, operands: Sequence[str]) -> str:
    """Gives the name of the old value."""
    (pointer, mask, value), kind, dtype = operands[:3], op.attribute.kind, op.result.dtype
    order = "__ATOMIC_SEQ_CST" if op.attribute.ordered else "__ATOMIC_RELAXED"
    old = writer.variable(dtype, "0")
    with writer.block(f"if ({mask})"):
        if kind == "cas":
            writer.line(f"{old} = {operands[3]};")
            writer.line(f"__atomic_compare_exchange_n({pointer}, &{old}, {value}, 0, {order}, {order});")
        elif kind in _BUILT_IN and dtype.is_integer:
            writer.line(f"{old} = __atomic_{_BUILT_IN[kind]}({pointer}, {value}, {order});")
        else:
            new = writer.variable(dtype, "0")
            writer.line(f"__atomic_load({pointer}, &{old}, __ATOMIC_RELAXED);")
            writer.line(f"do {new} = {_combined(kind, dtype, old, value)};")
            writer.line(f"while (!__atomic_compare_exchange({pointer}, &{old}, &{new}, 1, {order}, __ATOMIC_RELAXED));")
    return old
