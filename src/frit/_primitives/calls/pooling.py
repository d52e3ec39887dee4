"""Pooling, of images that have their channels last in memory. Forms have PyTorch's axes.

A maximum's `choices` say where it was found, counting through one image's positions in C order. With those fixed,
taking the maximum is a sum of one term, so summing and spreading are all the gradients that pooling needs.
"""

from collections.abc import Callable, Iterator
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy

from frit._kernels.sliding import Axes, Slide, extents_of, windows_of
from frit._primitives.elementwise import converted
from frit._primitives.form import Form, contiguous_strides
from frit._primitives.library import Opaque
from frit._primitives.node import Array, Operation, view_of_bytes


class Maxima(NamedTuple):
    """The result is a block of bytes: the maxima, and then at `shift` their choices, unless those are None."""

    axes: Axes
    values: Form
    choices: Form | None
    shift: int


def _positions(axes: Axes) -> Iterator[Array]:
    """For each tap, in C order: its position in every window, negative where it is outside."""
    outside, along = -prod(extents_of(axes)), []
    for axis, stride in zip(axes, contiguous_strides(extents_of(axes))):
        positions = axis.positions().T
        along.append(numpy.where(positions < 0, outside, positions * stride))
    for tap in product(*along):
        yield sum(numpy.ix_(*tap)).ravel()  # type: ignore[attr-defined]


def _rows(array: Array, form: Form) -> Array:
    """As (image, position, channel), in the working type."""
    return converted(numpy.moveaxis(array, 1, -1), form.dtype.working).reshape(form.shape[0], -1, form.shape[1])


class WindowMaximum(Opaque):
    """(images), with Maxima. The first of equal values is chosen, and the last NaN."""

    name = "max_pool"

    def routine(self, op: Operation) -> Callable[..., None]:
        from frit._kernels.pooling import maximum_routine  # The tile language is slow to import.

        axes, values, choices, shift = op.parameter
        return maximum_routine(values.device, values.shape, axes, values.dtype, choices and choices.dtype, shift)

    def work(self, op: Operation) -> int:
        return int(op.parameter.values.size * prod(axis.taps for axis in op.parameter.axes))

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        axes, values, choices, shift = op.parameter
        images = _rows(operands[0], op.form(0))
        best = numpy.full((len(images), prod(windows_of(axes)), images.shape[2]), -numpy.inf, images.dtype)
        chosen = numpy.full(best.shape, -1)
        for positions in _positions(axes):
            found, positions = images.take(positions, 1, mode="clip"), positions[:, None]
            wins = (positions >= 0) & ((found > best) | (found != found) | (chosen < 0))
            best, chosen = numpy.where(wins, found, best), numpy.where(wins, positions, chosen)
        for form, start, result in (values, 0, best), (choices, shift, chosen):
            if form is not None:
                view_of_bytes(out[start:], form.viewed(result.shape), 0)[...] = result


class WindowSum(Opaque):
    """(images, [choices]) gives each window's sum. Transposed, (sums, [choices]) gives each position the sum over the
    windows that it is in. The parameter is the Axes."""

    def __init__(self, name: str, transposed: bool) -> None:
        self.name, self.transposed = name, transposed

    def routine(self, op: Operation) -> Callable[..., None]:
        from frit._kernels.pooling import sum_routine

        dtypes = [*(op.form(place).dtype for place in range(len(op.operands))), op.result.dtype]
        return sum_routine(op.result.device, op.form(0).shape, op.parameter, dtypes, self.transposed)

    def work(self, op: Operation) -> int:
        return prod(op.form(0).shape[:2]) * prod(axis.windows * axis.taps for axis in op.parameter)

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        source = _rows(operands[0], op.form(0))
        total = numpy.zeros((len(source), prod(out.shape[1:-1]), source.shape[2]), source.dtype)
        if len(operands) > 1:
            self._by_choices(source, _rows(operands[1], op.form(1)), total)
        else:
            for positions in _positions(op.parameter):
                (windows,) = numpy.nonzero(positions >= 0)
                if not self.transposed:
                    total[:, windows] += source[:, positions[windows]]
                elif all(axis.windows <= axis.extent or isinstance(axis, Slide) for axis in op.parameter):
                    total[:, positions[windows]] += source[:, windows]
                else:  # Several windows start at one position.
                    numpy.add.at(total.swapaxes(0, 1), positions[windows], source[:, windows].swapaxes(0, 1))
        out[...] = total.reshape(out.shape)

    def _by_choices(self, source: Array, choices: Array, total: Array) -> None:
        if not self.transposed:
            total[...] = numpy.where(choices >= 0, numpy.take_along_axis(source, choices, 1), 0)
            return
        batch, positions, channels = total.shape
        flat = (numpy.arange(batch)[:, None, None] * positions + choices) * channels + numpy.arange(channels)
        numpy.add.at(total.reshape(-1), flat[choices >= 0], source[choices >= 0])


MAXIMUM, SUM, SPREAD = WindowMaximum(), WindowSum("pool", False), WindowSum("unpool", True)
