"""Finds the parameters through which a kernel may change memory."""

from collections import defaultdict

from frit._compiler import ir


def _sources(kernel: ir.Kernel) -> dict[ir.Value, list[ir.Value]]:
    """For each value, those that it may take an address from."""
    sources: dict[ir.Value, list[ir.Value]] = defaultdict(list)
    for op in kernel.body.walk():
        if op.name in ir.CONTROL and op.results:
            # What is carried comes last, in each of these lists.
            count = len(op.results)
            branches = op.regions if op.name == "if" else op.regions[-1:]
            incoming = [region.yields for region in branches] + ([] if op.name == "if" else [list(op.operands)])
            for receivers in (op.results, *(region.params for region in op.regions)):
                for receiver, *givers in zip(receivers[-count:], *(values[-count:] for values in incoming)):
                    sources[receiver] += givers
        elif op.name not in ("load", "atomic", *ir.COMPARISONS):
            for result in op.results:
                sources[result] += op.operands[:1] if op.name == "offset" else op.operands
    return sources


def written_parameters(kernel: ir.Kernel) -> list[int]:
    """Their positions. An address is followed through integers too, but not through memory."""
    sources = _sources(kernel)
    waiting = [op.operands[0] for op in kernel.body.walk() if op.name in ("store", "atomic")]
    reached = set()
    while waiting:
        value = waiting.pop()
        if value not in reached:
            reached.add(value)
            waiting += sources[value]
    return [position for position, param in enumerate(kernel.body.params) if param in reached]
