"""The sizes of one convolution, as frit's kernels, NumPy and cuDNN are all told of them."""

from math import prod
from typing import NamedTuple

from frit._dtypes import DType
from frit._kernels.sliding import Slide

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
    def images(self) -> tuple[int, ...]:
        return (self.batch, self.groups * self.inputs, *(axis.extent for axis in self.axes))

    @property
    def features(self) -> tuple[int, ...]:
        return (self.batch, self.groups * self.outputs, *(axis.windows for axis in self.axes))

    @property
    def filters(self) -> tuple[int, ...]:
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
        """On an H100, frit's kernels beat cuDNN's for few channels, often severalfold."""
        return self.groups * self.inputs > 16 and all(axis.windows == axis.windows_that_fit for axis in self.axes)

    @property
    def is_thin(self) -> bool:
        """Whether its groups are too small to be worth a matrix product, as in a depthwise convolution."""
        return self.groups > 1 and min(self.inputs, self.outputs) <= 2
