"""Convolution and its gradients as cuDNN graphs."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from frit import _dtypes as dtypes
from frit._kernels.convolution_problem import Problem
from frit._kernels.sliding import Slide
from frit._primitives.calls.convolution import FEATURES, IMAGES
from frit._primitives.form import Shape, contiguous_strides
from frit._primitives.node import Operation
from frit._runtime.device import Routine

MOST_WORKSPACE_BYTES = 1 << 29
_UNIT_AXIS = Slide(1, 1, 1, 1, 0, 1)


def _channels_last(shape: Shape) -> tuple[Shape, Shape]:
    outer, *middle, inner = contiguous_strides((shape[0], *shape[2:], shape[1]))
    return shape, (outer, inner, *middle)


def _left_out(problem: Problem) -> list[str]:
    """The numerical notes of the engines that would break a promise."""
    notes = ["REDUCED_PRECISION_REDUCTION", *([] if problem.permits.varying else ["NONDETERMINISTIC"])]
    if problem.dtype is dtypes.float32 and not problem.permits.tf32:
        notes += ["TENSOR_CORE", "DOWN_CONVERT_INPUTS"]
    return notes


def _describe(op: Operation, graph: Any) -> None:
    problem: Problem = op.parameter
    if len(problem.axes) == 1:  # cuDNN has no engines for a single axis.
        problem = problem._replace(axes=(_UNIT_AXIS, *problem.axes))
    if op.primitive is FEATURES:
        build, result = graph.builder.conv_fprop, problem.features
        shapes = {"image": problem.images, "weight": problem.filters}
    elif op.primitive is IMAGES:
        build, result = graph.builder.conv_dgrad, problem.images
        shapes = {"loss": problem.features, "filter": problem.filters}
    else:
        build, result = graph.builder.conv_wgrad, problem.filters
        shapes = {"image": problem.images, "loss": problem.features}
    dtype, padding = problem.dtype, [axis.padding for axis in problem.axes]
    tensor = build(
        **{name: graph.input(place, dtype, *_channels_last(shapes[name])) for place, name in enumerate(shapes)},
        pre_padding=padding,
        post_padding=padding,
        stride=[axis.stride for axis in problem.axes],
        dilation=[axis.dilation for axis in problem.axes],
    )
    graph.output(tensor, 2, dtype, *_channels_last(result))


def library_routine(op: Operation, otherwise: Callable[[], Routine]) -> Routine:
    """cuDNN's routine if it takes the work; else the one that `otherwise` makes."""
    problem, device = op.parameter, cast(Any, op.result.device)
    notes = _left_out(problem)
    return cast(Routine, device.dnn.plan(problem.dtype, partial(_describe, op), otherwise, notes, MOST_WORKSPACE_BYTES))
