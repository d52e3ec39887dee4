"""Loads, stores and atomics."""

from frit import _dtypes as dtypes
from frit._compiler import c_syntax, ir
from frit._compiler.gpu.layout import Layout, combinations
from frit._compiler.gpu.registers import Registers
from frit._compiler.gpu.vectors import Vector
from frit._compiler.passes.contraction import is_zero

_ATOMICS = {
    "add": "Add",
    "max": "Max",
    "min": "Min",
    "and": "And",
    "or": "Or",
    "xor": "Xor",
    "xchg": "Exch",
    "cas": "CAS",
}


def _guard(*conditions: str | None) -> str:
    tested = " & ".join(condition for condition in conditions if condition not in (None, "true") and condition)
    return f"if ({tested}) " if tested else ""


def load_or_store(op: ir.Op, registers: Registers, layout: Layout, width: int) -> None:
    writer, firsts = registers.writer, combinations(layout.registers)[::width]
    pointers, masks = (registers.elements(operand, layout.threads, firsts) for operand in op.operands[:2])
    zeros = len(op.operands) < 3 or is_zero(op.operands[2])
    data = ["0"] * width * len(firsts) if zeros else registers.all(op.operands[2], layout)
    vector, loaded = Vector((op.results or op.operands[2:])[0].type, width), []
    owner = registers.exchange.is_first_holder(layout.threads) if op.name == "store" else None
    for number, (pointer, mask) in enumerate(zip(pointers, masks)):
        values = vector.packed(data[number * width : (number + 1) * width])
        cell = f"*frit_global<{vector.type}>({pointer})"
        if op.name == "store":
            writer.line(f"{_guard(mask, owner)}{cell} = {values};")
        else:
            name = writer.name()
            writer.line(f"{vector.type} {name} = {values}; {_guard(mask)}{name} = {cell};")
            loaded += vector.elements(name)
    if op.name == "load":
        registers.define(op.result, layout, loaded)


def _atomic_call(kind: str, dtype: dtypes.DType, pointer: str, operands: tuple[str, ...]) -> str:
    if dtype.is_half:
        return f"frit_atomic_add_{'f16' if dtype is dtypes.float16 else 'bf16'}({pointer}, {operands[0]})"
    signless = dtype.is_integer and kind not in ("max", "min")
    cell = c_syntax.memory_type(dtypes.integer("u", dtype.itemsize) if signless else dtype)
    values = ", ".join(f"({cell}){operand}" for operand in reversed(operands))
    return f"atomic{_ATOMICS[kind]}(frit_global<{cell}>({pointer}), {values})"


def atomic(op: ir.Op, registers: Registers, layout: Layout, is_used: bool) -> None:
    """One of the threads that hold an element does it, and tells the others."""
    writer, exchange, (kind, ordered) = registers.writer, registers.exchange, op.attribute
    dtype, owner = op.result.dtype, exchange.is_first_holder(layout.threads)
    elements = list(zip(*(registers.all(operand, layout) for operand in op.operands)))
    if ordered:
        writer.line("__threadfence(); __syncthreads();")
    olds = [writer.variable(dtype, "0") for _ in elements]
    for old, (pointer, mask, *operands) in zip(olds, elements):
        writer.line(f"{_guard(mask, owner)}{old} = {_atomic_call(kind, dtype, pointer, tuple(operands))};")
    if ordered:
        writer.line("__threadfence();")
    if is_used and owner:
        held = {number: [old] for number, old in zip(combinations(layout.registers), olds)}
        olds = [
            names[0]
            for names in exchange.through_shared([dtype], held, layout.threads, list(held), layout.threads).values()
        ]
    elif ordered:
        writer.line("__syncthreads();")
    registers.define(op.result, layout, olds)
