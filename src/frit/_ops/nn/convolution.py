"""Convolution, its transpose and the gradient of its filters. The gradients of each are the other two."""

from typing import Any

from frit._graph.value import V, Value, view
from frit._kernels.convolution_problem import Problem
from frit._ops.access.positions import gather, iota
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import copy, full, laid_out
from frit._ops.fused import fused
from frit._ops.library import issue
from frit._ops.nn.channels import arranged, block_of, channels_last_form, channels_last_order, handed_over
from frit._ops.operand import Operand
from frit._primitives.calls.convolution import FEATURES, FILTERS, IMAGES, Filtering
from frit._primitives.form import Form
from frit._primitives.node import operation_of
from frit._runtime.device import Device


class _Direction:
    """From images to features, or back."""

    def __init__(self, device: Device, problem: Problem, primitive: Filtering) -> None:
        dtype, rank, shapes = problem.dtype, len(problem.filters), (problem.images, problem.features)
        self.source, self.result = (
            channels_last_form(device, dtype, shape) for shape in (shapes[::-1] if primitive.transposed else shapes)
        )
        if primitive.transposed:  # Tensor cores take TF32 only with the axis that they sum over innermost.
            outputs_last = problem.is_thin or (problem.permits.tf32 and not problem.permits.library)
        else:  # Without tensor cores, vectors run along the channels that are written.
            outputs_last = problem.is_thin or device.is_host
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


@differentiable
@fused
def _with_fourth_channel(colours: Operand) -> Operand:
    """The last axis and the channels are counted as one, so that a kernel stores whole vectors."""
    batch, _, *positions = colours.shape
    place, rank = iota(Operand, 4 * positions[-1], colours.device), len(colours.shape)
    channel, position = place & 3, place.call("right_shift", 2)
    found = gather(colours, [(1, channel.call("minimum", 2)), (rank - 1, position)], rank - 2, trusted=True)
    widened = (channel < 3).where(found, 0).to(colours.dtype).reshape((batch, *positions, 4))
    return widened.permute((0, rank - 1, *range(1, rank - 1)))


@_with_fourth_channel.gradient("colours")
def _(gradient: Operand, colours_form: Form) -> Operand:
    whole = copy(gradient, order=range(len(gradient.shape)))
    return view(whole, whole._form.viewed(colours_form.shape, whole._form.strides))


def convolve(images: V, filters: Value, bias: Value | None, setup: Setup) -> V:
    if setup.widened is not None:
        images, filters, setup = _with_fourth_channel(images), _with_fourth_channel(filters), setup.widened
    features: V = convolution(images, filters, bias, setup)
    return features
