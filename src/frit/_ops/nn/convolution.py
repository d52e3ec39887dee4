"""Convolution, its transpose and the gradient of its filters. The gradients of each are the other two."""

from typing import Any

from frit._graph.value import V, Value, view
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import copy, full, laid_out
from frit._ops.fused import fused
from frit._ops.library import issue
from frit._ops.nn.channels import along_axis, arranged, block_of, channels_last_form, channels_last_order, handed_over
from frit._ops.operand import Operand, operand
from frit._ops.positions import iota
from frit._primitives.convolution import FEATURES, FILTERS, IMAGES, Filtering, Problem
from frit._primitives.node import operation_of
from frit._runtime.device import Device


class _Direction:
    """From images to features, or back."""

    def __init__(self, device: Device, problem: Problem, primitive: Filtering) -> None:
        dtype, rank, shapes = problem.dtype, len(problem.filters), (problem.images, problem.features)
        self.source, self.result = (
            channels_last_form(device, dtype, shape) for shape in (shapes[::-1] if primitive.transposed else shapes)
        )
        # Vectors run along the channels that are written, except in a GPU's matrix products.
        outputs_last = problem.is_thin or (device.is_host and not primitive.transposed)
        self.order = (*range(2, rank), 1, 0) if outputs_last else channels_last_order(rank)
        self.filters = laid_out(device, dtype, problem.filters, self.order)
        self.bias = self.result.viewed(self.result.shape[1:2])
        self.plain, self.biased = (
            operation_of(primitive, (self.source, self.filters, *rest), block_of(self.result), problem)
            for rest in ((), (self.bias,))
        )


class Setup:
    """All that the three operations of one convolution depend on, but their data."""

    def __init__(self, device: Device, problem: Problem, channels_last: bool) -> None:
        self.problem, self.channels_last = problem, channels_last
        self.forward, self.backward = (_Direction(device, problem, primitive) for primitive in (FEATURES, IMAGES))
        self.filters = channels_last_form(device, problem.dtype, problem.filters)
        operands = (self.forward.source, self.forward.result)
        self.correlation = operation_of(FILTERS, operands, block_of(self.filters), problem)
        # Three channels are too few for the wide copies that feed tensor cores.
        uses_tensor_cores = problem.dtype.is_half or problem.permits.tf32
        is_colour = problem.groups == 1 and problem.inputs == 3 and problem.is_large
        widens = is_colour and uses_tensor_cores and not device.is_host
        self.widened = Setup(device, problem._replace(inputs=4), channels_last) if widens else None


def _filtered(source: V, filters: Value, bias: Value | None, way: _Direction, channels_last: bool) -> V:
    if not source._form.size:
        return full(source._cls, way.result if channels_last else way.result.viewed(way.result.shape), 0)
    # The copies have no names here, or a cut at this call would take them to be held.
    result = issue(
        source._cls,
        way.plain if bias is None else way.biased,
        (
            arranged(source, way.source),
            arranged(filters, way.filters, way.order),
            *(() if bias is None else (arranged(bias, way.bias, (0,)),)),
        ),
        way.result,
    )
    return handed_over(result, channels_last)


@differentiable
def convolution(images: V, filters: Value, bias: Value | None, setup: Setup) -> V:
    return _filtered(images, filters, bias, setup.forward, setup.channels_last)


@differentiable
def transposed_convolution(features: V, filters: Value, bias: Value | None, setup: Setup) -> V:
    return _filtered(features, filters, bias, setup.backward, setup.channels_last)


@differentiable
def correlation(images: V, features: Value, setup: Setup) -> V:
    way, rank = setup.forward, len(setup.filters.shape)
    if not (images._form.size and features._form.size):
        return full(images._cls, setup.filters.viewed(setup.filters.shape), 0)
    filters = issue(
        images._cls, setup.correlation, (arranged(images, way.source), arranged(features, way.result)), setup.filters
    )
    return filters if setup.channels_last else copy(filters, order=range(rank))


@convolution.gradient("bias")
@transposed_convolution.gradient("bias")
def _(gradient: Operand) -> Operand:
    return gradient.sum((0, *range(2, len(gradient.shape))))


@convolution.gradient("images")
def _(gradient: Operand, filters: Operand, setup: Setup) -> Any:
    return transposed_convolution(gradient, filters, None, setup)


@convolution.gradient("filters")
def _(gradient: Operand, images: Operand, setup: Setup) -> Any:
    return correlation(images, gradient, setup)


@transposed_convolution.gradient("features")
def _(gradient: Operand, filters: Operand, setup: Setup) -> Any:
    return convolution(gradient, filters, None, setup)


@transposed_convolution.gradient("filters")
def _(gradient: Operand, features: Operand, setup: Setup) -> Any:
    return correlation(gradient, features, setup)


@correlation.gradient("images")
def _(gradient: Operand, features: Operand, setup: Setup) -> Any:
    return transposed_convolution(features, gradient, None, setup)


@correlation.gradient("features")
def _(gradient: Operand, images: Operand, setup: Setup) -> Any:
    return convolution(images, gradient, None, setup)


def _channels(value: Operand, first: int, count: int) -> Operand:
    form = value._form
    return view(value, form.viewed((form.shape[0], count, *form.shape[2:]), form.strides), first * form.strides[1])


@differentiable
@fused
def _with_fourth_channel(colours: Operand) -> Operand:
    rank = len(colours.shape)
    channel = along_axis(iota(Operand, 4, colours.device), 1, rank)
    widened: Any = 0
    for place in range(3):
        widened = channel.equals(place).where(_channels(colours, place, 1), widened)
    return copy(widened, colours.dtype, channels_last_order(rank))


@_with_fourth_channel.gradient("colours")
def _(gradient: Operand) -> Operand:
    return _channels(copy(operand(gradient), order=range(len(gradient.shape))), 0, 3)


def convolve(images: V, filters: Value, bias: Value | None, setup: Setup) -> V:
    if setup.widened is not None:
        images, filters, setup = _with_fourth_channel(images), _with_fourth_channel(filters), setup.widened
    features: V = convolution(images, filters, bias, setup)
    return features
