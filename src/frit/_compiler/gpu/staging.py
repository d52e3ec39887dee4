"""The pass that puts the factors of each `dot` into shared memory, and fetches those of a loop some turns ahead.

It adds operations of its own, which only the CUDA emitter knows:

    operation  operands              attribute
    share      tile                  a Buffer     the same tile, in that buffer
    fetch      pointers, mask, slot  a Buffer     starts to copy into a slot, with zeros where masked
    commit                                        closes a group of fetches
    arrive                           a count      waits until at most so many groups are under way
    fetched    slot                  a Buffer     the tile in a slot
    finish     [sum]                 a count      waits until at most so many `wgmma` dots are under way
"""

from dataclasses import dataclass

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.gpu.assignment import contiguous_axis, widest
from frit._compiler.gpu.matrices import Method, SharedTile, can_read
from frit._compiler.passes.contraction import is_zero
from frit._compiler.patterns import find_patterns
from frit._runtime.device import Target

_PURE = ir.ELEMENTWISE | ir.VIEWS | {"constant", "arange", "program_id"}
_INT = dtypes.int32


@dataclass(eq=False)
class Buffer:
    tile: SharedTile
    slots: int = 1
    start: int = 0

    @property
    def end(self) -> int:
        return self.start + self.slots * self.tile.nbytes


def unpermuted(value: ir.Value) -> tuple[ir.Value, bool]:
    """The tile that a factor shows, and whether it shows it transposed."""
    transposed = False
    while value.op is not None and value.op.name == "permute":
        transposed ^= value.op.attribute == (1, 0)
        value = value.op.operands[0]
    return value, transposed


def _new(ops: list[ir.Op], name: str, operands: list[ir.Value], type: ir.Type, attribute: object = None) -> ir.Value:
    ops.append(ir.defined(name, operands, ir.Value(type), attribute))
    return ops[-1].result


def _cloned(ops: list[ir.Op], renamed: dict[ir.Value, ir.Value]) -> list[ir.Op]:
    clones = []
    for op in ops:
        result = renamed[op.result] = ir.Value(op.result.type, op.result.shape)
        clones.append(ir.defined(op.name, [renamed.get(value, value) for value in op.operands], result, op.attribute))
    return clones


class _Pipeline:
    """A second copy of the loop's counter, and of the scalars that its addresses use, runs ahead of the first."""

    def __init__(self, loop: ir.Op, loads: dict[ir.Op, SharedTile]) -> None:
        self.loop, self.body, self.loads = loop, loop.regions[0], loads
        self.next = dict(zip(self.body.params[1:], self.body.yields))

    def needs(self, values: list[ir.Value]) -> tuple[list[ir.Op], list[ir.Value]] | None:
        """The loop's operations and carried scalars behind the values; None if they cannot run ahead."""
        inside, found, stack = set(self.body.ops), set(), list(values)
        while stack:
            value = stack.pop()
            if value in found:
                continue
            found.add(value)
            if value in self.next:
                if value.size > 1:
                    return None
                stack.append(self.next[value])
            elif value.op is not None and value.op in inside:
                if value.op.name not in _PURE:
                    return None
                stack += value.op.operands
        return [op for op in self.body.ops if found.intersection(op.results)], [v for v in self.next if v in found]

    def _turn(self, state: list[ir.Value], slot: ir.Value) -> tuple[list[ir.Op], list[ir.Value]]:
        """Fetches for the turn that `state` is at, if there is such a turn, and gives the state of the next."""
        counter, (_, stop, step) = state[0], self.loop.operands[:3]
        renamed = dict(zip([self.body.params[0], *self.scalars], state))
        fetching = ir.Region(ops=_cloned(self.ops, renamed))
        for load, buffer in self.buffers.items():
            fetching.ops.append(ir.Op("fetch", (*(renamed.get(v, v) for v in load.operands[:2]), slot), buffer))
        fetching.yields = [renamed.get(self.next[scalar], self.next[scalar]) for scalar in self.scalars]
        ops: list[ir.Op] = []
        branch = ir.Op(
            "if", (_new(ops, "lt", [counter, stop], dtypes.bool_),), None, (fetching, ir.Region(yields=state[1:]))
        )
        branch.results = tuple(ir.Value(scalar.type, scalar.shape, branch) for scalar in self.scalars)
        ops += [branch, ir.Op("commit", ())]
        return ops, [_new(ops, "add", [counter, step], counter.type), *branch.results]

    def rewrite(self, slots: int, ahead: int, after: ir.Op) -> list[ir.Op]:
        """Fetching goes `after` that operation of the body. Gives what must come before the loop."""
        needs = self.needs([operand for load in self.loads for operand in load.operands[:2]])
        assert needs is not None
        self.ops, self.scalars = needs
        self.buffers = {load: Buffer(tile, slots) for load, tile in self.loads.items()}
        loop, body = self.loop, self.body
        firsts = [loop.operands[0], *(loop.operands[2 + body.params.index(scalar)] for scalar in self.scalars)]

        def like_state(op: ir.Op | None = None) -> list[ir.Value]:
            return [ir.Value(value.type, value.shape, op) for value in firsts]

        before = [ir.Op("barrier", ())]  # Its buffers may have had another use.
        zero, one, lead, count = (_new(before, "constant", [], _INT, number) for number in (0, 1, ahead, slots))
        filling = ir.Region([ir.Value(_INT), *like_state()])
        filling.ops, filling.yields = self._turn(filling.params[1:], filling.params[0])
        before.append(prologue := ir.Op("for", (zero, lead, one, *firsts), None, (filling,)))
        prologue.results = tuple(like_state(prologue))

        state, reading, writing = like_state(), ir.Value(_INT), ir.Value(_INT)
        ops, advanced = self._turn(state, writing)
        for slot in (reading, writing):
            later = _new(ops, "add", [slot, one], _INT)
            advanced.append(_new(ops, "select", [_new(ops, "eq", [later, count], dtypes.bool_), zero, later], _INT))
        place = body.ops.index(after) + 1
        body.ops = [ir.Op("arrive", (), ahead - 1), *body.ops[:place], *ops, *body.ops[place:]]
        for load, buffer in self.buffers.items():
            load.name, load.operands, load.attribute = "fetched", (reading,), buffer
        body.params += [*state, reading, writing]
        body.yields += advanced
        loop.operands += (*prologue.results, zero, lead)
        loop.results += (*like_state(loop), ir.Value(_INT, op=loop), ir.Value(_INT, op=loop))
        return before


class _Stager:
    def __init__(self, kernel: ir.Kernel, target: Target, methods: dict[ir.Op, Method]) -> None:
        self.kernel, self.target, self.methods = kernel, target, methods
        self.patterns, self.uses = find_patterns(kernel), kernel.body.uses()
        self.unfinished: set[ir.Op] = set()  # dots that run on into the loop's next turn
        self._shares: dict[tuple[ir.Value, SharedTile], ir.Value] = {}

    def _readable(self, dot: ir.Op, side: int, major: int) -> bool:
        root, transposed = unpermuted(dot.operands[side])
        return can_read(self.methods[dot], root.dtype.itemsize, root.shape, major, (1 - side) ^ transposed)

    def _fetchable(self, pipeline: _Pipeline, load: ir.Op) -> SharedTile | None:
        major, tile = contiguous_axis(load, self.patterns), load.result
        if major is None or len(tile.shape) != 2 or widest(load, self.patterns) * tile.dtype.itemsize < 4:
            return None
        if not all(map(is_zero, load.operands[2:])) or pipeline.needs(list(load.operands[:2])) is None:
            return None
        views = {
            tile,
            *(op.result for op in pipeline.body.ops if op.name == "permute" and unpermuted(op.result)[0] is tile),
        }
        factors = [
            (dot, side)
            for dot in pipeline.body.ops
            if dot.name == "dot"
            for side in (0, 1)
            if dot.operands[side] in views
        ]
        only_factor = factors and sum(self.uses[view] for view in views) == len(factors) + len(views) - 1
        if only_factor and all(
            self.methods[dot].instruction != "fma" and self._readable(dot, side, major) for dot, side in factors
        ):
            return SharedTile(tile.shape, major, tile.dtype.itemsize)
        return None

    def _runs_on(self, pipeline: _Pipeline, dots: list[ir.Op]) -> int | None:
        """If the loop only accumulates one `wgmma` of fetched factors: the place of the sum among what it carries."""
        dot, body = dots[0], pipeline.body
        fetched = all(unpermuted(factor)[0].op in pipeline.loads for factor in dot.operands[:2])
        if len(dots) > 1 or self.methods[dot].instruction != "wgmma" or not fetched:
            return None
        total = dot.operands[2]
        alone = pipeline.next.get(total) is dot.result and self.uses[total] == self.uses[dot.result] == 1
        return body.yields.index(dot.result) if alone else None

    def _pipelined(self, loop: ir.Op) -> list[ir.Op]:
        body, stages = loop.regions[0], loop.attribute or self.kernel.stages
        pipeline = _Pipeline(loop, {})
        # A store might feed a later turn's load.
        if stages > 1 and not any(op.name in ir.EFFECTS for op in body.walk()):
            tiles = {op: self._fetchable(pipeline, op) for op in body.ops if op.name == "load"}
            pipeline.loads = {load: tile for load, tile in tiles.items() if tile}
        if not pipeline.loads:
            return [loop]
        dots = [op for op in body.ops if op.name == "dot"]
        place = self._runs_on(pipeline, dots)
        turn_bytes = sum(tile.nbytes for tile in pipeline.loads.values())
        # A dot that runs on keeps a slot busy. It gets one more if as many blocks still fit a multiprocessor.
        fitting = [min(self.target.shared_bytes // (slots * turn_bytes + 1024), 2) for slots in (stages, stages + 1)]
        slots = stages + (place is not None and fitting[0] == fitting[1] > 0)
        after = [ir.Op("arrive", (), 0)]
        if place is None or slots < 3:
            return [*pipeline.rewrite(slots, slots - 1, dots[0]), loop, *after]
        self.unfinished.add(dots[0])
        before = pipeline.rewrite(slots, slots - 2, dots[0])
        return [*before, loop, ir.Op("finish", (loop.results[place],), 0), *after]

    def _share(self, dot: ir.Op, side: int) -> ir.Value:
        """The factor, from a copy in shared memory that is made where the tile is: outside a loop, if it can be."""
        root, transposed = unpermuted(dot.operands[side])
        inner = (1 - side) ^ transposed
        loaded = contiguous_axis(root.op, self.patterns) if root.op is not None and root.op.name == "load" else 1
        major = next(
            axis for axis in (loaded, inner, 1 - inner) if axis is not None and self._readable(dot, side, axis)
        )
        region = next(r for r in self.kernel.body.regions() if root in r.params or root.op in r.ops)
        tile = SharedTile(root.shape, major, root.dtype.itemsize, self.methods[dot].instruction != "fma")
        if (root, tile) not in self._shares:
            share = ir.defined("share", [root], ir.Value(root.type, root.shape), Buffer(tile))
            place = 0 if root.op is None else region.ops.index(root.op) + 1
            while place < len(region.ops) and region.ops[place].name == "finish":
                place += 1
            region.ops.insert(place, share)
            self._shares[root, tile] = share.result
        shared = self._shares[root, tile]
        if not transposed:
            return shared
        view = ir.defined("permute", [shared], ir.Value(root.type, root.shape[::-1]), (1, 0))
        region.ops.insert(region.ops.index(shared.op) + 1, view)  # type: ignore[arg-type]
        return view.result

    def _with_finishes(self, ops: list[ir.Op]) -> list[ir.Op]:
        """A `wgmma` is waited for as late as can be: before the first operation that is not part of a fetch."""
        result: list[ir.Op] = []
        running = None
        for op in ops:
            fetching = all(value.size == 1 for value in (*op.operands, *op.results)) and op.name not in ("for", "while")
            if running and not (
                fetching and (op.name != "if" or any(inner.name == "fetch" for inner in op.regions[0].ops))
            ):
                result.append(running)
                running = None
            result.append(op)
            if op.name == "dot" and self.methods[op].instruction == "wgmma":
                running = ir.Op("finish", (), 1) if op in self.unfinished else ir.Op("finish", op.results, 0)
        return [*result, running] if running else result

    def run(self) -> None:
        for region in list(self.kernel.body.regions()):
            region.ops = [new for op in region.ops for new in (self._pipelined(op) if op.name == "for" else [op])]
        for dot, method in self.methods.items():
            factors = list(dot.operands)
            for side in (0, 1) if method.instruction == "fma" else (1,):
                source = unpermuted(factors[side])[0].op
                if source is None or source.name != "fetched":
                    factors[side] = self._share(dot, side)
            dot.operands = tuple(factors)
        for region in list(self.kernel.body.regions()):
            region.ops = self._with_finishes(region.ops)


def stage_factors(kernel: ir.Kernel, target: Target, methods: dict[ir.Op, Method]) -> None:
    _Stager(kernel, target, methods).run()


def place_buffers(kernel: ir.Kernel) -> list[int]:
    """Gives each buffer its start. For each operation of the kernel's body: where the free shared memory begins."""
    spans: dict[Buffer, list[int]] = {}
    for position, outer in enumerate(kernel.body.ops):
        for op in ir.Region(ops=[outer]).walk():
            for source in (op, *(unpermuted(operand)[0].op for operand in op.operands)):
                if source is not None and isinstance(source.attribute, Buffer):
                    spans.setdefault(source.attribute, [position, position])[1] = position
    free = [0] * (len(kernel.body.ops) + 1)
    for buffer, (first, last) in sorted(spans.items(), key=lambda item: item[1][0] - item[1][1]):
        buffer.start = max(free[first : last + 1])
        free[first : last + 1] = [buffer.end] * (last + 1 - first)
    return free
