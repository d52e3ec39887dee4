"""The pass that removes operations on which no store depends."""

from frit._compiler import ir


def _has_effect(op: ir.Op) -> bool:
    """An operation with no result and no body is there for its effect."""
    return any(inner.name in ir.EFFECTS or not (inner.results or inner.regions) for inner in ir.Region(ops=[op]).walk())


def remove_dead_code(kernel: ir.Kernel) -> None:
    live: set[ir.Value] = set()

    def sweep(region: ir.Region) -> None:
        live.update(region.yields)
        needed = []
        for op in reversed(region.ops):
            if not live.isdisjoint(op.results) or _has_effect(op):
                needed.append(op)
                live.update(op.operands)
                for nested in op.regions:
                    sweep(nested)
        region.ops = needed[::-1]

    sweep(kernel.body)
