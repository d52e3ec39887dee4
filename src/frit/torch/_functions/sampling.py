"""Random tensors, new or filled in place."""

import math
from collections.abc import Callable
from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._ops import random as draws
from frit._ops.elementwise import cast, copy
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._ops.parts import from_parts
from frit._ops.random import Stream
from frit._primitives.form import Form, form_of
from frit.torch import random
from frit.torch._dtype import defaults
from frit.torch._functions.creation import Maker, created, created_like, shape_of
from frit.torch._inplace import put, require_changeable
from frit.torch._random import Generator, default_generator, stream_for
from frit.torch._registry import NAMESPACE, function, method
from frit.torch._scalars import FORMATS, fitting, number_of
from frit.torch._tensor import Tensor

Sampler = Callable[[Stream, Form], Tensor]  # It is given a contiguous form.

NAMESPACE.update(Generator=Generator, default_generator=default_generator)
NAMESPACE.update({name: getattr(random, name) for name in random.__all__ if name != "fork_rng"})


def maker(sample: Sampler, generator: Generator | None) -> Maker:
    """An element's number depends on its position in the tensor, and not on the order in memory."""

    def make(form: Form) -> Tensor:
        drawn = sample(stream_for(form.device, generator), form.viewed(form.shape))
        return drawn if form.contiguous else copy(drawn, None, form.memory_order())

    return make


def refill(tensor: Tensor, sample: Sampler, generator: Generator | None) -> Tensor:
    require_changeable(tensor)
    form = tensor._form
    return put(tensor, sample(stream_for(form.device, generator), form.viewed(form.shape)))


def real_draw(draw: Callable[..., Tensor], stream: Stream, form: Form) -> Tensor:
    if form.dtype.kind != "f":
        raise NotImplementedError(f"this distribution is not implemented for {form.dtype} tensors")
    return draw(Tensor, stream, form.device, form.shape, form.dtype)


def _in_parts(sample: Sampler, stream: Stream, form: Form) -> Tensor:
    part = form_of(form.device, form.dtype.real, form.shape)
    return from_parts(sample(stream, part), sample(stream, part), form.dtype)


@fused
def _stretched(unit: Operand, low: float, high: float, width: float, element: DType) -> Operand:
    """What rounds up to the open end goes to the closed one."""
    rounded, zero = (unit * width + low).to(element), unit.filled(0)
    return rounded.equals((zero + high).to(element)).where(low, rounded).to(element)


def _uniform(low: float, high: float) -> Sampler:
    def sample(stream: Stream, form: Form) -> Tensor:
        if form.dtype.kind == "c":
            return _in_parts(sample, stream, form)
        unit = real_draw(draws.uniform, stream, form)
        if (low, high) == (0, 1) and not form.dtype.is_half:
            return unit
        if not 0 <= high - low < math.inf:
            raise RuntimeError(f"uniform_ expects to return a finite [from, to) range, but found [{low}, {high})")
        return _stretched(unit, *(fitting(each, form.dtype) for each in (low, high, high - low)), form.dtype)

    return sample


@fused
def scaled(standard: Operand, mean: Any, std: Any, element: DType) -> Operand:
    return (standard * std + mean).to(element)


def normal_sampler(mean: Any, std: Any) -> Sampler:
    mean, std = float(number_of(mean)), float(number_of(std))
    if not std >= 0:
        raise RuntimeError(f"normal expects std >= 0.0, but found std {std}")

    def sample(stream: Stream, form: Form) -> Tensor:
        if form.dtype.kind == "c":
            return _in_parts(normal_sampler(mean, std * math.sqrt(0.5)), stream, form)
        standard = real_draw(draws.normal, stream, form)
        return cast(standard, form.dtype) if (mean, std) == (0, 1) else scaled(standard, mean, std, form.dtype)

    return sample


def _integers(low: int, high: int | None) -> Sampler:
    """With no `high`, up to the last of the run of integers that the type holds."""

    def sample(stream: Stream, form: Form) -> Tensor:
        element = form.dtype
        if element.kind == "c":
            raise NotImplementedError(f"random integers are not implemented for {element} tensors")
        greatest = 2 << FORMATS[element][0] if element.kind == "f" else min(element.limits[1], dtypes.int64.limits[1])
        first, end = index(low), greatest + 1 if high is None else index(high)
        if first >= end:
            raise RuntimeError(f"random_ expects 'from' to be less than 'to', but got from={first} >= to={end}")
        if element.kind != "f" and (first < element.limits[0] or end - 1 > greatest):
            raise RuntimeError(f"the range [{first}, {end}) is out of bounds for {element}")
        return draws.integers(Tensor, stream, form.device, form.shape, first, end - first, element)

    return sample


def _define(name: str, sample: Sampler) -> None:
    @function(name)
    def plain(*sizes: Any, size: Any = None, generator: Generator | None = None, **options: Any) -> Tensor:
        return created(maker(sample, generator), shape_of(sizes, size), defaults.floating, **options)

    @function(f"{name}_like")
    def like(input: Tensor, *, generator: Generator | None = None, **options: Any) -> Tensor:
        return created_like(maker(sample, generator), input, options)


_define("rand", _uniform(0, 1))
_define("randn", normal_sampler(0, 1))


def _between(bounds: tuple[Any, ...], low: Any, high: Any) -> Sampler:
    given = [*([] if low is None else [low]), *bounds, *([] if high is None else [high])]
    if len(given) not in (1, 2):
        raise TypeError("expected the bound `high`, or the bounds `low` and `high`")
    return _integers(*[0, *given][-2:])


@function()
def randint(
    *args: Any, low: Any = None, high: Any = None, size: Any = None, generator: Generator | None = None, **options: Any
) -> Tensor:
    if size is None and args:
        args, size = args[:-1], args[-1]
    if not isinstance(size, list | tuple):
        raise TypeError(f"randint(): argument 'size' must be tuple of ints, not {type(size).__name__}")
    return created(maker(_between(args, low, high), generator), shape_of((size,)), dtypes.int64, **options)


@function()
def randint_like(
    input: Tensor, *bounds: Any, low: Any = None, high: Any = None, generator: Generator | None = None, **options: Any
) -> Tensor:
    return created_like(maker(_between(bounds, low, high), generator), input, options)


def _named_bounds(bounds: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    """`from` cannot be the name of a parameter."""
    given = dict(zip(("from", "to"), bounds))
    if len(bounds) > 2 or not named.keys() <= {"from", "to"} - given.keys():
        raise TypeError(f"expected the bounds 'from' and 'to', got {bounds} and {named}")
    return given | named


@method()
def uniform_(self: Tensor, *bounds: Any, generator: Generator | None = None, **named: Any) -> Tensor:
    given = _named_bounds(bounds, named)
    return refill(self, _uniform(number_of(given.get("from", 0)), number_of(given.get("to", 1))), generator)


@method()
def random_(self: Tensor, *bounds: Any, generator: Generator | None = None, **named: Any) -> Tensor:
    given = _named_bounds((0, *bounds) if len(bounds) == 1 and not named else bounds, named)
    return refill(self, _integers(given.get("from", 0), given.get("to")), generator)


@method()
def normal_(self: Tensor, mean: float = 0, std: float = 1, *, generator: Generator | None = None) -> Tensor:
    return refill(self, normal_sampler(mean, std), generator)
