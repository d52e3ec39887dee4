"""Gives operations their gradient rules, and puts their calls on the tape.

A rule's parameter names say what it needs, and so what a call saves: `gradient`, `needed`, `result`, any argument of
the operation, or one of the last two with `_form` after it. Rules record ordinary operations, so they fuse like
anything else, and can be differentiated in turn.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import update_wrapper
from inspect import unwrap
from operator import not_
from typing import Any, NamedTuple, TypeVar

from frit._graph.value import Value, storage_of
from frit._ops.autograd.tape import Origin, attach, mode, note_joined, origins_of, released_error, save, shift_between
from frit._primitives.node import Primitive

F = TypeVar("F", bound=Callable[..., Any])


def parameter_names(function: Callable[..., Any]) -> tuple[str, ...]:
    code = unwrap(function).__code__
    return code.co_varnames[: code.co_argcount]


class _Rule(NamedTuple):
    function: Callable[..., Any]
    positions: tuple[int, ...]  # of the arguments that it gives gradients for
    wants: tuple[str, ...]


@dataclass(eq=False)
class _Recipe:
    """What a call keeps when certain arguments are tracked."""

    name: str
    kept: list[tuple[int, bool]]  # a position among the arguments and the result, and whether its form is enough
    rules: list[tuple[_Rule, list[int]]]  # each with where its parameters are in (gradient, needed, *kept)
    untracked: list[int]  # the positions of tracked arguments that have no rule
    takes_any_float: bool


class Applied(Origin):
    __slots__ = ("kept", "recipe", "saved")

    kept: list[Any]
    recipe: _Recipe
    saved: list[int] | None  # the places in `kept` of saved values; None once they are released

    @property
    def name(self) -> str:
        return self.recipe.name

    def backward(self, gradient: Any, needed: Sequence[bool]) -> list[Any]:
        if self.saved is None:
            raise released_error()
        known = [gradient, None, *self.kept]
        for place in self.saved:
            value = known[place + 2] = self.kept[place].restored(type(gradient))
            if self.recipe.kept[place][0] == len(self.inputs):
                value._origin = self
        found: list[Any] = [None] * len(self.inputs)
        for (function, positions, _), places in self.recipe.rules:
            if len(positions) == 1:
                if needed[positions[0]]:
                    found[positions[0]] = function(*[known[place] for place in places])
                continue
            known[1] = wanted = tuple([needed[position] for position in positions])
            if any(wanted):
                for position, each in zip(positions, function(*[known[place] for place in places]), strict=True):
                    found[position] = each
        return found

    def release(self) -> None:
        if self.saved:
            self.kept, self.saved = [], None


class Gradients:
    """The rules of one operation. An argument that has none is a constant."""

    takes_any_float = False  # whether the rules would do with an Argument in the place of a float

    def __init__(self, name: str, parameters: Sequence[str]) -> None:
        self.name, self.parameters = name, tuple(parameters)
        self._rules: list[_Rule] = []
        self._recipes: dict[tuple[bool, ...], _Recipe] = {}

    def gradient(self, *names: str) -> Callable[[F], F]:
        """Decorates the rule for those arguments. For several, it returns a tuple."""

        def add(function: F) -> F:
            self._rules.append(_Rule(function, tuple(map(self.parameters.index, names)), parameter_names(function)))
            return function

        return add

    def _recipe(self, absent: tuple[bool, ...]) -> _Recipe:
        rules = [rule for rule in self._rules if not all(absent[position] for position in rule.positions)]
        names = list(dict.fromkeys(["gradient", "needed", *(name for rule in rules for name in rule.wants)]))
        known = [*self.parameters, "result"]
        kept = [(known.index(name), False) if name in known else (known.index(name[:-5]), True) for name in names[2:]]
        covered = {position for rule in rules for position in rule.positions}
        untracked = [position for position in range(len(absent)) if position not in covered and not absent[position]]
        placed = [(rule, list(map(names.index, rule.wants))) for rule in rules]
        return _Recipe(self.name, kept, placed, untracked, self.takes_any_float)

    def origin(self, result: Value, arguments: Sequence[Any], origins: list[Origin | None]) -> Origin | None:
        absent = tuple(map(not_, origins))
        recipe = self._recipes.get(absent) or self._recipes.setdefault(absent, self._recipe(absent))
        if not recipe.rules:
            return None
        for position in recipe.untracked:
            origins[position] = None
        origin, everything, count = Applied(result._form, origins), (*arguments, result), len(origins)
        kept: list[Any] = []
        origin.recipe, origin.kept, origin.saved = recipe, kept, []
        for position, form_only in recipe.kept:
            each = everything[position]
            if isinstance(each, Value):
                if form_only:
                    each = each._form
                else:
                    origin.saved.append(len(kept))
                    each = save(each, origins[position] if position < count else None)
            kept.append(each)
        return origin

    def track(self, result: Value, arguments: Sequence[Any]) -> None:
        if result._form.dtype.kind in "fc" and (origins := origins_of(arguments)):
            attach(result, self.origin(result, arguments, origins))


class _Unknown(Gradients):
    def origin(self, result: Value, arguments: Sequence[Any], origins: list[Origin | None]) -> Origin:
        return _Impassable(result._form, origins)


class _Impassable(Origin):
    __slots__ = ()
    name = "unknown"

    def backward(self, gradient: Any, needed: Sequence[bool]) -> Sequence[Any]:
        raise NotImplementedError(f"frit has no derivative for the operation that gave a {self.form}")


class differentiable(Gradients):
    """Decorates a function that returns one new value. It runs with the tape off, and its rules stand for it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function.__name__.strip("_"), parameter_names(function))
        self._function, self._defaults = function, unwrap(function).__defaults__ or ()
        update_wrapper(self, function, updated=())

    def __call__(self, *arguments: Any) -> Any:
        if missing := len(self.parameters) - len(arguments):
            arguments += self._defaults[-missing:]
        origins = origins_of(arguments)
        if origins is None:
            return self._function(*arguments)
        mode.enabled = False
        try:
            result = self._function(*arguments)
        finally:
            mode.enabled = True
        attach(result, self.origin(result, arguments, origins))
        return result


# The rules of the primitives are made of the operations that look them up here. Their modules fill these in.
ELEMENTWISE: dict[Primitive, Gradients] = {}
FOLDS: dict[Primitive, Gradients] = {}
WRITE = Gradients("write", ("old", "source", "region"))
UNKNOWN = _Unknown("unknown", ())


def track_write(target: Value, source: Any) -> None:
    """Notes that `source`, a value or a number, has been assigned. The other views of the memory catch up when used."""
    if target._form.dtype.kind not in "fc" or not target._form.size:
        return
    root = target if target._node is not None or target._base is None else target._base
    origins = origins_of((root, source, None))
    if origins is not None:
        storage_of(root).history += 1
        region = None if root is target else (root._form, target._form, shift_between(root, target))
        root._origin = WRITE.origin(root, (root, source, region), origins)
        note_joined(root)
