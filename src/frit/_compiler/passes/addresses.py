"""The passes that keep a tile of addresses recognisable as a base plus strides."""

from frit import _dtypes as dtypes
from frit._compiler import ir


def splat_of(value: ir.Value) -> ir.Value | None:
    """The scalar that fills the whole tile, if one does."""
    while value.shape and value.op is not None and value.op.name in ir.VIEWS:
        value = value.op.operands[0]
    return None if value.shape else value


def _step_of(param: ir.Value, yielded: ir.Value) -> ir.Value | None:
    """The scalar by which a turn advances a carried tile of pointers or integers."""
    op = yielded.op
    if op is None or op.name not in ("offset", "add") or param.size == 1:
        return None
    if op.name == "add" and (not param.dtype.is_integer or param.dtype.itemsize < 4):
        return None
    first, second = op.operands
    return splat_of(second) if first is param else splat_of(first) if second is param else None


def _displaced(first: ir.Value, distance: ir.Value, result: ir.Value) -> list[ir.Op]:
    spread = ir.Value(distance.type, first.shape)
    name = "offset" if isinstance(first.type, ir.Pointer) else "add"
    return [ir.defined("broadcast", [distance], spread), ir.defined(name, [first, spread], result)]


def _carry_offsets(loop: ir.Op) -> list[ir.Op]:
    """The loop, with what must come before and after it."""
    body, operands, results = loop.regions[-1], list(loop.operands), list(loop.results)
    before, after = [], []
    for place, (param, first) in enumerate(zip(body.params[1:], operands[3:])):
        step = _step_of(param, body.yields[place])
        if step is None:
            continue
        kind = dtypes.int64 if isinstance(param.type, ir.Pointer) else param.type
        zero, distance, wide, further = (ir.Value(kind) for _ in range(4))
        total = ir.Value(kind, op=loop)
        before.append(ir.defined("constant", [], zero, 0))
        body.ops[:0] = _displaced(first, distance, param)
        body.ops += [ir.defined("cast", [step], wide), ir.defined("add", [distance, wide], further)]
        after += _displaced(first, total, results[place])
        operands[3 + place], body.params[1 + place], body.yields[place], results[place] = zero, distance, further, total
    loop.operands, loop.results = tuple(operands), tuple(results)
    return [*before, loop, *after]


def carry_offsets(kernel: ir.Kernel) -> None:
    """`pointers += step` in a loop carries one number instead of a tile."""
    for region in list(kernel.body.regions()):
        region.ops = [new for op in region.ops for new in (_carry_offsets(op) if op.name == "for" else [op])]


def trust_addresses(kernel: ir.Kernel) -> None:
    """Tells the C compiler that sums and products that only lead to addresses do not wrap, so it can follow them."""
    other_uses, addressing = kernel.body.uses(), set()
    for op in reversed(list(kernel.body.walk())):
        if op.name == "offset":
            other_uses[op.operands[1]] -= 1
            addressing.add(op.operands[1])
        elif op.name == "lt":  # Positions may also be compared with a bound.
            other_uses[op.operands[0]] -= 1
        elif op.name in (*ir.VIEWS, "add", "mul", "cast", "assume") and not other_uses[op.result]:
            other_uses.subtract(op.operands)
            if op.result in addressing and op.result.size > 1:
                addressing.update(op.operands)
                if op.name in ("add", "mul") and op.result.type in (dtypes.int32, dtypes.int64):
                    op.name += "_nowrap"
