"""Checks that a kernel is well formed. A failure is a fault in whatever wrote or rewrote it."""

from collections.abc import Sequence

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.text import text_of


class MalformedKernelError(Exception):
    pass


def _signature(values: Sequence[ir.Value]) -> list[tuple[ir.Type, ir.Shape]]:
    return [(value.type, value.shape) for value in values]


def _elementwise_problem(op: ir.Op) -> str | None:
    types, result = [operand.type for operand in op.operands], op.result.type
    if op.name == "offset":
        return None if isinstance(types[0], ir.Pointer) and op.operands[1].dtype.is_integer else "needs a pointer"
    if op.name == "select":
        return None if types == [dtypes.bool_, result, result] else "needs a mask and two values of one type"
    dtype = op.operands[0].dtype
    if op.name == "cast":
        return None
    if op.name == "bitcast":
        return None if dtype.itemsize == op.result.dtype.itemsize else "changes the width"
    if types != [dtype] * (ir.MATH | ir.ARITHMETIC).get(op.name, 2):
        return "needs operands of one type"
    if dtype.is_half:
        return "computes in a half type"
    if op.name in ir.MATH and dtype.kind != "f":
        return "needs floating-point operands"
    return "needs integers" if op.name in ("not", "and", "or", "xor", "shl", "shr") and dtype.kind == "f" else None


def _problem(op: ir.Op) -> str | None:
    for value in op.results:
        if any(extent < 1 or extent & (extent - 1) for extent in value.shape):
            return "has an extent that is not a power of two"
        if isinstance(value.type, dtypes.DType) and value.type.kind == "c":
            return "has a complex type"
    if op.name in ir.ELEMENTWISE | ir.EFFECTS | {"load"}:
        if len({value.shape for value in (*op.operands, *op.results)}) > 1:
            return "mixes shapes"
        if op.name in ir.ELEMENTWISE:
            return _elementwise_problem(op)
        pointers, mask, *data = op.operands
        if mask.type is not dtypes.bool_ or any(ir.Pointer(v.dtype) != pointers.type for v in (*data, *op.results)):
            return "needs pointers, a mask, and values of the type pointed to"
    elif op.name == "broadcast":
        source, shape = op.operands[0].shape, op.result.shape
        if source and (len(source) != len(shape) or any(a not in (1, b) for a, b in zip(source, shape))):
            return "stretches an axis whose extent is not 1"
    elif op.name in ("reshape", "permute"):
        return None if op.operands[0].size == op.result.size else "changes the size"
    elif op.name in ("reduce", "scan"):
        scalars = [(operand.type, ()) for operand in op.operands]
        if _signature(op.regions[0].params) != 2 * scalars or _signature(op.regions[0].yields) != scalars:
            return "has a combining function of other types"
    elif op.name == "for":
        if not _signature(op.operands[3:]) == _signature(op.regions[0].yields) == _signature(op.results):
            return "changes the type or shape of a carried value"
    elif op.name not in ("constant", "program_id", "arange"):
        return "is not an operation"
    return None


def verify(kernel: ir.Kernel) -> None:
    def check(region: ir.Region, outer: set[ir.Value]) -> None:
        visible = outer | set(region.params)
        for op in region.ops:
            problem = _problem(op) if visible.issuperset(op.operands) else "uses a value that is not in scope"
            if problem:
                raise MalformedKernelError(f"`{op.name}` {problem}, in\n{text_of(kernel)}")
            for nested in op.regions:
                check(nested, visible)
            visible.update(op.results)
        if not visible.issuperset(region.yields):
            raise MalformedKernelError(f"a region yields a value that is not in scope, in\n{text_of(kernel)}")

    check(kernel.body, set())
