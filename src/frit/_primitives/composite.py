"""A primitive that stands for several others, so that a formula is recorded as one node. Fusion sees only its parts."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from frit._primitives.node import Operation, Primitive


class Inner(NamedTuple):
    """A read of an earlier operation of the template."""

    place: int
    offset: int


class Outer(NamedTuple):
    """A read of one of the composite's operands."""

    position: int
    offset: int


@dataclass(eq=False)
class Argument:
    """One of the composite's scalars. It has no arithmetic, since its value differs from call to call."""

    position: int

    def conjugate(self) -> "Argument":
        return self


@dataclass(eq=False)
class Template:
    """Operations, each with the source of each operand: one of the above, or a number. The last gives the result."""

    operations: list[tuple[Operation, tuple[Any, ...]]]


class Composite(Primitive):
    """Its operation's parameter is a Template."""

    name = "composite"


class StandIn(Primitive):
    """What tracing puts in place of an input."""

    name = "stand-in"


class NoData(TypeError):
    """Traced code has asked for a computation."""


COMPOSITE, STAND_IN = Composite(), StandIn()
