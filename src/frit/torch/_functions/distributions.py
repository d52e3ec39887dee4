"""Draws from distributions other than the plain uniform and normal ones, and random choices."""

import math
from collections.abc import Callable
from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import alias
from frit._ops import random as draws
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import cast, compute_in
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._ops.ordering.sorting import search
from frit._ops.random import Stream
from frit._primitives.form import Form, form_of
from frit.torch._arguments import broadcast_shape
from frit.torch._bounds import require_true
from frit.torch._dtype import defaults
from frit.torch._functions.creation import created, shape_of
from frit.torch._functions.sampling import Sampler, maker, normal_sampler, real_draw, refill, scaled
from frit.torch._functions.unary import require_kind
from frit.torch._promotion import together
from frit.torch._random import Generator, stream_for
from frit.torch._registry import function, method, operation
from frit.torch._scalars import FORMATS, number_of
from frit.torch._tensor import Tensor


def _transformed(draw: Callable[..., Tensor], formula: Callable[..., Tensor], *parameters: Any) -> Sampler:
    numbers = [float(number_of(each)) for each in parameters]
    return lambda stream, form: formula(real_draw(draw, stream, form), *numbers, form.dtype)


def _working(form: Form) -> Form:
    """For a distribution whose values any real type can hold."""
    require_kind("this distribution", form.dtype, "buif")
    return form if form.dtype.kind == "f" else form_of(form.device, dtypes.float32, form.shape)


def _open(unit: Operand) -> Operand:
    """Moves a draw of 0 half a step up, so that its logarithm is finite."""
    return unit.call("maximum", 2.0 ** -(FORMATS[unit.dtype][0] + 2))


@fused
def _exponential(unit: Operand, rate: Any, element: DType) -> Operand:
    return (-_open(unit).call("log") / rate).to(element)


@method()
def exponential_(self: Tensor, lambd: float = 1, *, generator: Generator | None = None) -> Tensor:
    if not lambd > 0:
        raise RuntimeError(f"exponential_ expects lambda > 0.0, but found lambda={lambd}")
    return refill(self, _transformed(draws.uniform, _exponential, lambd), generator)


@fused
def _log_normal(standard: Operand, mean: float, std: float, element: DType) -> Operand:
    return (standard * std + mean).call("exp").to(element)


@method()
def log_normal_(self: Tensor, mean: float = 1, std: float = 2, *, generator: Generator | None = None) -> Tensor:
    if not std > 0:
        raise RuntimeError(f"log_normal_ expects std > 0.0, but found std={std}")
    return refill(self, _transformed(draws.normal, _log_normal, mean, std), generator)


@fused
def _cauchy(unit: Operand, median: float, sigma: float, element: DType) -> Operand:
    return (((unit - 0.5) * math.pi).call("tan") * sigma + median).to(element)


@method()
def cauchy_(self: Tensor, median: float = 0, sigma: float = 1, *, generator: Generator | None = None) -> Tensor:
    if not sigma > 0:
        raise RuntimeError(f"cauchy_ expects sigma > 0.0, but found sigma={sigma}")
    return refill(self, _transformed(draws.uniform, _cauchy, median, sigma), generator)


@method()
def geometric_(self: Tensor, p: float, *, generator: Generator | None = None) -> Tensor:
    if not 0 < p < 1:
        raise RuntimeError(f"geometric_ expects p to be in (0, 1), but got p={p}")

    def sample(stream: Stream, form: Form) -> Tensor:
        unit = real_draw(draws.uniform, stream, _working(form))
        return cast(_exponential(unit, -math.log1p(-p), unit._form.dtype).ceil(), form.dtype)

    return refill(self, sample, generator)


def _coin(p: Any) -> Sampler:
    if isinstance(p, Tensor):
        require_kind("bernoulli", p._form.dtype, "f")
        p = alias(Tensor, p)
        require_true(((p >= 0) & (p <= 1)).all(), "bernoulli expects every probability to be in [0, 1]")
    elif not 0 <= p <= 1:
        raise RuntimeError(f"bernoulli_ expects p to be in [0, 1], but got p={p}")

    def sample(stream: Stream, form: Form) -> Tensor:
        unit, chance = together(real_draw(draws.uniform, stream, _working(form)), p)
        return cast(compute_in(unit._form.dtype, "less", unit, chance, result=dtypes.bool_), form.dtype)

    return sample


@differentiable
def _flipped(input: Tensor, p: Any, generator: Generator | None) -> Tensor:
    return maker(_coin(p), generator)(input._form.viewed(input._form.shape))


@_flipped.gradient("input")
def _(gradient: Operand) -> Operand:
    return gradient.filled(0)


@operation()
def bernoulli(input: Tensor, p: float | None = None, *, generator: Generator | None = None) -> Tensor:
    return _flipped(input, input if p is None else p, generator)


@method()
def bernoulli_(self: Tensor, p: Any = 0.5, *, generator: Generator | None = None) -> Tensor:
    return refill(self, _coin(p), generator)


@differentiable
def _normal_about(mean: Any, std: Any, generator: Generator | None) -> Tensor:
    forms = [each._form for each in (mean, std) if isinstance(each, Tensor)]
    form = form_of(forms[0].device, forms[0].dtype, broadcast_shape([each.shape for each in forms]))
    return scaled(real_draw(draws.normal, stream_for(form.device, generator), form), mean, std, form.dtype)


@_normal_about.gradient("mean", "std")
def _(gradient: Operand) -> tuple[Operand, Operand]:
    return gradient.filled(0), gradient.filled(0)


@function(out=True)
def normal(mean: Any = 0.0, std: Any = 1.0, size: Any = None, *, generator: Any = None, **options: Any) -> Tensor:
    if size is not None:
        return created(maker(normal_sampler(mean, std), generator), shape_of((size,)), defaults.floating, **options)
    if options or not (isinstance(mean, Tensor) or isinstance(std, Tensor)):
        raise TypeError("normal() takes two numbers and a size, or a mean and a std of which at least one is a tensor")
    message = "normal expects all elements of std >= 0.0"
    if isinstance(std, Tensor):
        require_true(std.ge(0).all(), message)
    elif not std >= 0:
        raise RuntimeError(message)
    return _normal_about(
        *[each if isinstance(each, Tensor) else float(each) for each in together(mean, std)], generator
    )


@function()
def randperm(n: int, *, generator: Generator | None = None, **options: Any) -> Tensor:
    """The order of random 64-bit keys."""

    def sample(stream: Stream, form: Form) -> Tensor:
        element = form.dtype.real
        if form.size - 1 > (2 << FORMATS[element][0] if element.kind == "f" else element.limits[1]):
            raise RuntimeError(f"n of {form.size} is too large for a result of {element}")
        return cast(cast(draws.bits(Tensor, stream, form.device, form.shape), dtypes.int64).argsort(), form.dtype)

    return created(maker(sample, generator), shape_of((index(n),)), dtypes.int64, **options)


@fused
def _speeds(weights: Operand, unit: Operand) -> Operand:
    """Each category waits an exponential time, at the rate of its weight. The first to arrive is the one drawn."""
    return weights / -_open(unit).call("log")


@fused
def _are_weights(weights: Operand) -> Operand:
    last = (len(weights.shape) - 1,)
    return (weights.min(last) >= 0) & (weights.max(last) > 0) & (weights.max(last) < math.inf)


@operation()
def multinomial(input: Tensor, num_samples: int, replacement: bool = False, *, generator: Any = None) -> Tensor:
    form, weights, count = input._form, alias(Tensor, input), index(num_samples)
    require_kind("multinomial", form.dtype, "f")
    if len(form.shape) not in (1, 2) or not form.shape[-1]:
        raise RuntimeError("the probabilities must have 1 or 2 dimensions, and at least one category")
    if count <= 0 or (count > form.shape[-1] and not replacement):
        raise RuntimeError(f"cannot draw {count} samples from {form.shape[-1]} categories with {replacement=}")
    require_true(_are_weights(weights), "the probabilities contain `inf`, `nan` or an element < 0, or their sum is 0")
    stream = stream_for(form.device, generator)
    if count > 1 and replacement:
        totals = weights.cumsum(-1, dtype=float)
        points = draws.uniform(Tensor, stream, form.device, (*form.shape[:-1], count), dtypes.float64)
        return search(totals, points * totals[..., -1:], right=True)
    speeds = _speeds(weights, real_draw(draws.uniform, stream, form))
    return speeds.argmax(-1, keepdim=True) if count == 1 else speeds.topk(count).indices
