"""Reductions and scans of a tile. Each bit of the axis is folded where it lies: in registers, lanes or warps."""

from collections.abc import Iterable

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.gpu.exchange import Exchange, Held
from frit._compiler.gpu.layout import Layout, axis_masks, bits_of, combinations


class Folder:
    def __init__(self, op: ir.Op, layout: Layout, exchange: Exchange, scalars: dict[ir.Value, str]) -> None:
        self.op, self.layout, self.exchange, self.scalars = op, layout, exchange, scalars
        self.types = [operand.dtype for operand in op.operands]
        self.axis = axis_masks(op.operands[0].shape)[op.attribute]

    def _combine(self, earlier: list[str], later: list[str]) -> list[str]:
        return self.exchange.writer.inline(self.op.regions[0], [*earlier, *later], self.scalars)

    def _fold_registers(self, held: Held, bit: int) -> Held:
        return {number: self._combine(names, held[number ^ bit]) for number, names in held.items() if not number & bit}

    def _from_lane(self, names: list[str], place: int) -> list[str]:
        return [self.exchange.shuffle(name, dtype, 1 << place) for name, dtype in zip(names, self.types)]

    def _fold_lanes(self, held: Held, places: Iterable[int]) -> Held:
        for place in places:
            held = {number: self._combine(names, self._from_lane(names, place)) for number, names in held.items()}
        return held

    def reduce(self, held: Held) -> Held:
        """The results, under `layout.without(axis)`."""
        layout, lane_bits = self.layout, self.exchange.lane_bits
        for bit in layout.registers:
            if bit & self.axis:
                held = self._fold_registers(held, bit)
        lanes = [place for place, bit in enumerate(layout.threads[:lane_bits]) if bit & self.axis]
        held = self._fold_lanes(held, lanes)
        across = [bit for bit in layout.threads[lane_bits:] if bit & self.axis]
        if not across:
            return held
        # Each thread reads the results of a few warps. With many, the lanes that now agree share them out.
        shared_out = dict(zip(lanes, across)) if len(across) > 3 else {}
        own = [bit for bit in across if bit not in shared_out.values()]
        writers = layout.without(self.axis ^ sum(across)).threads
        readers = tuple(shared_out.get(place, bit) for place, bit in enumerate(layout.without(self.axis).threads))
        wanted = [number ^ warp for number in held for warp in combinations(own)]
        held = self.exchange.through_shared(self.types, held, writers, wanted, readers)
        for bit in own:
            held = self._fold_registers(held, bit)
        return self._fold_lanes(held, shared_out)

    def _choose(self, condition: str, yes: list[str], no: list[str]) -> list[str]:
        let = self.exchange.writer.let
        return [let(dtype, f"{condition} ? {a} : {b}") for dtype, a, b in zip(self.types, yes, no)]

    def scan(self, prefixes: Held) -> Held:
        """Doubles the length of the scanned runs once for each bit. `totals` has the total of each run."""
        threads, totals, done = self.layout.threads, prefixes, 0
        for bit in bits_of(self.axis):
            if bit in self.layout.registers:
                prefixes = {
                    number: self._combine(totals[number & ~done ^ bit], names) if number & bit else names
                    for number, names in prefixes.items()
                }
                totals = self._fold_registers(totals, bit)
            else:
                place = threads.index(bit)
                if place < self.exchange.lane_bits:
                    others = {number: self._from_lane(names, place) for number, names in totals.items()}
                else:
                    bases = self.layout.without(done).threads
                    read = self.exchange.through_shared(self.types, totals, bases, [n ^ bit for n in totals], bases)
                    others = {number: read[number ^ bit] for number in totals}
                later = self.exchange.writer.let(dtypes.bool_, f"(thread & {1 << place}) != 0")
                prefixes = {
                    number: self._choose(later, self._combine(others[number & ~done], names), names)
                    for number, names in prefixes.items()
                }
                totals = {
                    number: self._choose(
                        later, self._combine(others[number], names), self._combine(names, others[number])
                    )
                    for number, names in totals.items()
                }
            done |= bit
        return prefixes
