"""A fused kernel as an expression over axes, with every size still concrete."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NamedTuple

from frit._dtypes import DType
from frit._fusion.cutting.groups import Role
from frit._primitives.reduction import Fold


class Pointer(NamedTuple):
    """What an address is bound to at run time: ("step", its number), ("window", n), ("scratch", n), ("target", 0)
    for the destination of a write, or ("fault", 0) for the device's fault cell."""

    space: str
    number: int = 0


class Place(NamedTuple):
    """`start` plus each axis times its stride, in elements."""

    start: int
    strides: tuple[int, ...]


class FoldUse(NamedTuple):
    primitive: Fold
    accumulator: DType
    axes: tuple[int, ...] = ()  # those that it folds, if they are not the kernel's folded ones


class Term(NamedTuple):
    """
    kind      operands (earlier terms)     detail                           place
    scalar                                 its position in the trace
    position                                                                its value
    load      [offset]                                                      where, from `pointer`
    apply     the primitive's              (Elementwise, loop dtypes)
    check     the primitive's                                               `pointer` is the fault cell
    unroll    element[, position]          a FoldUse
    cross     element[, position]          a FoldUse                        folds an outer axis, which fits one tile
    reduce    element[, position]          a FoldUse
    partial   element[, position]          a FoldUse                        gives the fold's state
    part      state                        which of its tiles
    merge     the tiles of a state         a FoldUse
    carry                                  a FoldUse                        a load, or the identity in the first piece
    scan      element, [carry]             a FoldUse
    """

    kind: str
    dtype: DType
    operands: tuple[int, ...] = ()
    detail: Any = None
    pointer: Pointer | None = None
    place: Place | None = None


class Store(NamedTuple):
    pointer: Pointer
    dtype: DType
    place: Place
    term: int
    scatter: tuple[int, int, str | None] | None = None  # the terms of the offset and the mask, and how to combine

    @property
    def terms(self) -> tuple[int, ...]:
        return (self.term, *self.scatter[:2]) if self.scatter else (self.term,)

    def renumbered(self, new: Callable[[int], int]) -> "Store":
        scatter = self.scatter and (new(self.scatter[0]), new(self.scatter[1]), self.scatter[2])
        return self._replace(term=new(self.term), scatter=scatter)


FOLDS = ("reduce", "partial", "merge", "scan")  # along the folded axes
LOCAL_FOLDS = ("unroll", "cross")  # along axes of their own


@dataclass(frozen=True)
class Kernel:
    extents: tuple[int, ...]
    roles: tuple[Role, ...]
    terms: tuple[Term, ...]
    stores: tuple[Store, ...]
    aligned: frozenset[Pointer]

    def axes(self, *roles: Role) -> list[int]:
        return [axis for axis, role in enumerate(self.roles) if role in roles]

    def size(self, *roles: Role) -> int:
        return prod(self.extents[axis] for axis in self.axes(*roles))

    def accesses(self) -> list[tuple[Pointer, DType, Place]]:
        loads = [(term.pointer, term.dtype, term.place) for term in self.terms if term.pointer and term.place]
        return [*loads, *(store[:3] for store in self.stores)]

    def places(self) -> list[Place]:
        return [*(term.place for term in self.terms if term.place), *(store.place for store in self.stores)]

    def reach(self, place: Place) -> int:
        """The number of elements that a place runs over."""
        return prod(extent for extent, stride in zip(self.extents, place.strides) if stride)

    def with_strides(self, extents: list[int], roles: list[Role], old_axes: list[int | None]) -> "Kernel":
        """The kernel over other axes, each of which takes its strides from an old one, or has none."""

        def moved(place: Place) -> Place:
            return Place(place.start, tuple(0 if axis is None else place.strides[axis] for axis in old_axes))

        def renamed(term: Term) -> Term:
            if term.kind in LOCAL_FOLDS:
                return term._replace(detail=term.detail._replace(axes=tuple(map(old_axes.index, term.detail.axes))))
            return term._replace(place=moved(term.place)) if term.place else term

        stores = tuple(store._replace(place=moved(store.place)) for store in self.stores)
        return Kernel(tuple(extents), tuple(roles), tuple(map(renamed, self.terms)), stores, self.aligned)

    def pruned(self) -> "Kernel":
        """Without the terms that no store needs."""
        needed = {term for store in self.stores for term in store.terms}
        for number in reversed(range(len(self.terms))):
            if number in needed:
                needed.update(self.terms[number].operands)
        new = {old: number for number, old in enumerate(sorted(needed))}
        terms = (self.terms[old]._replace(operands=tuple(new[n] for n in self.terms[old].operands)) for old in new)
        stores = (store.renumbered(new.__getitem__) for store in self.stores)
        return replace(self, terms=tuple(terms), stores=tuple(stores))


def dependence(terms: "tuple[Term, ...]", roles: tuple[Role, ...]) -> list[frozenset[int]]:
    """For each term, the axes along which it varies."""
    folded = frozenset(axis for axis, role in enumerate(roles) if role is Role.FOLDED)
    found: list[frozenset[int]] = []
    for term in terms:
        axes = frozenset(axis for axis, stride in enumerate(term.place.strides if term.place else ()) if stride)
        axes = axes.union(*(found[operand] for operand in term.operands))
        if term.kind in LOCAL_FOLDS:
            axes -= frozenset(term.detail.axes)
        elif term.kind in FOLDS:
            axes = axes | folded if term.kind == "scan" else axes - folded
        found.append(axes)
    return found


def passes(terms: "tuple[Term, ...]") -> list[int]:
    """For each term, how many times the folded axes must have been gone over before it is known."""
    found: list[int] = []
    for term in terms:
        before = max((found[operand] for operand in term.operands), default=0)
        found.append(before + (term.kind in FOLDS and term.kind != "scan"))
    return found
