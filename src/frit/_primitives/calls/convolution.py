"""Convolution and its two gradients, which are one sum taken over each of its three factors in turn.

    features[n, k, window] ~ images[n, c, position of the tap in the window] * filters[k, c, tap]

Forms have those axes, as in PyTorch. In memory, images and features have their channels last.
"""

from collections.abc import Callable
from functools import lru_cache
from math import prod
from typing import Any

import numpy

from frit._kernels.convolution_problem import Problem
from frit._kernels.sliding import meetings
from frit._primitives.elementwise import converted
from frit._primitives.library import Opaque
from frit._primitives.node import Array, Operation
from frit._toolchain import recording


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

    def _prefers_library(self, op: Operation) -> bool:
        return True

    def routine(self, op: Operation) -> Callable[..., None]:
        if op.parameter.permits.library and self._prefers_library(op):
            from frit._primitives.calls.convolution_graphs import library_routine

            if recording.is_on():  # It takes frit's own kernels too, for machines that lack the library.
                self._own_routine(op)
            return library_routine(op, lambda: self._own_routine(op))
        return self._own_routine(op)


class Filtering(Convolution):
    """(images, filters, [bias]) gives features. Transposed, (features, filters, [bias]) gives images."""

    def __init__(self, name: str, transposed: bool) -> None:
        self.name, self.transposed = name, transposed

    def _prefers_library(self, op: Operation) -> bool:
        """Its graphs take no bias, nor thin filters as they lie. Going forward with one tap, it is no faster."""
        problem = op.parameter
        return len(op.operands) == 2 and not problem.is_thin and (self.transposed or prod(problem.filters[2:]) > 1)

    def _own_routine(self, op: Operation) -> Callable[..., None]:
        from frit._kernels.convolution import filtering_routine  # The tile language is slow to import.

        biased = len(op.operands) > 2
        return filtering_routine(op.result.device, op.parameter, op.form(1).strides, self.transposed, biased)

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
