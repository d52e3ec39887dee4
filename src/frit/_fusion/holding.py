"""Decides which of the values that the program still holds are stored, and which stay recipes."""

from frit._fusion.graph import Step
from frit._primitives.library import Opaque
from frit._primitives.reduction import Fold

EXPANSION = 2  # A value this many times the size of all it is made from is never worth storing.
LONGEST_RECIPE = 64


def _is_recipe_material(step: Step) -> bool:
    return not step.leaf and not isinstance(step.op.primitive, Fold | Opaque)


def kept_steps(steps: list[Step]) -> set[Step]:
    """The steps whose nodes must be computed once the plan has run."""
    kept = set()
    # For each step: the stored steps that its recipe starts from, the recipe's length, and whether the recipe runs
    # through a value that was held at an earlier evaluation and has been dropped since, as a loop's state is.
    sources: dict[Step, frozenset[Step]] = {}
    length: dict[Step, int] = {}
    carried: dict[Step, bool] = {}
    for step in steps:
        inputs = {read.source for read in step.reads}
        sources[step] = frozenset().union(*(sources[source] for source in inputs))
        length[step] = 1 + max((length[source] for source in inputs), default=0)
        carried[step] = (step.revisited and not step.held) or any(carried[source] for source in inputs)
        if step.root and not step.leaf:
            kept.add(step)
        elif step.held and not step.leaf:
            expands = step.nbytes > EXPANSION * sum(source.nbytes for source in sources[step])
            frees = any(not source.held and source.nbytes >= step.nbytes for source in sources[step])
            worthwhile = not expands and (frees or step.revisited or not _is_recipe_material(step))
            if worthwhile or carried[step] or length[step] > LONGEST_RECIPE or isinstance(step.op.primitive, Opaque):
                kept.add(step)
        if step.leaf or step in kept:
            sources[step], length[step], carried[step] = frozenset([step]), 0, False
    return kept


def settlement(steps: list[Step], stored: set[Step]) -> tuple[list[int], list[int], set[int]]:
    """What is left of the graph once the `stored` steps have been computed, by number.

    They are the stored steps that something still refers to, the held ones that stay recipes, and the leaves that those
    recipes need.
    """
    settled, recipes = [], []
    needed: set[Step] = set()
    for step in reversed(steps):
        if step.leaf or step.writes or not (step.held or step.root or step in needed):
            continue
        if step in stored:
            settled.append(step.number)
            continue
        needed.update(read.source for read in step.reads)
        if step.held:
            recipes.append(step.number)
    return settled, recipes, {step.number for step in needed if step.leaf}
