"""Writes a fused kernel's signature as tile IR: its loops, and its stores."""

from collections.abc import Sequence

from frit._compiler import ir
from frit._compiler.builder import Tile
from frit._fusion.cutting.groups import Role
from frit._fusion.kernels.folding import Folding
from frit._fusion.kernels.kernel import FOLDS, LOCAL_FOLDS, Store, passes
from frit._fusion.kernels.signature import Signature
from frit._fusion.kernels.tiling import Pins, Tiling
from frit._fusion.kernels.values import Key, Values
from frit._primitives.number import convert, joined, parts
from frit._primitives.reduction import State


def _name_of(signature: Signature) -> str:
    names = []
    for term in signature.terms:
        if term.kind in ("apply", *LOCAL_FOLDS, *FOLDS):
            names.append(term.detail[0].name)
        elif term.kind == "load" and term.operands:
            names.append("gather")
    names += ["scatter" for store in signature.stores if store.scatter]
    distinct = [name for name in dict.fromkeys(names) if name != "copy"] or ["copy"]
    shown = distinct if len(distinct) <= 4 else [*distinct[:2], "etc", *distinct[-2:]]
    return "_".join(["fused", *shown, *["pieces"] * (Role.PIECE in signature.roles), *["batch"] * signature.batched])


class _Lowering:
    def __init__(self, signature: Signature) -> None:
        self.signature = signature
        self.tiling = Tiling(signature, _name_of(signature))
        self.builder, self.values = self.tiling.builder, Values(self.tiling)
        written_out = [a for a, role in enumerate(signature.roles) if role is Role.OUTER and not self.tiling.blocks[a]]
        self.pins: list[Pins] = list(self.values.every_pin(written_out))

    def _keys(self, stores: Sequence[Store]) -> list[Key]:
        return [self.values.key(term, pins) for store in stores for pins in self.pins for term in store.terms]

    def _axes(self, store: Store) -> set[int]:
        """Those that a store runs over. Equal values scattered to one place still count when they are added."""
        axes = {axis for axis, stride in enumerate(store.place.strides) if stride}
        return axes.union(
            *(self.values.varies[term] for term in store.terms), self.tiling.axes(Role.OUTER) if store.scatter else ()
        )

    def _write(self, stores: Sequence[Store]) -> None:
        """Every load comes before the first store, since a result may replace an input."""
        tiling, values = self.tiling, self.values
        values.evaluate(self._keys(stores))
        for store in stores:
            axes = self._axes(store)
            for pins in self.pins:
                value, *rest = (values.known[values.key(term, pins)] for term in store.terms)
                offset, chosen = (rest[0][0], rest[1][0]) if rest else (None, None)
                mask, combine = tiling.mask(axes, chosen), store.scatter[2] if store.scatter else None
                for address, tile in zip(
                    tiling.addresses(store, pins, offset), parts(convert(joined(value), store.dtype))
                ):
                    address = address.broadcast(tiling.shape(axes))
                    if combine is None:
                        self.builder.store(address, tile, mask)
                    else:
                        self.builder.atomic(ir.Atomic(combine), address, tile, mask)
        while values.fault_stores:
            self.builder.store(*values.fault_stores.pop(0))

    def _first_state(self, key: Key, fold: Folding) -> State:
        """A reduction has a state for each element of its tile, and a scan one for each row."""
        axes, folded = self.values.varies[key[0]], set(self.tiling.folded)
        scans, carried = fold.term.kind == "scan", self.values.operand_keys(key)[1:]
        state = self.values.known[carried[0]] if scans and carried else fold.identity()
        return [tile.broadcast(self.tiling.shape(axes - folded if scans else axes | folded)) for tile in state]

    def _sweep(self, reductions: list[Key], stores: Sequence[Store]) -> None:
        """One loop over the folded axes, for those reductions and stores. It goes through the scans that they need."""
        tiling, values = self.tiling, self.values
        needed = values.missing([*reductions, *self._keys(stores)])
        scans = [key for key in needed if values.terms[key[0]].kind == "scan"]
        keys = [*scans, *reductions]
        values.evaluate([key for key in needed if key not in keys and values.varies[key[0]].isdisjoint(tiling.folded)])
        self._write(())
        folds = {key: Folding(tiling, values.terms[key[0]]) for key in keys}
        firsts = [self._first_state(key, fold) for key, fold in folds.items()]

        def states(tiles: Sequence[Tile]) -> dict[Key, State]:
            rest = iter(tiles)
            return {key: [next(rest) for _ in first] for key, first in zip(keys, firsts)}

        def turn(counter: Tile, carried: list[Tile]) -> list[Tile]:
            outside = dict(values.known)
            tiling.enter(tiling.folded, counter)
            found = states(carried)
            for key in scans:
                values.evaluate(values.operand_keys(key))
                running = folds[key].primitive.merge(found[key], folds[key].scanned(values.operands(key)))
                values.known[key], found[key] = folds[key].result(running), folds[key].last_of(running)
            values.evaluate([operand for key in reductions for operand in values.operand_keys(key)])
            found |= {key: folds[key].advanced(found[key], values.operands(key)) for key in reductions}
            self._write(stores)
            values.known = outside
            return [tile for state in found.values() for tile in state]

        start, stop = tiling.as_tile(0), tiling.as_tile(tiling.count(tiling.folded))
        for axis in tiling.axes(Role.PIECE):
            start, stop = tiling.run(tiling.coordinates[axis], self.signature.steps, tiling.folded)
        results = self.builder.loop(start, stop, 1, [tile for first in firsts for tile in first], turn)
        lasts = states(results)
        values.known |= {key: folds[key].result(folds[key].reduced(lasts[key])) for key in reductions}

    def _tile(self, number: Tile, carried: Sequence[Tile] = ()) -> Sequence[Tile]:
        tiling, terms, stores = self.tiling, self.signature.terms, self.signature.stores
        tiling.enter(tiling.axes(Role.PIECE, Role.OUTER), number)
        if not self.signature.looped:
            tiling.enter(tiling.folded, 0)
            self._write(stores)
            return carried
        known_after = passes(terms)
        folds = [key for key in self.values.missing(self._keys(stores)) if terms[key[0]].kind in FOLDS]
        sweep_of = {key: known_after[key[0]] - 1 for key in folds if terms[key[0]].kind != "scan"}
        spread = [store for store in stores if not self._axes(store).isdisjoint(tiling.folded)]
        last = max([*sweep_of.values(), *(known_after[term] for store in spread for term in store.terms)])
        for sweep in range(last + 1):
            self._sweep([key for key in sweep_of if sweep_of[key] == sweep], spread if sweep == last else ())
        self._write([store for store in stores if store not in spread])
        return carried

    def kernel(self) -> ir.Kernel:
        program = self.tiling.program.to(self.signature.index_dtype)
        if self.signature.tiles == 1:
            self._tile(program)
        else:
            start, stop = self.tiling.run(program, self.signature.tiles, self.tiling.axes(Role.PIECE, Role.OUTER))
            self.builder.loop(start, stop, 1, [], self._tile)
        return self.builder.kernel


def lower(signature: Signature) -> ir.Kernel:
    return _Lowering(signature).kernel()
