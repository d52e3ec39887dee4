"""The backward pass. It goes through the tape from the latest origin to the earliest, so nothing recurses."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from typing import Any
from weakref import ref

from frit._graph.budget import budget
from frit._graph.value import Value, storage_of
from frit._ops.autograd import elementwise_rules, fold_rules  # noqa: F401  No leaf exists before they are in place.
from frit._ops.autograd.regions import Piece, gradient_of_view, joined
from frit._ops.autograd.tape import Joint, Origin, Output, Viewed, switched, tape
from frit._ops.elementwise import RULES_KEPT, compute_in
from frit._ops.operand import Operand, operand
from frit._primitives.form import Form, Shape


class Leaf(Origin):
    """Where the tape starts. `value` gives the value, or None once the program has dropped it.

    `listeners` are for a door to call once it has handed the gradient over.
    """

    __slots__ = ("listeners", "value")
    name = "leaf"

    value: "ref[Value]"
    listeners: dict[int, Callable[[Any], None]]


def start_tracking(value: Value) -> Leaf:
    tape.in_use = True
    storage_of(value)
    leaf = Leaf(value._form, ())
    leaf.value, leaf.listeners = ref(value), {}
    value._origin, value._base = leaf, None
    return leaf


@lru_cache(RULES_KEPT)
def _broadcast_axes(given: Shape, shape: Shape) -> tuple[tuple[int, ...], Shape]:
    """The axes to sum over, and the shape that the sums then take."""
    padded = ((1,) * len(given) + shape)[len(shape) :]
    axes = tuple(axis for axis, extent in enumerate(given) if extent != 1 and padded[axis] == 1)
    summed = tuple(1 if axis in axes else extent for axis, extent in enumerate(given))
    return axes, summed[max(len(given) - len(shape), 0) :]


def fitted(gradient: Value, form: Form) -> Operand:
    """With the shape and dtype of a value that was broadcast and converted on its way into an operation.

    A half type is left for the last moment to be widened, since a cut would store the wider copy.
    """
    given = gradient._form
    gradient = gradient if type(gradient) is Operand else operand(gradient)
    if given.shape == form.shape:
        is_enough = given.dtype is form.dtype or (given.dtype.is_half and not form.dtype.is_half)
        return gradient if is_enough else gradient.to(form.dtype)
    axes, shape = _broadcast_axes(given.shape, form.shape)
    return (gradient.sum(axes) if axes else gradient).to(form.dtype).reshape(shape).broadcast(form.shape)


def _leading_to(wanted: Collection[Origin], roots: Iterable[Origin]) -> set[Origin]:
    earliest = min((origin.number for origin in wanted), default=0)
    seen, stack = set(roots), list(roots)
    while stack:
        for source in stack.pop().inputs:
            if source is not None and source not in seen and source.number >= earliest:
                seen.add(source)
                stack.append(source)
    leading = set(wanted)
    for origin in sorted(seen, key=lambda origin: origin.number):
        if not leading.isdisjoint(origin.inputs):
            leading.add(origin)
    return leading


class Pass:
    def __init__(self) -> None:
        self.queue: list[tuple[int, Origin]] = []
        self.totals: dict[Origin, Any] = {}
        self.pieces: dict[Origin, list[Piece]] = {}
        self.latest: dict[Origin, None] = {}  # in the order of their last contributions

    def expect(self, origin: Origin) -> Any:
        if origin not in self.totals:
            heappush(self.queue, (-origin.number, origin))
            self.totals[origin] = None
        self.latest.pop(origin, None)
        self.latest[origin] = None
        return self.totals[origin]

    def add(self, origin: Origin, gradient: Value | Piece) -> None:
        total = self.expect(origin)
        if isinstance(gradient, Piece):
            self.pieces.setdefault(origin, []).append(gradient)
        else:
            self.totals[origin] = _sum(total, fitted(gradient, origin.form), origin.form)

    def take(self) -> tuple[Origin, Any]:
        origin = heappop(self.queue)[1]
        gradient = self.totals.pop(origin)
        if origin in self.pieces:
            gradient = _sum(gradient, joined(self.pieces.pop(origin)), origin.form)
        if type(gradient) is Operand and gradient._form.dtype is not origin.form.dtype:
            gradient = gradient.to(origin.form.dtype)
        for hook in tuple(origin.hooks or ()):
            changed = hook(gradient)
            if changed is not None:
                gradient = changed if isinstance(origin, Joint) else operand(changed)
        return origin, gradient

    def pass_on(self, origin: Origin, gradient: Any, needed: list[bool]) -> None:
        first: Any = origin.inputs[0]
        if type(origin) is Viewed:
            self.add(first, gradient_of_view(gradient, origin.parent, origin.form, origin.shift))
        elif type(origin) is Output:
            self.totals[first] = (self.expect(first) or {}) | {origin.index: gradient}
        else:
            for source, wanted, found in zip(origin.inputs, needed, origin.backward(gradient, needed)):
                if wanted and found is not None:
                    self.add(source, found)  # type: ignore[arg-type]


def _sum(total: Operand | None, gradient: Operand, form: Form) -> Operand:
    return gradient if total is None else compute_in(form.dtype, "add", total, gradient)


def backward(
    outputs: Sequence[tuple[Origin, Value]],
    wanted: Collection[Origin] | None,
    retain: bool,
    create_graph: bool,
    kind: type[Pass] = Pass,
) -> dict[Origin, Operand]:
    """From the gradients of some origins, those of the wanted ones that they depend on, or else of every such leaf.

    They are pending, in the order in which to compute them so that saved values are freed early. They may share memory.
    """
    leading = None if wanted is None else _leading_to(wanted, [origin for origin, _ in outputs])
    wanted, state, found = set(wanted or ()), kind(), {}
    budget.postponed += 1  # A cut inside a rule would part operations that could fuse.
    try:
        with switched(create_graph):
            for origin, gradient in outputs:
                state.add(origin, gradient)
            while state.queue:
                origin, gradient = state.take()
                if origin in wanted or (leading is None and not origin.inputs):
                    found[origin] = gradient
                needed = [source is not None and (leading is None or source in leading) for source in origin.inputs]
                if any(needed):
                    state.pass_on(origin, gradient, needed)
                    if not retain:
                        origin.release()
                del gradient
                budget.cut_if_due()
    finally:
        budget.postponed -= 1
    return {origin: found[origin] for origin in state.latest if origin in found}
