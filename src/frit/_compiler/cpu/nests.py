"""Sorts a region's operations into stages: loop nests over one shape, and the loops and folds between them."""

from dataclasses import dataclass, field

from frit._compiler import c_math, ir
from frit._compiler.patterns import Pattern

# A longer chain of dependent instructions leaves the processor idle, since it cannot see the next turn of the loop.
# One such cut shows a kernel to be bound by latency, and its later chains are kept shorter.
LONGEST_CHAIN, SHORT_CHAIN = 80, 24
_LATENCIES = {**dict.fromkeys(ir.MATH, 20), **dict.fromkeys(("div", "sqrt", "rsqrt"), 4)}
_LATENCIES |= dict.fromkeys(("fabs", "floor", "ceil", "trunc", "rint", "copysign"), 1)


@dataclass(eq=False)
class Stage:
    """`shape` is None for a stage of one `for`, `reduce` or `scan`. `after` has the scalar work that waits for it."""

    shape: ir.Shape | None
    ops: list[ir.Op] = field(default_factory=list)
    after: list[ir.Op] = field(default_factory=list)
    guarded: bool = False  # whether it may have to be run again with exact functions, which forbids it any effect
    alone: bool = False


def shown(value: ir.Value) -> ir.Value:
    """The tile that a view shows."""
    while value.op is not None and value.op.name in ir.VIEWS and value.size > 1:
        value = value.op.operands[0]
    return value


def copy_of(value: ir.Value) -> ir.Op:
    """An operation of this emitter's own, which gives a tile an array."""
    op = ir.Op("copy", (value,))
    op.results = (ir.Value(value.type, value.shape, op),)
    return op


def inputs_of(op: ir.Op) -> list[ir.Value]:
    """Its operands, and what its regions read."""
    inner = [value for region in op.regions for nested in region.walk() for value in nested.operands]
    return [*op.operands, *inner, *(value for region in op.regions for value in region.yields)]


class Stager:
    def __init__(self, recomputable: set[ir.Value], patterns: dict[ir.Value, Pattern]) -> None:
        self.recomputable, self.patterns = recomputable, patterns
        self.stages = [Stage(None)]
        self._made: dict[ir.Value, int] = {}  # the stage in or after which a value is made
        self._chain: dict[ir.Value, int] = {}
        self._longest = LONGEST_CHAIN
        self._last_read = self._last_write = 0

    def _stage_of(self, value: ir.Value) -> int:
        return self._made.get(value, 0)

    def add(self, op: ir.Op, rewrites: bool = False) -> None:
        """A copy that `rewrites` a loop's carried array comes after all that reads the old one."""
        inputs = inputs_of(op)
        latest = max(map(self._stage_of, inputs), default=0)
        writes = rewrites or op.name in ir.EFFECTS or op.name == "for"
        floor = max(self._last_write, self._last_read) if writes else self._last_write if op.name == "load" else 0
        if rewrites:
            floor = len(self.stages) - 1
        shaped = (op.results or op.operands)[0] if op.name != "for" else None
        if shaped is None or op.regions:
            self.stages.append(Stage(None, [op]))
            place = len(self.stages) - 1
        elif shaped.size == 1:
            place = max(latest, floor)
            self.stages[place].after.append(op)
        elif op.name in ir.VIEWS or (op.results and shaped in self.recomputable):
            place = latest
        else:
            place = self._nest(op, shaped.shape, floor, writes)
        self._made.update(dict.fromkeys(op.results, place))
        if op.name == "load":
            self._last_read = max(self._last_read, place)
        if writes and not rewrites:
            self._last_write = place

    def _nest(self, op: ir.Op, shape: ir.Shape, floor: int, writes: bool) -> int:
        # Only an operand that is used element for element can come from the same nest.
        direct = [v for v in op.operands if v.size > 1 and shown(v) is v and v not in self.recomputable]
        floor = max([floor, *(self._stage_of(v) + (v not in direct) for v in op.operands)])
        guarded = op.name in c_math.GUARDED
        # A store of many elements to one address would keep its whole loop from being vectorised.
        alone = op.name in ir.EFFECTS and all(
            run.constancy == n for run, n in zip(self.patterns[op.operands[0]].runs, shape)
        )
        chain = _LATENCIES.get(op.name, 0 if op.name in ("copy", "store") else 1)
        for place in range(len(self.stages) - 1, floor - 1, -1):
            stage = self.stages[place]
            if stage.shape != shape or stage.alone or alone:
                continue
            length = chain + max((self._chain[v] for v in direct if self._stage_of(v) == place), default=0)
            ordered = writes or op.name == "load"
            if chain and length > self._longest:
                self._longest = SHORT_CHAIN
                break
            if (
                (writes and stage.guarded)
                or (guarded and any(other.name in ir.EFFECTS for other in stage.ops))
                or (
                    ordered
                    and any(scalar.name in ir.EFFECTS or (writes and scalar.name == "load") for scalar in stage.after)
                )
            ):
                break
            chain = length
            return self._put(op, place, chain, guarded)
        self.stages.append(Stage(shape, alone=alone))
        return self._put(op, len(self.stages) - 1, chain, guarded)

    def _put(self, op: ir.Op, place: int, chain: int, guarded: bool) -> int:
        self.stages[place].ops.append(op)
        self.stages[place].guarded |= guarded
        self._chain.update(dict.fromkeys(op.results, chain))
        return place
