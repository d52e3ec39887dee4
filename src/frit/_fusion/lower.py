"""Writes a fused kernel's signature as tile IR."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import product
from typing import Any

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Builder, Tile
from frit._fusion.groups import Role
from frit._fusion.kernel import FOLDS, Place, Store, Term, dependence, passes
from frit._fusion.signature import Given, Signature, Size
from frit._fusion.trace import VECTOR_BYTES
from frit._primitives.number import convert, joined, parts
from frit._primitives.reduction import ArgReduction, State

Pins = tuple[tuple[int, int], ...]  # a value for each of some axes that are written out
Key = tuple[int, Pins]  # a term, at the values of those that it varies along


def _add(a: Tile | int, b: Tile | int) -> Any:
    if isinstance(a, int):
        a, b = b, a
    return a + b if isinstance(a, int) else a if isinstance(b, int) and b == 0 else a.call("add_nowrap", b)  # type: ignore[operator]


def _times(a: Tile | int, b: Tile | int) -> Any:
    if isinstance(a, int):
        a, b = b, a
    if isinstance(a, int) or not isinstance(b, int):
        return a * b if isinstance(a, int) else a.call("mul_nowrap", b)
    return 0 if b == 0 else a if b == 1 else a.call("mul_nowrap", b)


def name_of(signature: Signature) -> str:
    names = []
    for term in signature.terms:
        if term.kind == "apply" or term.kind in FOLDS:
            names.append(term.detail[0].name)
        elif term.kind == "unroll":
            names.append(term.detail[0][0].name)
        elif term.kind == "load" and term.operands:
            names.append("gather")
    names += ["scatter" for store in signature.stores if store.scatter]
    distinct = [name for name in dict.fromkeys(names) if name != "copy"] or ["copy"]
    shown = distinct if len(distinct) <= 4 else [*distinct[:2], "etc", *distinct[-2:]]
    return "_".join(["fused", *shown, *(["pieces"] if Role.PIECE in signature.roles else [])])


class _Lowering:
    def __init__(self, signature: Signature) -> None:
        self.signature, self.terms, self.blocks = signature, signature.terms, signature.schedule.blocks
        builder = self.builder = Builder(name_of(signature), signature.schedule.warps)
        self.pointers = [
            builder.parameter(ir.Pointer(dtype.real), VECTOR_BYTES if aligned else 1)
            for dtype, aligned in signature.pointers
        ]
        self.scalars = [
            [builder.parameter(dtype.real) for _ in range(1 + (dtype.kind == "c"))] for dtype in signature.scalars
        ]
        self.integers = [builder.parameter(signature.index, divisor) for divisor in signature.divisors]
        self.tiled = [axis for axis in signature.schedule.order if self.blocks[axis] > 1]
        self.folded = self._axes(Role.FOLDED)
        self.varies = dependence(self.terms, signature.roles)
        self.coordinates: dict[int, Tile] = {}
        self.bounds: dict[int, Tile] = {}
        self.values: dict[Key, Sequence[Tile]] = {}
        self.faults: list[Callable[[], None]] = []  # stores that wait, so as not to come between loads

    def _axes(self, *roles: Role) -> list[int]:
        return [axis for axis, role in enumerate(self.signature.roles) if role in roles and self.blocks[axis]]

    def size(self, size: Size) -> Tile | int:
        return self.integers[size.number] if isinstance(size, Given) else size

    def as_tile(self, number: Tile | int) -> Tile:
        return number if isinstance(number, Tile) else self.builder.constant(number, self.signature.index)

    def tile_count(self, axis: int) -> Tile | int:
        extent, block = self.size(self.signature.extents[axis]), self.blocks[axis]
        if isinstance(extent, int):
            return -(-extent // block)
        return extent if block == 1 else _add(extent, block - 1) >> (block.bit_length() - 1)

    def enter(self, axes: list[int], number: Tile | int) -> None:
        """Moves to the tile with that number, counting through the axes in C order."""
        for axis in reversed(axes):
            count, block = self.tile_count(axis), self.blocks[axis]
            here: Tile | int = number
            if isinstance(count, int) and count == 1:
                here = 0
            elif axis != axes[0] and isinstance(number, Tile):
                here, number = number.call("rem", count), number / count
            coordinate = _times(here, block)
            if block > 1:
                lanes = self.builder.arange(block, self.signature.index)
                coordinate = _add(
                    lanes.reshape(tuple(block if other == axis else 1 for other in self.tiled)), coordinate
                )
                extent = self.size(self.signature.extents[axis])
                if not isinstance(extent, int) or extent % block:
                    self.bounds[axis] = coordinate < extent
            self.coordinates[axis] = self.as_tile(coordinate)

    def mask(self, axes: Any) -> Tile | None:
        bounds = [self.bounds[axis] for axis in sorted(axes) if axis in self.bounds]
        return reduce(Tile.__and__, bounds) if bounds else None

    def position(self, place: Place, pins: Pins) -> Tile:
        """Single values are added first, so that a tile's share of the sum is small."""
        total, pinned = self.size(place.start), dict(pins)
        for axis in sorted(
            range(len(place.strides)), key=lambda axis: (axis in self.tiled, self.signature.schedule.order.index(axis))
        ):
            if place.strides[axis]:
                coordinate = pinned[axis] if axis in pinned else self.coordinates[axis]
                total = _add(total, _times(coordinate, self.size(place.strides[axis])))
        return self.as_tile(total)

    def addresses(self, item: Term | Store, pins: Pins, offset: Tile | None) -> list[Tile]:
        assert item.pointer and item.place
        position, pointer = self.position(item.place, pins), self.pointers[item.pointer.number]
        if offset is not None:
            position = position.to(dtypes.int64) + offset.to(dtypes.int64)
        if item.dtype.kind == "c":
            return [pointer.offset(_add(_times(position, 2), part)) for part in (0, 1)]
        return [pointer.offset(position)]

    def key(self, term: int, pins: Pins) -> Key:
        return term, tuple(pin for pin in pins if pin[0] in self.varies[term])

    def every_pin(self, axes: Sequence[int], pins: Pins = ()) -> Iterator[Pins]:
        for values in product(*(range(self.signature.extents[axis]) for axis in axes)):  # type: ignore[arg-type]
            yield tuple(sorted((dict(pins) | dict(zip(axes, values))).items()))

    def operand_keys(self, key: Key) -> list[Key]:
        term, pins = self.terms[key[0]], key[1]
        every = self.every_pin(term.detail[1], pins) if term.kind == "unroll" else [pins]
        return [self.key(operand, each) for each in every for operand in term.operands]

    def missing(self, keys: Sequence[Key]) -> list[Key]:
        """The keys that are not known yet, and those that they need, each after its operands."""
        ordered: dict[Key, None] = {}
        stack = [(key, False) for key in reversed(keys)]
        while stack:
            key, ready = stack.pop()
            if ready:
                ordered[key] = None
            elif key not in ordered and key not in self.values:
                stack += [(key, True), *((operand, False) for operand in reversed(self.operand_keys(key)))]
        return list(ordered)

    def evaluate(self, keys: Sequence[Key]) -> None:
        for key in self.missing(keys):
            self.values[key] = self.compute(key, [self.values[operand] for operand in self.operand_keys(key)])

    def compute(self, key: Key, operands: list[Sequence[Tile]]) -> Sequence[Tile]:
        term, pins, builder = self.terms[key[0]], key[1], self.builder
        if term.kind == "scalar":
            return self.scalars[term.detail]
        if term.kind == "position":
            assert term.place
            return [self.position(term.place, pins).to(term.dtype)]
        if term.kind == "load":
            mask = self.mask(self.varies[key[0]])
            return [builder.load(at, mask) for at in self.addresses(term, pins, operands[0][0] if operands else None)]
        if term.kind == "carry":
            later = self.coordinates[self.signature.roles.index(Role.PIECE)] > 0
            mask = self.mask(self.varies[key[0]])
            loaded = [
                builder.load(at, later if mask is None else mask & later) for at in self.addresses(term, pins, None)
            ]
            return [later.where(tile, first) for tile, first in zip(loaded, self.start(term.detail))]
        if term.kind == "apply":
            return parts(term.detail[0].lower(term.detail[1], term.dtype, [joined(tiles) for tiles in operands]))
        if term.kind == "part":
            return [operands[0][term.detail]]
        if term.kind == "check":
            return self.check(term, self.mask(self.varies[key[0]]), *(tiles[0] for tiles in operands))
        if term.kind == "unroll":
            fold, count = term.detail[0], len(term.operands)
            states = [self.element(fold, operands[first : first + count]) for first in range(0, len(operands), count)]
            return parts(fold[0].finish(reduce(fold[0].follow, states), term.dtype))
        if term.kind == "scan":  # In one tile, so there is nothing to carry.
            return parts(term.detail[0].finish(self.scanned(key), term.dtype))
        return self.finished(term, self.masked(self.state_of(key), self.start(term.detail)))

    def check(
        self, term: Term, mask: Tile | None, integers: Tile, least: Tile, greatest: Tile, site: Tile
    ) -> list[Tile]:
        assert term.pointer
        integers, cell = integers.to(dtypes.int64), self.pointers[term.pointer.number]
        bad = (integers < least) | (integers > greatest)

        def note() -> None:
            for slot, value in ((1, integers), (2, greatest), (0, site)):
                self.builder.store(cell.offset(self.as_tile(slot)), value, bad if mask is None else mask & bad)

        self.faults.append(note)
        return [bad.where(0, integers)]

    def start(self, fold: Any) -> State:
        return fold[0].start(self.builder, fold[1], self.signature.position)  # type: ignore[no-any-return]

    def element(self, fold: Any, operands: Sequence[Sequence[Tile]]) -> State:
        position = operands[1][0].to(self.signature.position) if isinstance(fold[0], ArgReduction) else None
        return fold[0].element(joined(operands[0]), fold[1], position)  # type: ignore[no-any-return]

    def state_of(self, key: Key) -> State:
        """Of each element of the present tile."""
        term, operands = self.terms[key[0]], [self.values[operand] for operand in self.operand_keys(key)]
        if term.kind == "merge":
            return [tiles[0].to(first.dtype) for tiles, first in zip(operands, self.start(term.detail))]
        return self.element(term.detail, operands)

    def shape(self, axes: Any) -> ir.Shape:
        return tuple(self.blocks[axis] if axis in axes else 1 for axis in self.tiled)

    def spread(self, tile: Tile) -> Tile:
        """Over all of the folded axes, even where it does not vary along them."""
        return tile.broadcast(tuple(map(max, tile.shape or self.shape(()), self.shape(self.folded))))

    def masked(self, state: State, otherwise: State) -> State:
        mask = self.mask(self.folded)
        return [self.spread(new if mask is None else mask.where(new, old)) for new, old in zip(state, otherwise)]

    def reduced(self, primitive: Any, state: State) -> State:
        for axis in reversed(self.folded):
            if axis in self.tiled:
                state = self.builder.reduce(state, self.tiled.index(axis), primitive.merge)
        return state

    def finished(self, term: Term, state: State) -> Sequence[Tile]:
        state = self.reduced(term.detail[0], state)
        return state if term.kind == "partial" else parts(term.detail[0].finish(state, term.dtype))

    def scanned(self, key: Key) -> State:
        fold = self.terms[key[0]].detail
        state = self.masked(self.state_of(key), self.start(fold))
        axes = [self.tiled.index(axis) for axis in self.folded if axis in self.tiled]
        return self.builder.scan(state, axes[0], fold[0].merge) if axes else state

    def last_of(self, fold: Any, state: State) -> State:
        """The last element of a scanned tile."""
        (axis,) = self.folded
        if axis not in self.tiled:
            return state
        is_last = (
            self.builder.arange(self.blocks[axis], dtypes.int32).reshape(self.shape([axis])).eq(self.blocks[axis] - 1)
        )
        return self.reduced(fold[0], [is_last.where(tile, first) for tile, first in zip(state, self.start(fold))])

    def store_keys(self, stores: Sequence[Store]) -> list[tuple[Store, Pins]]:
        written_out = [
            axis for axis, role in enumerate(self.signature.roles) if role is Role.OUTER and not self.blocks[axis]
        ]
        return [(store, pins) for store in stores for pins in self.every_pin(written_out)]

    def write(self, stores: Sequence[Store]) -> None:
        """Every load comes before the first store, since a result may replace an input."""
        pinned = self.store_keys(stores)
        self.evaluate([self.key(term, pins) for store, pins in pinned for term in store.terms])
        for store, pins in pinned:
            value, *rest = (self.values[self.key(term, pins)] for term in store.terms)
            axes = {axis for axis, stride in enumerate(store.place.strides) if stride}.union(
                *(self.varies[t] for t in store.terms)
            )
            mask = self.mask(axes)
            addresses = self.addresses(store, pins, rest[0][0] if rest else None)
            if rest:
                axes |= set(self._axes(Role.OUTER))  # Equal values for one place still count when they are added.
                mask = rest[1][0] if (mask := self.mask(axes)) is None else mask & rest[1][0]
                addresses = [at.broadcast(self.shape(axes)) for at in addresses]
            for at, tile in zip(addresses, parts(convert(joined(value), store.dtype))):
                self.builder.store(at, tile, mask, store.scatter and store.scatter[2])
        while self.faults:
            self.faults.pop()()

    def sweep(self, folds: list[Key], stores: Sequence[Store]) -> None:
        """One loop over the folded axes, which advances each of the folds and does the stores."""
        wanted = [*folds, *(self.key(term, pins) for store, pins in self.store_keys(stores) for term in store.terms)]
        self.evaluate(
            [key for key in self.missing(wanted) if key not in folds and self.varies[key[0]].isdisjoint(self.folded)]
        )
        self.write(())
        starts: list[State] = []
        for key in folds:
            term = self.terms[key[0]]
            first = (
                self.values[self.operand_keys(key)[1]]
                if term.kind == "scan" and len(term.operands) > 1
                else self.start(term.detail)
            )
            axes = (
                self.varies[key[0]] - set(self.folded)
                if term.kind == "scan"
                else self.varies[key[0]] | set(self.folded)
            )
            starts.append([tile.broadcast(self.shape(axes)) for tile in first])

        def unflattened(tiles: Sequence[Tile]) -> Iterator[tuple[Key, Term, State]]:
            rest = iter(tiles)
            return ((key, self.terms[key[0]], [next(rest) for _ in start]) for key, start in zip(folds, starts))

        def body(counter: Tile, carried: list[Tile]) -> list[Tile]:
            outside = dict(self.values)
            self.enter(self.folded, counter)
            self.evaluate([operand for key in folds for operand in self.operand_keys(key)])
            advanced: list[Tile] = []
            for key, term, state in unflattened(carried):
                primitive = term.detail[0]
                if term.kind == "scan":
                    running = primitive.merge(state, self.scanned(key))
                    self.values[key] = parts(primitive.finish(running, term.dtype))
                    advanced += self.last_of(term.detail, running)
                else:
                    advance = primitive.merge if term.kind == "merge" else primitive.follow
                    advanced += self.masked(advance(state, self.state_of(key)), state)
            self.write(stores)
            self.values = outside
            return advanced

        first, stop = 0, reduce(_times, map(self.tile_count, self.folded))
        for axis in self._axes(Role.PIECE):
            first = _times(self.coordinates[axis], self.size(self.signature.steps))
            end = _add(first, self.size(self.signature.steps))
            stop = (end < stop).where(end, stop)
        results = self.builder.loop(self.as_tile(first), stop, 1, [tile for start in starts for tile in start], body)
        for key, term, state in unflattened(results):
            if term.kind != "scan":
                self.values[key] = self.finished(term, state)

    def tile(self, number: Tile) -> None:
        self.enter([*self._axes(Role.PIECE), *self._axes(Role.OUTER)], number)
        stores = self.signature.stores
        if not self.signature.looped:
            self.enter(self.folded, 0)
            self.write(stores)
            return
        spread = [
            store
            for store in stores
            if any(
                store.place.strides[axis] or any(axis in self.varies[t] for t in store.terms) for axis in self.folded
            )
        ]
        known_after = passes(self.terms)
        needed = self.missing([self.key(term, pins) for store, pins in self.store_keys(stores) for term in store.terms])
        folds = [key for key in needed if self.terms[key[0]].kind in FOLDS]
        sweep_of = {key: known_after[key[0]] - (self.terms[key[0]].kind != "scan") for key in folds}
        last = max([*sweep_of.values(), *(known_after[term] for store in spread for term in store.terms)])
        for sweep in range(last + 1):
            self.sweep([key for key in folds if sweep_of[key] == sweep], spread if sweep == last else ())
        self.write([store for store in stores if store not in spread])

    def kernel(self) -> ir.Kernel:
        program = self.builder.program_id().to(self.signature.index)
        tiles = self.size(self.signature.tiles)
        if isinstance(tiles, int):
            self.tile(program)
        else:
            total = reduce(_times, map(self.tile_count, self._axes(Role.PIECE, Role.OUTER)), 1)
            first = _times(program, tiles)
            end = _add(first, tiles)
            self.builder.loop(first, (end < total).where(end, total), 1, [], lambda number, _: self.tile(number) or [])  # type: ignore[func-returns-value]
        return self.builder.kernel


def lower(signature: Signature) -> ir.Kernel:
    return _Lowering(signature).kernel()
