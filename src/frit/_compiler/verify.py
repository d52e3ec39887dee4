"""Checks that a kernel is well formed. A failure is a fault in whatever wrote or rewrote it."""

from collections.abc import Sequence

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.text import text_of

# The types of a dot's factors and of its sum.
_PRODUCTS = {name: (name, "float32") for name in ("float16", "bfloat16", "float32")} | {"tf32": ("float32", "float32")}
_PRODUCTS |= {"e4m3": ("uint8", "float32"), "e5m2": ("uint8", "float32")}
_PRODUCTS |= {"int8": ("int8", "int32"), "float64": ("float64", "float64")}
_INDEX = (dtypes.int32, ())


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
    if op.name == "bitcast":
        widths = {8 if isinstance(type, ir.Pointer) else type.itemsize for type in (types[0], result)}
        return None if len(widths) == 1 else "changes the width"
    if op.name in ("cast", "assume"):
        return None
    dtype = op.operands[0].dtype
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
    if op.name in ir.ELEMENTWISE | {"load", "store", "atomic"}:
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
    elif op.name in ir.CONTROL:
        sides = [region.yields for region in op.regions[op.name == "while" :]]
        sides += {"for": [list(op.operands[3:])], "while": [list(op.operands)], "if": []}[op.name]
        if any(_signature(side) != _signature(op.results) for side in sides):
            return "changes the type or shape of a carried value"
        condition = {"if": op.operands, "while": op.regions[0].yields}.get(op.name)
        if condition is not None and [(value.type, value.size) for value in condition] != [(dtypes.bool_, 1)]:
            return "needs one boolean as its condition"
    elif op.name == "dot":
        left, right, total = op.operands
        if len(left.shape) != 2 or right.shape != (left.shape[1], total.shape[1]) or left.shape[0] != total.shape[0]:
            return "has shapes that do not agree"
        factor, result = _PRODUCTS[op.attribute.format]
        if [operand.type for operand in op.operands] != [dtypes.BY_NAME[name] for name in (factor, factor, result)]:
            return "has types that its format does not"
    elif op.name == "tickets":
        if _signature(op.operands) != [(type, op.result.shape) for type in (ir.Pointer(dtypes.int32), dtypes.int32)]:
            return "needs pointers to int32, and labels of that type"
    elif op.name == "box":
        loaded, *place = op.operands
        if loaded.op is None or loaded.op.name != "load" or _signature(place) != [(dtypes.uint64, ()), *[_INDEX] * 3]:
            return "needs a loaded tile, a map and three coordinates"
    elif op.name not in ("constant", "program_id", "arange", "barrier", "fence", "shared"):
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
