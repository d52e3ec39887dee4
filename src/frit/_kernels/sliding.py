"""Where the windows of a convolution or a pooling lie along one axis."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import gcd
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray


class Slide(NamedTuple):
    """Tap t of window w lies at `w * stride - padding + t * dilation`. Taps outside the axis count for nothing."""

    extent: int
    windows: int
    taps: int
    stride: int
    padding: int
    dilation: int

    @property
    def span(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    @property
    def windows_that_fit(self) -> int:
        """If the axis has the same padding at its end."""
        return (self.extent + 2 * self.padding - self.span) // self.stride + 1

    @property
    def is_whole(self) -> bool:
        """Whether its only window is the axis."""
        return self.windows == 1 and self.taps == self.span == self.extent and not self.padding

    def positions(self) -> NDArray[Any]:
        """Of each tap of each window; -1 outside the axis."""
        found = numpy.arange(self.windows)[:, None] * self.stride + numpy.arange(self.taps) * self.dilation
        found -= self.padding
        return numpy.where((found >= 0) & (found < self.extent), found, -1)

    def meeting(self, tap: int) -> tuple[slice, slice] | None:
        """The windows in which this tap is inside the axis, and where it lies in them."""
        origin = tap * self.dilation - self.padding
        first, last = max(-(origin // self.stride), 0), min((self.extent - 1 - origin) // self.stride, self.windows - 1)
        if first > last:
            return None
        return slice(first, last + 1), slice(origin + first * self.stride, origin + last * self.stride + 1, self.stride)

    def taps_reaching(self, position: int) -> range:
        """The taps that fall on this position, and on those a multiple of the stride away, in some window."""
        period = self.stride // gcd(self.stride, self.dilation)
        hits = (tap for tap in range(period) if (position + self.padding - tap * self.dilation) % self.stride == 0)
        return range(next(hits, self.taps), self.taps, period)


class Shares(NamedTuple):
    """Adaptive windows: each covers its even share of the axis, rounded outwards."""

    extent: int
    windows: int

    @property
    def taps(self) -> int:
        """Of the longest window."""
        return (self.extent + self.windows - gcd(self.extent, self.windows) - 1) // max(self.windows, 1) + 1

    @property
    def is_whole(self) -> bool:
        return self.windows == 1

    def positions(self) -> NDArray[Any]:
        """Of each tap of each window; -1 past its end."""
        window = numpy.arange(self.windows)[:, None]
        found = window * self.extent // self.windows + numpy.arange(self.taps)
        return numpy.where(found * self.windows < (window + 1) * self.extent, found, -1)


Axes = tuple[Slide | Shares, ...]  # all of one kind


def extents_of(axes: Axes) -> tuple[int, ...]:
    return tuple(axis.extent for axis in axes)


def windows_of(axes: Axes) -> tuple[int, ...]:
    return tuple(axis.windows for axis in axes)


def meetings(axes: Sequence[Slide]) -> Iterator[tuple[tuple[Any, ...], tuple[slice, ...], tuple[slice, ...]]]:
    """For each tap that is ever inside the axes: the tap, those windows, and where it lies in them."""
    along = [[(tap, *met) for tap in range(axis.taps) if (met := axis.meeting(tap))] for axis in axes]
    for chosen in product(*along):
        tap, windows, positions = zip(*chosen)
        yield tap, windows, positions
