"""Convolution and its two gradients, which are one sum taken over each of its three factors in turn.

    features[n, k, window] ~ images[n, c, position of the tap in the window] * filters[k, c, tap]

Forms have those axes, as in PyTorch. In memory, images and features have their channels last.
"""

from collections.abc import Callable
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy

from frit._dtypes import DType
from frit._primitives.elementwise import converted
from frit._primitives.form import Shape
from frit._primitives.library import Opaque
from frit._primitives.node import Array, Operation
from frit._primitives.sliding import Slide, meetings

LARGE_WORK = 1 << 30


class Permits(NamedTuple):
    """What the program allows for the sake of speed."""

    library: bool = False
    tf32: bool = False
    varying: bool = False  # results that differ from run to run


class Problem(NamedTuple):
    dtype: DType
    batch: int
    groups: int
    inputs: int  # channels in one group
    outputs: int
    axes: tuple[Slide, ...]
    permits: Permits = Permits()

    @property
    def images(self) -> Shape:
        return (self.batch, self.groups * self.inputs, *(axis.extent for axis in self.axes))

    @property
    def features(self) -> Shape:
        return (self.batch, self.groups * self.outputs, *(axis.windows for axis in self.axes))

    @property
    def filters(self) -> Shape:
        return (self.groups * self.outputs, self.inputs, *(axis.taps for axis in self.axes))

    @property
    def work(self) -> int:
        return 2 * prod(self.features) * prod(self.filters[1:])

    @property
    def is_large(self) -> bool:
        """A smaller one takes a GPU microseconds, which repay neither lost precision nor cuDNN's planning."""
        return self.work >= LARGE_WORK

    @property
    def suits_library(self) -> bool:
        """On an H100, frit's kernels beat cuDNN's for few channels and for filters of one tap, often severalfold."""
        is_padded_evenly = all(axis.windows == axis.windows_that_fit for axis in self.axes)
        is_wide = self.groups * self.inputs > 8 and not self.is_thin and prod(self.filters[2:]) > 1
        return is_padded_evenly and is_wide

    @property
    def is_thin(self) -> bool:
        """Whether its groups are too small to be worth a matrix product, as in a depthwise convolution."""
        return self.groups > 1 and min(self.inputs, self.outputs) <= 2


def _by_group(array: Array, problem: Problem) -> Array:
    """Images or features with their channels last, as (group, batch, *positions, channel) in the working type."""
    grouped = converted(array, problem.dtype.working).reshape(*array.shape[:-1], problem.groups, -1)
    return numpy.moveaxis(grouped, -2, 0)


def _matrices(grouped: Array, where: tuple[slice, ...]) -> Array:
    return grouped[:, :, *where].reshape(len(grouped), -1, grouped.shape[-1])


@lru_cache(1024)
def _work(op: Operation) -> int:
    return int(op.parameter.work)


class Convolution(Opaque):
    """The parameter is a Problem."""

    def work(self, op: Operation) -> int:
        return _work(op)

    def _own_routine(self, op: Operation) -> Callable[..., None]:
        raise NotImplementedError

    def routine(self, op: Operation) -> Callable[..., None]:
        if op.parameter.permits.library and len(op.operands) == 2:  # The graphs add no bias.
            from frit._primitives.convolution_graphs import library_routine

            return library_routine(op, lambda: self._own_routine(op))
        return self._own_routine(op)


class Filtering(Convolution):
    """(images, filters, [bias]) gives features. Transposed, (features, filters, [bias]) gives images."""

    def __init__(self, name: str, transposed: bool) -> None:
        self.name, self.transposed = name, transposed

    def _own_routine(self, op: Operation) -> Callable[..., None]:
        from frit._kernels.convolution import filtering_routine  # The tile language is slow to import.

        return filtering_routine(op.parameter, op.form(1), self.transposed, biased=len(op.operands) > 2)

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        problem, working = op.parameter, op.parameter.dtype.working
        source = _by_group(numpy.moveaxis(operands[0], 1, -1), problem)
        filters = converted(operands[1], working).reshape(problem.groups, problem.outputs, *problem.filters[1:])
        total = numpy.zeros(out.shape, working.numpy)
        sums = _by_group(total, problem)
        for tap, windows, positions in meetings(problem.axes):
            read, written = (windows, positions) if self.transposed else (positions, windows)
            factor = filters[:, :, :, *tap] if self.transposed else filters[:, :, :, *tap].swapaxes(1, 2)
            part = sums[:, :, *written]
            part += (_matrices(source, read) @ numpy.ascontiguousarray(factor)).reshape(part.shape)
        if len(operands) > 2:
            total += converted(operands[2], working)
        out[...] = total


class Correlation(Convolution):
    """(images, features) gives filters, with their channels last."""

    name = "convolution_filters"

    def _own_routine(self, op: Operation) -> Callable[..., None]:
        from frit._kernels.convolution_filters import correlation_routine

        return correlation_routine(op.result.device, op.parameter)

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        problem = op.parameter
        images, features = (_by_group(numpy.moveaxis(operand, 1, -1), problem) for operand in operands)
        filters = out.reshape(problem.groups, problem.outputs, *out.shape[1:])
        filters[...] = 0
        for tap, windows, positions in meetings(problem.axes):
            filters[:, :, *tap] = _matrices(features, windows).swapaxes(1, 2) @ _matrices(images, positions)


FEATURES, IMAGES = Filtering("convolution", False), Filtering("transposed_convolution", True)
FILTERS = Correlation()
