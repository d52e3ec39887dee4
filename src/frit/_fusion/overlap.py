"""Whether two strided stretches of memory may share a byte."""

from math import gcd
from typing import NamedTuple

from frit._fusion.kernels.kernel import Place


class Footprint(NamedTuple):
    """In bytes from an address: all lies in [low, high), within `width` of low plus a multiple of `period`."""

    low: int
    high: int
    period: int
    width: int

    def meets(self, other: "Footprint", distance: int) -> bool:
        """`distance` is the other's address minus this one's."""
        if other.low + distance >= self.high or other.high + distance <= self.low:
            return False
        period = gcd(self.period, other.period)
        if not period:
            return True
        phase = (other.low + distance - self.low) % period  # Two columns of a matrix interleave without touching.
        return phase < self.width or phase + other.width > period


def solid(low: int, nbytes: int) -> Footprint:
    return Footprint(low, low + nbytes, 0, nbytes)


def footprint(place: Place, extents: tuple[int, ...], itemsize: int) -> Footprint:
    moves = sorted((abs(stride), extent, stride < 0) for stride, extent in zip(place.strides, extents) if stride)
    low = place.start - sum(stride * (extent - 1) for stride, extent, backwards in moves if backwards)
    high = low + sum(stride * (extent - 1) for stride, extent, _ in moves) + 1
    width = moves.pop(0)[1] if moves and moves[0][0] == 1 else 1
    return Footprint(
        low * itemsize, high * itemsize, gcd(*(stride for stride, *_ in moves)) * itemsize, width * itemsize
    )
