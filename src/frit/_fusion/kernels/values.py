"""Works out the terms of a fused kernel at its present tile, each once."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product
from typing import Any

from frit import _dtypes as dtypes
from frit._compiler.builder import Tile
from frit._fusion.cutting.groups import Role
from frit._fusion.kernels.folding import Folding
from frit._fusion.kernels.kernel import Term, dependence
from frit._fusion.kernels.tiling import Pins, Tiling
from frit._primitives.number import joined, parts

Key = tuple[int, Pins]  # a term, at the coordinates of the written-out axes that it varies along


class Values:
    def __init__(self, tiling: Tiling) -> None:
        self.tiling, self.terms = tiling, tiling.signature.terms
        self.varies = dependence(self.terms, tiling.signature.roles)
        self.known: dict[Key, Sequence[Tile]] = {}
        # Pointers, values and masks that report a bad index. They wait, so that no store comes between loads.
        self.fault_stores: list[tuple[Tile, Tile, Tile | None]] = []

    def key(self, term: int, pins: Pins) -> Key:
        return term, tuple(pin for pin in pins if pin[0] in self.varies[term])

    def every_pin(self, axes: Sequence[int], pins: Pins = ()) -> Iterator[Pins]:
        extents: Any = self.tiling.signature.extents  # A written-out axis is short, so its extent is a number.
        for coordinates in product(*(range(extents[axis]) for axis in axes)):
            yield tuple(sorted((dict(pins) | dict(zip(axes, coordinates))).items()))

    def operand_keys(self, key: Key) -> list[Key]:
        term, pins = self.terms[key[0]], key[1]
        every = self.every_pin(term.detail.axes, pins) if term.kind == "unroll" else [pins]
        return [self.key(operand, each) for each in every for operand in term.operands]

    def operands(self, key: Key) -> list[Sequence[Tile]]:
        return [self.known[operand] for operand in self.operand_keys(key)]

    def missing(self, keys: Sequence[Key]) -> list[Key]:
        """The keys that are not known yet, and those that they need, each after its operands."""
        ordered: dict[Key, None] = {}
        stack = [(key, False) for key in reversed(keys)]
        while stack:
            key, ready = stack.pop()
            if ready:
                ordered[key] = None
            elif key not in ordered and key not in self.known:
                stack += [(key, True), *((operand, False) for operand in reversed(self.operand_keys(key)))]
        return list(ordered)

    def evaluate(self, keys: Sequence[Key]) -> None:
        """A long fold among them must fit one tile."""
        for key in self.missing(keys):
            self.known[key] = self._compute(key, self.operands(key))

    def _compute(self, key: Key, operands: list[Sequence[Tile]]) -> Sequence[Tile]:
        tiling, term, pins, axes = self.tiling, self.terms[key[0]], key[1], self.varies[key[0]]
        if term.kind == "apply":
            primitive, loop = term.detail
            return parts(primitive.lower(loop, term.dtype, [joined(tiles) for tiles in operands]))
        if term.kind == "scalar":
            return tiling.scalars[term.detail]
        if term.kind == "position":
            assert term.place
            return [tiling.position(term.place, pins).to(term.dtype)]
        if term.kind == "load":
            addresses = tiling.addresses(term, pins, operands[0][0] if operands else None)
            return [tiling.builder.load(address, tiling.mask(axes)) for address in addresses]
        if term.kind == "part":
            return [operands[0][term.detail]]
        if term.kind == "check":
            return [self._checked(term, axes, *(tiles[0] for tiles in operands))]
        fold = Folding(tiling, term)
        if term.kind == "carry":
            later = tiling.coordinates[tiling.signature.roles.index(Role.PIECE)] > 0
            loaded = [tiling.builder.load(at, tiling.mask(axes, later)) for at in tiling.addresses(term, pins)]
            return [later.where(tile, neutral) for tile, neutral in zip(loaded, fold.identity())]
        if term.kind == "unroll":
            count = len(term.operands)
            states = [fold.state_of(operands[first : first + count]) for first in range(0, len(operands), count)]
            return fold.result(reduce(fold.primitive.follow, states))
        if term.kind == "scan":
            return fold.result(fold.scanned(operands))
        return fold.result(fold.reduced(fold.within_bounds(fold.state_of(operands), fold.identity())))

    def _checked(self, term: Term, axes: frozenset[int], given: Tile, least: Tile, greatest: Tile, site: Tile) -> Tile:
        assert term.pointer
        tiling, given = self.tiling, given.to(dtypes.int64)
        bad = (given < least) | (given > greatest)
        for slot, value in ((1, given), (2, greatest), (0, site)):
            cell = tiling.pointers[term.pointer.number].offset(tiling.as_tile(slot))
            self.fault_stores.append((cell, value, tiling.mask(axes, bad)))
        return bad.where(0, given)
