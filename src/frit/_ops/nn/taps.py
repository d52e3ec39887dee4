"""Where each position of a resampled axis reads from, and how much. These small tables are made on the host.

Each method takes the old extent, the new one and the type to work in. It gives the sources, a row of taps for each
new position, and their weights, or None if one tap is taken whole. `step` is how far apart the new positions are.
"""

from typing import Any

import numpy

from frit._primitives.node import Array

Taps = tuple[Array, Array | None]
KEYS_SLOPE = -0.75  # of the cubic filter at distance 1


def reflected(extent: int, count: int, real: Any, before: int) -> Taps:
    places = abs(numpy.arange(count) - before)
    return numpy.minimum(places, 2 * (extent - 1) - places)[:, None], None


def replicated(extent: int, count: int, real: Any, before: int) -> Taps:
    return (numpy.arange(count) - before).clip(0, extent - 1)[:, None], None


def wrapped(extent: int, count: int, real: Any, before: int) -> Taps:
    """What wraps round is what is left after any cropping."""
    start, stop = max(-before, 0), min(count - before, extent)
    return ((numpy.arange(count) - before - start) % max(stop - start, 1) + start)[:, None], None


def _step(extent: int, count: int, real: Any, step: float | None, corners: bool = False) -> Any:
    if corners:
        return real(extent - 1) / real(count - 1) if count > 1 else real(0)
    return real(extent) / real(count) if step is None else real(step)


def nearest(extent: int, count: int, real: Any, step: float | None, centred: bool) -> Taps:
    """Always in float32, whose rounding decides the ties."""
    places = numpy.arange(count, dtype=numpy.float32) + numpy.float32(centred / 2)
    sources = (places * _step(extent, count, numpy.float32, step)).astype(numpy.int64)
    return numpy.minimum(sources, extent - 1)[:, None], None


def _centres(extent: int, count: int, real: Any, step: float | None, corners: bool) -> Array:
    places, half = numpy.arange(count, dtype=real), real(0 if corners else 0.5)
    return (places + half) * _step(extent, count, real, step, corners) - half


def _triangle(distance: Array) -> Array:
    return numpy.maximum(1 - abs(distance), 0)


def cubic_near(size: Any, slope: float) -> Any:
    """Keys' filter, at a distance of up to 1."""
    return ((slope + 2) * size - (slope + 3)) * size * size + 1


def cubic_far(size: Any, slope: float) -> Any:
    """The same from 1 to 2."""
    return slope * (size - 1) * (size - 2) * (size - 2)


def _cubic(distance: Array, slope: float) -> Array:
    size = numpy.minimum(abs(distance), 2)
    return numpy.where(size < 1, cubic_near(size, slope), cubic_far(size, slope))


def interpolated(extent: int, count: int, real: Any, step: float | None, corners: bool, is_cubic: bool) -> Taps:
    centres = _centres(extent, count, real, step, corners)[:, None]
    centres = centres if is_cubic else centres.clip(0, extent - 1)
    places = numpy.floor(centres) + numpy.array([-1, 0, 1, 2] if is_cubic else [0, 1], real)
    weights = _cubic(places - centres, KEYS_SLOPE) if is_cubic else _triangle(places - centres)
    return places.astype(numpy.int64).clip(0, extent - 1), weights


def smoothed(extent: int, count: int, real: Any, step: float | None, corners: bool, is_cubic: bool) -> Taps:
    """Against aliasing, the filter is widened by as much as the axis shrinks, as in Pillow."""
    spacing = _step(extent, count, real, step, corners)
    width, centres = max(spacing, real(1)), (numpy.arange(count, dtype=real)[:, None] + real(0.5)) * spacing
    reach = width * (2 if is_cubic else 1)
    places = numpy.floor(centres - reach + real(0.5)).clip(0) + numpy.arange(int(numpy.ceil(2 * reach)) + 1, dtype=real)
    distance = (places + real(0.5) - centres) / width
    weights = numpy.where(places < extent, _cubic(distance, -0.5) if is_cubic else _triangle(distance), 0)
    return places.astype(numpy.int64).clip(0, extent - 1), weights / weights.sum(1, keepdims=True)


def transposed(taps: Taps, extent: int, real: Any) -> Taps:
    """For each old position, the new ones that read it. Rows are filled out with weights of zero."""
    sources, weights = taps
    weights = numpy.ones(sources.shape, real) if weights is None else weights
    readers, columns = numpy.nonzero(weights)
    order = numpy.argsort(sources[readers, columns], kind="stable")
    readers, columns = readers[order], columns[order]
    rows = sources[readers, columns]
    slots = numpy.arange(len(rows)) - numpy.searchsorted(rows, rows)
    shape = (extent, slots.max(initial=0) + 1)
    found, shares = numpy.zeros(shape, numpy.int64), numpy.zeros(shape, real)
    found[rows, slots], shares[rows, slots] = readers, weights[readers, columns]
    return found, shares
