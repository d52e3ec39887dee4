"""Run-time branches and loops: which variables they change, and what those hold afterwards."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from frit._compiler.builder import Tile
from frit._compiler.language import promotion, types
from frit._compiler.language.arguments import constant_key
from frit._compiler.language.conversions import known
from frit._compiler.language.program import current
from frit._compiler.language.structure import leaves, rebuilt, same_nesting
from frit._compiler.language.tensor import described, either, is_number, tensor, to_tensor, typed

Variables = dict[str, Any]


@dataclass(frozen=True)
class Undefined:
    """What a variable holds when it may not be read, with the reason."""

    reason: str


def condition_of(value: Any) -> tensor | bool:
    if not isinstance(value, tensor) or value.is_constant:
        return bool(value)
    truth = value.converted(types.int1)
    if current().is_elementwise:
        return truth
    if value.numel != 1:
        raise TypeError(f"a condition must be a scalar, got {described(value)}: use tl.where")
    return truth.reshaped(())


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, tensor) or isinstance(b, tensor):
        return isinstance(a, tensor) and isinstance(b, tensor) and a.tile is b.tile and a.dtype == b.dtype
    return a is b or constant_key(a) == constant_key(b)


def _alike(a: Any, b: Any) -> tuple[tensor, tensor] | None:
    """Two leaves as tensors of one type and shape, if they can be."""
    if not all(isinstance(leaf, tensor) or is_number(leaf) for leaf in (a, b)):
        return None
    a, b = to_tensor(a), to_tensor(b)
    return (a, b) if a.dtype == b.dtype and (a.shape == b.shape or current().is_elementwise) else None


def _differences(a: Any, b: Any) -> dict[int, tuple[tensor, tensor]] | None:
    """The leaves that differ, by position; None if no one value could stand for both."""
    if not same_nesting(a, b):
        return None
    found = {}
    for place, (x, y) in enumerate(zip(leaves(a), leaves(b))):
        if not _same(x, y):
            if (pair := _alike(x, y)) is None:
                return None
            found[place] = pair
    return found


def branch(condition: tensor, then: Callable[[], Variables], otherwise: Callable[[], Variables]) -> Variables:
    program = current()
    (first, yes), (second, no) = program.side(then), program.side(otherwise)
    merged: Variables = {}
    changes = {}
    for name in yes | no:
        if name not in yes or name not in no:
            merged[name] = Undefined(f"`{name}` is set on only one side of a run-time `if`")
        elif isinstance(yes[name], Undefined) or isinstance(no[name], Undefined):
            merged[name] = yes[name] if isinstance(yes[name], Undefined) else no[name]
        elif (differences := _differences(yes[name], no[name])) is None:
            sides = f"{described(yes[name])} on one side of a run-time `if` and {described(no[name])} on the other"
            merged[name] = Undefined(f"`{name}` is {sides}")
        else:
            changes[name] = differences
    pairs = [(a, b) for differences in changes.values() for a, b in differences.values()]
    chosen = iter(program.choose(condition.tile, (first, second), [(a.tile, b.tile) for a, b in pairs]))
    for name, differences in changes.items():
        flat = list(leaves(yes[name]))
        for place, (a, b) in differences.items():
            flat[place] = tensor(next(chosen), a.dtype, either(a.origins, b.origins))
        merged[name] = rebuilt(yes[name], flat)
    return merged


def branch_value(condition: tensor, then: Callable[[], Any], otherwise: Callable[[], Any], name: str) -> Any:
    value = branch(condition, lambda: {name: then()}, lambda: {name: otherwise()})[name]
    if isinstance(value, Undefined):
        raise TypeError(value.reason)
    return value


class _Again(Exception):
    """The loop's body showed that other values must be carried."""


class _Carried:
    """A guess at the leaves that a loop carries: at first, every tensor in a variable that its body assigns to."""

    def __init__(self, variables: Variables, assigned: Sequence[str]) -> None:
        unset = {name: Undefined(f"`{name}` is set only inside a loop: set it before") for name in assigned}
        self.variables = unset | variables
        self.flat = {
            name: list(leaves(variables[name])) for name in assigned if not isinstance(self.variables[name], Undefined)
        }
        self.slots = [
            (name, place) for name in self.flat for place, x in enumerate(self.flat[name]) if isinstance(x, tensor)
        ]

    def firsts(self) -> list[Tile]:
        return [self.flat[name][place].tile for name, place in self.slots]

    def holding(self, tiles: Iterable[Tile]) -> Variables:
        flat = {name: list(values) for name, values in self.flat.items()}
        for (name, place), tile in zip(self.slots, tiles):
            flat[name][place] = flat[name][place].with_tile(tile)
        return self.variables | {name: rebuilt(self.variables[name], values) for name, values in flat.items()}

    def turn(self, tiles: Sequence[Tile], body: Callable[[Variables], Variables]) -> list[Tile]:
        before = self.holding(tiles)
        after = body(dict(before))
        changed, settled = {}, True
        for name in list(self.flat):
            if isinstance(after[name], Undefined):
                self.variables[name], settled = after[name], False
                del self.flat[name]
                continue
            differences = _differences(before[name], after[name])
            if differences is None:
                raise TypeError(
                    f"`{name}` is {described(before[name])} before the loop and {described(after[name])} after a "
                    "turn: a variable that a loop carries must keep its type and shape"
                )
            for place, (old, new) in differences.items():
                changed[name, place] = new.tile
                origins = either(old.origins, new.origins)
                if origins != old.origins:
                    self.flat[name][place] = tensor(self.flat[name][place].tile, old.dtype, origins)
                    settled = False
        if settled and list(changed) == self.slots:
            return list(changed.values())
        # While some values are yet to be carried, their stale contents may hide changes to the others.
        kept = [slot for slot in self.slots if slot[0] in self.flat]
        added = [slot for slot in changed if slot not in self.slots]
        slots = {*kept, *added} if added or not settled else set(changed)
        self.slots = [(name, i) for name in self.flat for i in range(len(self.flat[name])) if (name, i) in slots]
        raise _Again

    def settle(self, write: Callable[[], list[Tile]]) -> Variables:
        while True:
            for name, place in self.slots:
                self.flat[name][place] = to_tensor(self.flat[name][place])
            try:
                return self.holding(write())
            except _Again:
                continue


def _counting(start: Any, stop: Any, step: Any) -> tuple[list[Tile], Callable[[Tile], tensor]]:
    """Bounds with a positive step, and the function from their counter to the user's."""
    values = [to_tensor(bound) for bound in (start, stop, step)]
    for value in values:
        if not value.dtype.is_int() or value.numel != 1:
            raise TypeError(f"the bounds and the step of a loop must be scalar integers, got {described(value)}")
    type = reduce(promotion.common_type, [value.dtype for value in values], types.int32)
    first, last, stride = (typed(value.reshaped(()), type).tile for value in values)
    sign = known(values[2].tile)
    if sign == 0:
        raise ValueError("the step of a loop must not be zero")
    if sign is not None and sign > 0:
        return [first, last, stride], lambda counter: tensor(counter, type)
    if sign is not None:
        return [last, first, last.like(-sign)], lambda counter: tensor(first + last - counter, type)
    down = stride < 0
    low = down.where(last, first)
    bounds = [low, (stride > 0).where(last, first), down.where(0 - stride, stride)]
    return bounds, lambda counter: tensor(down.where(first + last - counter, counter), type)


def loop_for(
    variables: Variables,
    assigned: Sequence[str],
    bounds: tuple[Any, Any, Any],
    stages: int | None,
    body: Callable[[tensor, Variables], Variables],
) -> Variables:
    carried = _Carried(variables, assigned)
    (start, stop, step), index_of = _counting(*bounds)

    def turn(counter: Tile, tiles: list[Tile]) -> list[Tile]:
        return carried.turn(tiles, lambda inner: body(index_of(counter), inner))

    return carried.settle(lambda: current().loop(start, stop, step, carried.firsts(), turn, stages))


def loop_while(
    variables: Variables,
    assigned: Sequence[str],
    test: Callable[[Variables], Any],
    body: Callable[[Variables], Variables],
) -> Variables:
    carried = _Carried(variables, assigned)

    def goes_on(tiles: list[Tile]) -> Tile:
        return to_tensor(condition_of(test(carried.holding(tiles)))).tile

    return carried.settle(lambda: current().loop_while(carried.firsts(), goes_on, lambda t: carried.turn(t, body)))
