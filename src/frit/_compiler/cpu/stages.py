"""Sorts a region's operations into stages: loop nests over one shape, and the control, folds and routines between."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from frit import _dtypes as dtypes
from frit._compiler import c_math, ir
from frit._compiler.cpu.tiles import Tiles, is_float, is_long_row
from frit._compiler.passes.contraction import is_zero

ROUTINES = frozenset({"dot", "transpose"})  # Each is one call, on whole arrays.
_WRITES = ir.EFFECTS | {"accumulate"}  # These must not be done twice.
_MAY_STORE = ir.EFFECTS | ir.CONTROL
_REPEATABLE = frozenset({"load", "cast", "select", "neg", "add", "sub", "mul", "fma"})
_MOST_REPEATED = 4

# A longer chain of dependent instructions leaves the processor idle, since it cannot see the next turn of the loop.
# One such cut shows a kernel to be bound by latency, and its later chains are kept shorter.
LONGEST_CHAIN, SHORT_CHAIN = 80, 24
_LATENCIES = dict.fromkeys((*ir.MATH, *ir.APPROXIMATE), 20)
_LATENCIES |= dict.fromkeys(("div", "sqrt", "rsqrt", "fast_div", "fast_sqrt"), 4)
_LATENCIES |= dict.fromkeys(("fabs", "floor", "ceil", "trunc", "rint", "copysign", "fma", "fmax", "fmin"), 1)
_LATENCIES |= dict.fromkeys(("copy", "store", "accumulate"), 0)


@dataclass(eq=False)
class Stage:
    """`shape` is None for a stage of one operation that works on whole arrays. `after` has the scalar work that waits
    for the stage.
    """

    shape: ir.Shape | None
    ops: list[ir.Op] = field(default_factory=list)
    after: list[ir.Op] = field(default_factory=list)
    guarded: bool = False  # whether it may have to be run again with exact functions, which forbids it any effect
    serial: bool = False  # whether it has one operation, which goes element by element

    def has(self, *names: str) -> bool:
        return any(op.name in names for op in self.ops)


class Plan(NamedTuple):
    stages: list[Stage]
    homes: dict[ir.Value, ir.Value]  # the tiles that are written into the array of a target
    last_reads: dict[ir.Value, int]  # the last stage to read each stored tile


def _inputs_of(op: ir.Op) -> list[ir.Value]:
    """Its operands, and what its regions read."""
    inner = [value for region in op.regions for nested in region.walk() for value in nested.operands]
    yielded = [value for region in op.regions for nested in region.regions() for value in nested.yields]
    return [*op.operands, *inner, *yielded]


class _Stager:
    def __init__(self, tiles: Tiles) -> None:
        self.tiles = tiles
        self.plan = Plan([Stage(None)], {}, {})
        self.stages = self.plan.stages
        self._made: dict[ir.Value, int] = {}  # the stage in or after which a value is made
        self._waiting: dict[ir.Value, ir.Op] = {}  # Loads wait for their first use, which may spare them an array.
        self._costs: dict[ir.Value, float] = {}  # of the rows that may be made again, until the next store
        self._repeats: dict[ir.Value, ir.Value] = {}
        self._chain: dict[ir.Value, int] = {}
        self._longest = LONGEST_CHAIN
        self._last_load = self._last_store = 0

    def _stage_of(self, value: ir.Value) -> int:
        return self._made.get(value, 0)

    def _copy(self, value: ir.Value, rewrites: bool = False) -> ir.Value:
        """`copy` is this emitter's own operation, which gives a tile an array."""
        copy = ir.Value(value.type, value.shape)
        self._place(ir.defined("copy", [value], copy), len(self.stages) - 1 if rewrites else 0, rewrites)
        return copy

    def _stored(self, value: ir.Value) -> ir.Value:
        while value.op is not None and value.op.name == "reshape" and value.op.operands[0].shape == value.shape:
            value = value.op.operands[0]
        return value if value.size == 1 or self.tiles.is_stored(value) else self._copy(value)

    def add(self, op: ir.Op) -> None:
        if op.name in ("barrier", "fence"):  # One thread runs the whole program, in order, and caches are coherent.
            return
        is_tile_load = op.name == "load" and op.result.size > 1 and not self.tiles.fused
        if is_tile_load or (op.name == "cast" and op.operands[0] in self._waiting):
            self._waiting[op.result] = op
            return
        if op.name in ("for", "while"):  # A loop writes over the arrays that it is given.
            op.operands = tuple(value if value.size == 1 else self._copy(value) for value in op.operands)
        elif op.name == "dot":  # One that starts from zero is left without its sum.
            op.operands = tuple(map(self._stored, op.operands[: 2 if is_zero(op.operands[2]) else 3]))
        elif op.name in ir.FOLDS or op.name == "transpose":
            op.operands = tuple(map(self._stored, op.operands))
        self._place(op)

    def _earliest_nest(self, op: ir.Op) -> int:
        # Only an operand that is used element for element can come from the same nest.
        return max((self._stage_of(value) + (not self.tiles.is_stored(value)) for value in op.operands), default=0)

    def _place_waiting(self, values: Sequence[ir.Value], floor: int = 0) -> None:
        for value in values:
            if value in self._waiting:
                self._place(self._waiting.pop(value), floor)

    def _cost_of_repeating(self, op: ir.Op) -> float:
        """How many operations make the row again, from memory and from the arrays of outer regions."""
        if op.name not in _REPEATABLE or not is_float(op.result) or dtypes.float16 is op.operands[0].type:
            return inf  # Widening a float16 takes a dozen instructions.
        if op.name == "load" and not self.tiles.is_plain_row(op):
            return inf
        made_here = [value for value in op.operands if not self._made.keys().isdisjoint(self.tiles.sources(value))]
        return 1 + sum(self._costs.get(value, inf) for value in made_here)

    def _repeat_operands(self, op: ir.Op, floor: int) -> None:
        """Makes cheap rows again in the operation's own nest, which is quicker than keeping them in arrays."""
        shape = op.operands[0].shape
        floor = max([floor, *(place for place, stage in enumerate(self.stages) if stage.shape == shape)])
        operands = []
        for value in op.operands:
            while value in self._repeats:
                value = self._repeats[value]
            if value in self._costs and self._made[value] < floor:
                assert value.op is not None
                again = self._repeats[value] = ir.Value(value.type, value.shape)
                self._place(ir.defined(value.op.name, value.op.operands, again), floor)
                value = again
            operands.append(value)
        op.operands = tuple(operands)

    def _place(self, op: ir.Op, floor: int = 0, rewrites: bool = False) -> None:
        """Puts the operation in a stage from `floor` on. A copy that `rewrites` goes into a target's array."""
        is_whole = bool(op.regions) or op.name in ROUTINES
        if not is_whole and (op.results or op.operands)[0].size > 1:
            if op.name in _WRITES or self.tiles.is_stored(op.result):
                self._place_in_nest(op, floor, rewrites)
            else:  # The sources of a derived tile are read where it is.
                self._place_waiting(op.operands)
                self._made[op.result] = max(map(self._stage_of, op.operands), default=0)
            return
        inputs = _inputs_of(op)
        self._place_waiting(inputs)
        place = max([self._after_accesses(op), *map(self._stage_of, inputs)])
        if is_whole:
            place = len(self.stages)
            self.stages.append(Stage(None, [op]))
        else:
            self.stages[place].after.append(op)
        self._note(op, inputs, place)

    def _place_in_nest(self, op: ir.Op, floor: int, rewrites: bool) -> None:
        self._place_waiting(op.operands, max(floor, self._earliest_nest(op)))
        may_repeat = not self.tiles.fused and not rewrites and all(map(is_long_row, op.operands))
        if may_repeat:
            self._repeat_operands(op, max(floor, self._earliest_nest(op)))
        floor = max(floor, self._after_accesses(op), self._earliest_nest(op))
        shape = (op.operands if op.name in _WRITES else op.results)[0].shape
        self._note(op, op.operands, self._nest(op, shape, floor, rewrites))
        if may_repeat and (cost := self._cost_of_repeating(op)) <= _MOST_REPEATED:
            self._costs[op.result] = cost

    def _after_accesses(self, op: ir.Op) -> int:
        """The first stage that the order of loads and stores allows. Loads wait no longer than for the next store."""
        if op.name not in _MAY_STORE:
            return self._last_store if op.name == "load" else 0
        self._place_waiting(list(self._waiting))
        return max(self._last_store, self._last_load)

    def _note(self, op: ir.Op, inputs: Sequence[ir.Value], place: int) -> None:
        self._made.update(dict.fromkeys(op.results, place))
        for source in frozenset().union(*map(self.tiles.sources, inputs)):
            self.plan.last_reads[source] = max(self.plan.last_reads.get(source, 0), place)
        if op.name == "load":
            self._last_load = max(self._last_load, place)
        elif op.name in _MAY_STORE:
            self._last_store = place
            self._costs.clear()

    def _clashes(self, op: ir.Op, rewrites: bool, stage: Stage) -> bool:
        """Whether the operation has to come after the whole stage."""
        if ((rewrites or op.name in _WRITES) and stage.guarded) or (op.name in c_math.GUARDED and stage.has(*_WRITES)):
            return True
        rivals = {"load": ir.EFFECTS, "store": ir.EFFECTS | {"load"}}.get(op.name, frozenset())
        if any(scalar.name in rivals for scalar in stage.after):
            return True
        met = [other for other in stage.ops if other.name in rivals]
        if not met or self.tiles.fused:  # There the elements of two accesses are known to be independent.
            return False
        can_detour = all(other.name == "load" for other in met) and all(map(self.tiles.is_plain_row, (op, *met)))
        return not can_detour

    def _nest(self, op: ir.Op, shape: ir.Shape, floor: int, rewrites: bool) -> int:
        direct = [value for value in op.operands if self.tiles.is_stored(value)]
        # A store of many elements to one address would keep its whole loop from being vectorised.
        serial = op.name == "atomic" or (
            op.name == "store" and all(self.tiles.is_constant(op.operands[0], axis) for axis in range(len(shape)))
        )
        latency = _LATENCIES.get(op.name, 1)
        for place in range(len(self.stages) - 1, floor - 1, -1):
            stage = self.stages[place]
            if stage.shape != shape or stage.serial or serial:
                continue
            chain = latency + max((self._chain[v] for v in direct if self._stage_of(v) == place), default=0)
            if latency and chain > self._longest:
                self._longest = SHORT_CHAIN
            elif not self._clashes(op, rewrites, stage):
                return self._put(op, place, chain)
            break
        self.stages.append(Stage(shape, serial=serial))
        return self._put(op, len(self.stages) - 1, latency)

    def _put(self, op: ir.Op, place: int, chain: int) -> int:
        self.stages[place].ops.append(op)
        self.stages[place].guarded |= op.name in c_math.GUARDED
        self._chain.update(dict.fromkeys(op.results, chain))
        return place

    def _can_overwrite(self, product: ir.Value, target: ir.Value) -> bool:
        """Whether a `dot` of this region may put its result straight into the target's array."""
        if product.op is None or product.op.name != "dot" or product not in self._made or product in self.plan.homes:
            return False
        return target not in product.op.operands[:2] and self.plan.last_reads.get(target, 0) <= self._made[product]

    def rewrite(self, moves: dict[ir.Value, ir.Value]) -> None:
        """Ends the region by writing a tile into each target's array, after all that reads the old contents."""

        def reads_target(value: ir.Value) -> bool:
            return not self.tiles.sources(value).isdisjoint(moves)

        self._place_waiting(list(self._waiting))
        moves = {old: self._copy(new) if reads_target(new) else new for old, new in moves.items()}
        # A tile that is read across elements must not be overwritten by the nest that reads it.
        if any(reads_target(v) and not self.tiles.is_stored(v) for op in self.stages[-1].ops for v in op.operands):
            self.stages.append(Stage(None))
        for old, new in moves.items():
            self.plan.homes[new if self._can_overwrite(new, old) else self._copy(new, rewrites=True)] = old


def plan_region(region: ir.Region, targets: Sequence[ir.Value], tiles: Tiles) -> Plan:
    """The tiles that the region yields end up in the arrays of `targets`."""
    stager = _Stager(tiles)
    for op in region.ops:
        stager.add(op)
    stager.rewrite({old: new for old, new in zip(targets, region.yields) if old.size > 1 and new is not old})
    return stager.plan
