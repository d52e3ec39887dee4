"""Decides which of the values that the program still holds are stored, and which stay recipes."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from frit._fusion.graph import Step
from frit._fusion.trace import MOST_VISITS
from frit._primitives.library import Opaque
from frit._primitives.movement import CHECK
from frit._primitives.node import Node, Operation
from frit._primitives.reduction import Fold
from frit._runtime.device import Buffer

EXPANSION = 2  # A value this many times the size of all it is made from is seldom worth storing...
LARGEST_EXPANSION_BYTES = 1 << 28  # ...and never above this size.
LONGEST_RECIPE = 64  # in steps one after another, and in sources
SUMMARY = 16  # What is this many times smaller than what it folds is always worth storing.
CHEAP = 8  # instructions, about what reading an element from memory costs


class _Recipe(NamedTuple):
    sources: frozenset[Step]  # the stored steps that it starts from
    length: int = 0
    cost: int = 0
    carried: bool = False  # whether it uses a value that was held and has been dropped since, as a loop's state is
    folded: int = 0  # the bytes of the largest value that it folds
    calls: bool = False  # whether it uses a library's result, which would have to be kept in its place

    @property
    def is_long(self) -> bool:
        return max(self.length, len(self.sources)) > LONGEST_RECIPE


def _is_worth_storing(step: Step, recipe: _Recipe, sliced: bool) -> bool:
    primitive = step.op.primitive
    if primitive is CHECK:  # It is held only to make sure that it runs.
        return False
    if recipe.carried or recipe.is_long or isinstance(primitive, Opaque):
        return True
    if step.nbytes > EXPANSION * sum(source.nbytes for source in recipe.sources):
        # Each offset into a recipe is another graph.
        wasteful = (sliced and step.visits > 0) or (recipe.cost > CHEAP and step.visits == MOST_VISITS)
        return wasteful and step.nbytes <= LARGEST_EXPANSION_BYTES
    frees = any(not source.held and source.nbytes >= step.nbytes for source in recipe.sources)
    is_summary = isinstance(primitive, Fold) or recipe.folded >= SUMMARY * step.nbytes
    return frees or step.visits > 0 or is_summary or recipe.calls


def kept_steps(steps: list[Step]) -> set[Step]:
    """The steps whose nodes must be computed once the plan has run."""
    kept = set()
    sliced = {read.source for step in steps for read in step.reads if read.offset}
    recipes: dict[Step, _Recipe] = {}
    for step in steps:
        recipes[step] = _Recipe(frozenset([step]))
        if step.leaf:
            continue
        inputs = [recipes[read.source] for read in step.reads]
        recipe = _Recipe(
            frozenset().union(*(each.sources for each in inputs)),
            1 + max((each.length for each in inputs), default=0),
            step.op.primitive.cost + sum(each.cost for each in inputs),
            (step.visits > 0 and not step.held) or any(each.carried for each in inputs),
            max([step.traffic * isinstance(step.op.primitive, Fold), *(each.folded for each in inputs)]),
            isinstance(step.op.primitive, Opaque) or any(each.calls for each in inputs),
        )
        if step.root or (step.held and _is_worth_storing(step, recipe, step in sliced)):
            kept.add(step)
        elif recipe.is_long:  # So is whatever uses it, and sets of sources that kept growing would take quadratic room.
            recipes[step] = _Recipe(frozenset(), LONGEST_RECIPE)
        else:
            recipes[step] = recipe._replace(cost=min(recipe.cost, 2 * CHEAP))
    return kept


class Settlement(NamedTuple):
    """What is left of a graph once it has run, by the numbers of its nodes."""

    stored: list[int]  # those that have a buffer now, and that something still refers to
    visited: list[int]  # the held ones that stay recipes, and a write
    needed: set[int]  # the leaves that those recipes need
    relays: Mapping[int, tuple[int, Operation]] = {}  # for a stored step with no node: the node that relays it, and how

    def apply(self, nodes: list[Node], buffers: Iterable[Buffer]) -> None:
        """`buffers` are those of the stored nodes."""
        for number, buffer in zip(self.stored, buffers):
            if number in self.relays:
                number, op = self.relays[number]
                nodes[number].refer(op, buffer)
            else:
                nodes[number].settle(buffer)
        for number in self.visited:
            nodes[number].visits += 1


def settlement(steps: list[Step], stored: set[Step]) -> Settlement:
    result = Settlement([], [], set())
    needed: set[Step] = set()
    for step in reversed(steps):
        if not (step.held or step.root or step in needed):
            continue
        if step.leaf:
            result.needed.update([step.number] if step in needed else ())
        elif step.writes:
            result.visited.append(step.number)
        elif step in stored and step.owner is None:
            result.stored.append(step.number)
        else:
            needed.update(read.source for read in step.reads)
            result.visited.extend([step.number] if step.held else ())
    return result
