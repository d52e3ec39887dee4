"""Sums of products of values whose axes have labels. Each contraction of two is one matrix product."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from math import prod
from string import ascii_letters
from typing import NamedTuple

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import V, Value
from frit._ops.elementwise import RULES_KEPT, cast, compute_in, copy
from frit._ops.matmul import Kind, product
from frit._ops.reduce import reduce
from frit._ops.views import reshape, restrided
from frit._primitives.form import Form, Shape

# A letter is its code. The axes of an ellipsis count back from -1.
Labels = tuple[int, ...]

_TINY_PRODUCT = 64  # multiplications, in each of a stack's products: too few for a library


class Equation(NamedTuple):
    inputs: tuple[Labels, ...]
    output: Labels


def _labels(term: str, spread: int) -> Labels:
    before, dots, after = term.partition("...")
    if set(before + after) - set(ascii_letters):
        raise ValueError(f"the subscripts {term!r} must be letters, with at most one ellipsis")
    return (*map(ord, before), *range(-spread if dots else 0, 0), *map(ord, after))


@lru_cache(RULES_KEPT)
def parsed(text: str, ranks: tuple[int, ...]) -> Equation:
    left, arrow, right = text.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(ranks):
        raise ValueError(f"the equation {text!r} has {len(terms)} operands, but {len(ranks)} were given")
    inputs = tuple(_labels(term, max(rank - len(term) + 3, 0)) for term, rank in zip(terms, ranks))
    for term, labels, rank in zip(terms, inputs, ranks):
        if len(labels) != rank:
            raise ValueError(f"the subscripts {term!r} do not match an operand with {rank} dimensions")
    everything = [label for labels in inputs for label in labels]
    if not arrow:
        return Equation(inputs, tuple(sorted({each for each in everything if each < 0 or everything.count(each) == 1})))
    output = _labels(right, -min([0, *everything]))
    if len(set(output)) < len(output) or set(output) - set(everything):
        raise ValueError(f"each output subscript of {text!r} must appear once there, and in some operand")
    return Equation(inputs, output)


def _extents(inputs: Sequence[Labels], shapes: Sequence[Shape]) -> dict[int, int]:
    extents: dict[int, int] = {}
    for labels, shape in zip(inputs, shapes):
        own = dict(zip(labels, shape))
        for label, extent in zip(labels, shape):
            known = extents.get(label, 1)
            if extent != own[label] or (1 not in (known, extent) and known != extent):
                name = chr(label) if label > 0 else "..."
                raise ValueError(f"the sizes of subscript {name} do not agree in the shapes {list(map(list, shapes))}")
            extents[label] = known if extent == 1 else extent
    return extents


@lru_cache(RULES_KEPT)
def _arranged(form: Form, labels: Labels, wanted: Labels) -> tuple[Form, int]:
    """A repeated label takes the diagonal. One that is only in `labels` has extent 1, as has one that is not there."""
    extents = dict(zip(labels, form.shape))
    strides = [sum(stride for own, stride in zip(labels, form.strides) if own == label) for label in wanted]
    return form.viewed(tuple(extents.get(label, 1) for label in wanted), tuple(strides)), 0


class _Step(NamedTuple):
    """Replaces two terms by their product, which goes first."""

    left: int
    right: int
    batch: Labels
    rows: Labels
    inner: Labels
    columns: Labels


class _Plan(NamedTuple):
    extents: dict[int, int]
    terms: list[tuple[Labels, Labels]]  # of each operand: the labels that are kept, and those that it alone sums over
    steps: list[_Step]


def _step(terms: list[Labels], left: int, right: int, output: Labels) -> _Step:
    later = set(output).union(*(term for place, term in enumerate(terms) if place not in (left, right)))
    a, b = (sorted(terms[place], key=(*output, *terms[place]).index) for place in (left, right))
    batch, inner = (tuple(each for each in a if each in b and (each in later) == kept) for kept in (True, False))
    rows, columns = tuple(each for each in a if each not in b), tuple(each for each in b if each not in a)
    if rows and columns and {*rows, *columns} <= set(output) and output.index(columns[0]) < output.index(rows[0]):
        return _step(terms, right, left, output)  # The product then lies in memory as the output's axes do.
    return _Step(left, right, batch, rows, inner, columns)


def _price(step: _Step, extents: dict[int, int]) -> tuple[bool, int, int]:
    """Outer products come last. Of the rest, the best frees the most memory, and then takes the least work."""
    batch, rows, inner, columns = (prod(extents[label] for label in group) for group in step[2:])
    growth = batch * (rows * columns - rows * inner - inner * columns)
    return not (step.batch or step.inner), growth, batch * rows * inner * columns


@lru_cache(RULES_KEPT)
def _plan(equation: Equation, shapes: tuple[Shape, ...]) -> _Plan:
    """The order is found greedily."""
    extents, output = _extents(equation.inputs, shapes), equation.output
    present = [
        tuple({label: None for label, extent in zip(labels, shape) if extent != 1})
        for labels, shape in zip(equation.inputs, shapes)
    ]
    alone = {label for label in extents if label not in output and sum(label in term for term in present) == 1}
    terms = [tuple(label for label in term if label not in alone) for term in present]
    plan = _Plan(extents, [(kept, tuple(sorted(alone & set(term)))) for kept, term in zip(terms, present)], [])
    while len(terms) > 1:
        steps = [_step(terms, *pair, output) for pair in combinations(range(len(terms)), 2)]
        step = min(steps, key=lambda step: _price(step, extents))
        plan.steps.append(step)
        terms = [step.batch + step.rows + step.columns, *(term for at, term in enumerate(terms) if at not in step[:2])]
    return plan


def _multiplied(left: tuple[V, Labels], right: tuple[V, Labels], step: _Step, plan: _Plan, kind: Kind) -> V:
    _, _, batch, rows, inner, columns = step
    labels = batch + rows + columns
    if not inner:
        factors = (restrided(value, _arranged, own, labels) for value, own in (left, right))
        return compute_in(kind.dtype, "multiply", *factors)
    stack = tuple(plan.extents[label] for label in batch)
    m, k, n = (prod(plan.extents[label] for label in group) for group in (rows, inner, columns))
    if m * n == 1 or (batch and m * k * n <= _TINY_PRODUCT):  # A sum needs no copies, and fuses with its neighbours.
        factors = (restrided(value, _arranged, own, labels + inner) for value, own in (left, right))
        terms, axes = compute_in(kind.dtype.working, "multiply", *factors), range(len(labels), len(labels + inner))
        return copy(reduce("add", terms, axes, kind.dtype.working), kind.dtype, range(len(labels)))
    a = reshape(restrided(left[0], _arranged, left[1], batch + rows + inner), (*stack, m, k))
    b = reshape(restrided(right[0], _arranged, right[1], batch + inner + columns), (*stack, k, n))
    return reshape(product(a, b, None, kind), tuple(plan.extents[label] for label in labels))


def einsum(equation: Equation, values: Sequence[V], dtype: DType, tf32: bool = False) -> V:
    """An axis of extent 1 broadcasts. Of one value with nothing to sum, the result is a view."""
    plan = _plan(equation, tuple([value._form.shape for value in values]))
    has_several_roundings = len(values) > 2 or any(summed for _, summed in plan.terms)
    kind = Kind(dtype.working if has_several_roundings else dtype, tf32=tf32)
    terms: list[tuple[Value, Labels]] = []
    for value, labels, (kept, summed) in zip(values, equation.inputs, plan.terms):
        if summed:
            axes = range(len(kept), len(kept) + len(summed))
            total = kind.dtype if dtype.kind != "b" else dtypes.int64
            value, labels = reduce("add", restrided(value, _arranged, labels, kept + summed), axes, total), kept
        terms.append((value, labels))
    for step in plan.steps:
        made = _multiplied(terms[step.left], terms[step.right], step, plan, kind)
        others = [term for place, term in enumerate(terms) if place not in step[:2]]
        terms = [(made, step.batch + step.rows + step.columns), *others]
    result, labels = terms[0]
    return restrided(cast(result, dtype), _arranged, labels, equation.output)  # type: ignore[return-value]
