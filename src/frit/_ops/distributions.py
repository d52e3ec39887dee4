"""Draws from distributions that have parameters, and random choices."""

from collections.abc import Callable, Sequence
from functools import cache
from math import prod
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.exchange import from_host
from frit._graph.value import V
from frit._ops import random
from frit._ops.access.positions import iota
from frit._ops.elementwise import apply, cast, compute_in
from frit._ops.ordering.sorting import argsort
from frit._ops.views import reshape
from frit._primitives.distributions import discrete
from frit._primitives.distributions.draws import distribution
from frit._primitives.form import Shape
from frit._primitives.random import BITS
from frit._runtime.device import Device

_COST = 300
_FEW_CHOICES = 256
_primitive_of = cache(lambda formula: distribution(formula, _COST))


def sample(
    cls: type[V],
    stream: random.Stream,
    device: Device,
    shape: Shape,
    formula: Callable[..., Any],
    parameters: Sequence[Any],
    working: DType = dtypes.float64,
) -> V:
    """`formula` is from `_primitives.distributions`, and its parameters are numbers or values that broadcast."""
    operands = (reshape(iota(cls, prod(shape), device), shape), stream.key(), *parameters)
    loop = (dtypes.int64, dtypes.int64, *[working] * len(parameters))
    return apply(_primitive_of(formula), operands, loop, working, range(len(shape)))


def integers(cls: type[V], stream: random.Stream, device: Device, shape: Shape, low: Any, span: Any, dtype: DType) -> V:
    """From `low` to `low + span`, both included. Each is a value or a number, taken modulo 2 ** 64."""
    if isinstance(span, int) and span < 1 << 24:  # A remainder then favours no number by more than 2 ** -40.
        drawn = compute_in(dtypes.uint64, "remainder", random.bits(cls, stream, device, shape), span + 1)
    else:
        drawn = sample(cls, stream, device, shape, discrete.below, [span], dtypes.uint64)
    return cast(compute_in(dtypes.uint64, "add", drawn, low % (1 << 64) if isinstance(low, int) else low), dtype)


def distinct(cls: type[V], stream: random.Stream, device: Device, count: int, among: int) -> V:
    """The first `count` of the numbers below `among`, in a random order."""
    if count > _FEW_CHOICES:
        return argsort(cast(random.bits(cls, stream, device, (among,)), dtypes.int64), keep=count)
    moved: dict[int, int] = {}  # The first steps of a shuffle need no array as long as all the numbers.
    with numpy.errstate(over="ignore"):
        drawn = BITS.formula(numpy.arange(count), numpy.int64(stream.key())).tolist()
    for place, bits in enumerate(drawn):
        other = place + bits % (among - place)
        moved[place], moved[other] = moved.get(other, other), moved.get(place, place)
    return from_host(cls, numpy.array([moved[place] for place in range(count)], numpy.int64), device)
