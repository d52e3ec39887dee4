"""Reduces or scans the present tile of a fused kernel."""

from collections.abc import Sequence

from frit import _dtypes as dtypes
from frit._compiler.builder import Tile
from frit._fusion.kernels.kernel import Term
from frit._fusion.kernels.tiling import Tiling
from frit._primitives.number import joined, parts
from frit._primitives.reduction import Fold, State


class Folding:
    def __init__(self, tiling: Tiling, term: Term) -> None:
        self.tiling, self.term = tiling, term
        self.primitive: Fold = term.detail.primitive
        self._folded = term.detail.axes if term.kind == "cross" else tiling.folded
        self._axes = [tiling.tiled.index(axis) for axis in reversed(self._folded) if axis in tiling.tiled]

    def identity(self) -> State:
        return self.primitive.start(
            self.tiling.builder, self.term.detail.accumulator, self.tiling.signature.position_dtype
        )

    def state_of(self, operands: Sequence[Sequence[Tile]]) -> State:
        """Of each single element, from the values of the term's operands."""
        if self.term.kind == "merge":
            return [tiles[0].to(model.dtype) for tiles, model in zip(operands, self.identity())]
        state = self.primitive.element(joined(operands[0]), self.term.detail.accumulator)
        if self.primitive.counts_positions:
            return [*state, operands[1][0].to(self.tiling.signature.position_dtype)]
        return state

    def within_bounds(self, state: State, otherwise: State) -> State:
        """Spread over all of the folded axes, even where it does not vary along them."""
        tiling = self.tiling
        mask, least = tiling.mask(self._folded), tiling.shape(self._folded)
        tiles = state if mask is None else [mask.where(new, old) for new, old in zip(state, otherwise)]
        return [tile.broadcast(tuple(map(max, tile.shape or least, least))) for tile in tiles]

    def advanced(self, state: State, operands: Sequence[Sequence[Tile]]) -> State:
        """A tile of states, each with one more element folded in."""
        advance = self.primitive.merge if self.term.kind == "merge" else self.primitive.follow
        return self.within_bounds(advance(state, self.state_of(operands)), state)

    def reduced(self, state: State) -> State:
        for axis in self._axes:
            state = self.tiling.builder.reduce(state, axis, self.primitive.merge)
        return state

    def scanned(self, operands: Sequence[Sequence[Tile]]) -> State:
        state = self.within_bounds(self.state_of(operands), self.identity())
        return self.tiling.builder.scan(state, self._axes[0], self.primitive.merge) if self._axes else state

    def last_of(self, scanned: State) -> State:
        if not self._axes:
            return scanned
        shape = self.tiling.shape(self.tiling.folded)
        length = shape[self._axes[0]]
        is_last = self.tiling.builder.arange(length, dtypes.int32).reshape(shape).eq(length - 1)
        return self.reduced([is_last.where(tile, neutral) for tile, neutral in zip(scanned, self.identity())])

    def result(self, state: State) -> Sequence[Tile]:
        return state if self.term.kind == "partial" else parts(self.primitive.finish(state, self.term.dtype))
