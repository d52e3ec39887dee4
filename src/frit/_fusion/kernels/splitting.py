"""Shares a long fold among many programs: each folds one piece into scratch memory, and a later kernel joins them.

No atomics are used, so the result is the same on every run.
"""

from collections.abc import Callable
from dataclasses import replace

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._fusion.cutting.groups import Role
from frit._fusion.cutting.index import counting
from frit._fusion.kernels.kernel import Kernel, Place, Pointer, Store, Term
from frit._fusion.kernels.schedule import Schedule, schedule
from frit._runtime.device import Target

Scheduled = tuple[Kernel, Schedule]
NewScratch = Callable[[int], Pointer]  # takes the bytes


def _state_dtypes(term: Term) -> list[DType]:
    accumulator = term.detail.accumulator
    if term.detail.primitive.counts_positions:
        return [accumulator, dtypes.int64]
    return [accumulator.real] * (2 if accumulator.kind == "c" else 1)


class _Splitter:
    """The pieces are one more axis, the last. Scratch arrays are indexed by it first, then by the outer axes."""

    def __init__(self, kernel: Kernel, chosen: Schedule, new_scratch: NewScratch) -> None:
        self.new_scratch, self.piece, self.outer = new_scratch, len(kernel.extents), kernel.axes(Role.OUTER)
        axes: list[int | None] = [*range(self.piece), None]
        self.kernel = kernel.with_strides([*kernel.extents, chosen.pieces], [*kernel.roles, Role.PIECE], axes)
        self.schedule = Schedule((*chosen.blocks, 1), (self.piece, *chosen.order), chosen.warps)
        index = counting([self.piece, *self.outer], self.kernel.extents)
        self.place = Place(0, tuple(index.stride(axis) for axis in range(self.piece + 1)))

    def scratch(self, dtype: DType) -> Pointer:
        pointer = self.new_scratch(self.kernel.reach(self.place) * dtype.itemsize)
        self.kernel = replace(self.kernel, aligned=self.kernel.aligned | {pointer})
        return pointer

    def with_body(self, terms: list[Term], stores: list[Store]) -> Kernel:
        return replace(self.kernel, terms=tuple(terms), stores=tuple(stores)).pruned()

    def over_pieces(self, terms: list[Term], stores: list[Store]) -> Kernel:
        """A kernel whose folded axis is that of the pieces."""
        kernel = self.with_body(terms, stores)
        axes = [*self.outer, self.piece, *kernel.axes(Role.UNROLLED)]
        roles = [Role.FOLDED if axis == self.piece else kernel.roles[axis] for axis in axes]
        return kernel.with_strides([kernel.extents[axis] for axis in axes], roles, list(axes))

    def reduction(self, target: Target) -> list[Scheduled]:
        folded = self.kernel.axes(Role.FOLDED)
        early = [store for store in self.kernel.stores if any(store.place.strides[axis] for axis in folded)]
        late = [store for store in self.kernel.stores if store not in early]
        first = list(self.kernel.terms)
        loads: list[Term] = []
        merges: dict[int, Term] = {}
        for number, term in enumerate(self.kernel.terms):
            if term.kind == "reduce":
                first[number], start = term._replace(kind="partial"), len(loads)
                for part, dtype in enumerate(_state_dtypes(term)):
                    pointer = self.scratch(dtype)
                    early.append(Store(pointer, dtype, self.place, len(first)))
                    first.append(Term("part", dtype, (number,), part))
                    loads.append(Term("load", dtype, pointer=pointer, place=self.place))
                merges[number] = term._replace(kind="merge", operands=tuple(range(start, len(loads))))
        shift = len(loads)
        second = loads + [
            merges.get(number) or term._replace(operands=tuple(operand + shift for operand in term.operands))
            for number, term in enumerate(self.kernel.terms)
        ]
        late = [store.renumbered(shift.__add__) for store in late]
        joining = self.over_pieces(second, late)
        return [(self.with_body(first, early), self.schedule), (joining, schedule(joining, target))]

    def scan(self, number: int, target: Target) -> list[Scheduled]:
        terms = list(self.kernel.terms)
        scan = terms[number]
        accumulator = scan.detail.accumulator
        totals, running = self.scratch(accumulator), self.scratch(accumulator)
        summing = self.with_body(
            [*terms[:number], Term("reduce", accumulator, scan.operands, scan.detail)],
            [Store(totals, accumulator, self.place, number)],
        )
        joining = self.over_pieces(
            [Term("load", accumulator, pointer=totals, place=self.place), Term("scan", accumulator, (0,), scan.detail)],
            [Store(running, accumulator, self.place, 1)],
        )
        before = self.place._replace(start=-self.place.strides[self.piece])
        terms[number:] = [
            Term("carry", accumulator, (), scan.detail, running, before),
            scan._replace(operands=(*scan.operands, number)),
        ]
        stores = [store._replace(term=number + 1) if store.term == number else store for store in self.kernel.stores]
        return [
            (summing, self.schedule),
            (joining, schedule(joining, target)._replace(pieces=1)),
            (self.with_body(terms, stores), self.schedule),
        ]


def scheduled(kernel: Kernel, target: Target, new_scratch: NewScratch) -> list[Scheduled]:
    """The kernel, or those that it is split into, each with its schedule."""
    chosen = schedule(kernel, target)
    if chosen.pieces <= 1:
        return [(kernel, chosen)]
    splitter = _Splitter(kernel, chosen, new_scratch)
    last = len(kernel.terms) - 1  # A kernel that goes on from a scan is not split.
    return splitter.scan(last, target) if kernel.terms[last].kind == "scan" else splitter.reduction(target)
