"""Sampling images at the points of a grid. The gradients follow from the gathers and the weights."""

from typing import Any

from frit import _dtypes as dtypes
from frit._ops.access.along import coordinates
from frit._ops.access.positions import gather
from frit._ops.access.slicing import along
from frit._ops.fused import fused
from frit._ops.nn.rounding import in_c_order
from frit._ops.nn.taps import KEYS_SLOPE, cubic_far, cubic_near
from frit._ops.operand import Operand
from frit._primitives.form import Shape

_TAPS = {"nearest": 1, "bilinear": 2, "bicubic": 4}  # along each axis


def _brought_inside(place: Operand, extent: int, padding: str, corners: bool) -> Operand:
    if padding == "zeros":
        return place
    if padding == "reflection" and extent > 1:
        low, span = (0, extent - 1) if corners else (-0.5, extent)
        place = span - abs((place - low) % (2 * span) - span) + low
    return (place > 0).where((place < extent - 1).where(place, extent - 1), 0)


def _taps(point: Operand, tap: Operand, extent: int, mode: str, padding: str, corners: bool) -> tuple[Operand, Operand]:
    """The positions that a coordinate from -1 to 1 reads along one axis, as floats, and their weights."""
    place = (point + 1) / 2 * (extent - 1) if corners else ((point + 1) * extent - 1) / 2
    if mode != "bicubic":
        place = _brought_inside(place, extent, padding, corners)
    if mode == "nearest":
        return place.call("rint"), place.call("rint") * 0 + 1
    below = place.call("floor")
    rest = place - below
    if mode == "bilinear":
        return below + tap, (tap > 0).where(rest, 1 - rest)
    size = (tap > 1).where(tap - 1 - rest, rest + 1 - tap)
    weight = ((tap > 0) & (tap < 3)).where(cubic_near(size, KEYS_SLOPE), cubic_far(size, KEYS_SLOPE))
    return _brought_inside(below + tap - 1, extent, padding, corners), weight


@fused
def sampled(images: Operand, grid: Operand, mode: str, padding: str, corners: bool) -> Operand:
    """The grid's last axis has each point's coordinates, for the images' last axis first."""
    (batch, channels, *extents), points = images.shape, grid.shape[1:-1]
    rank = len(extents)
    shape = (batch, channels, *points, *[_TAPS[mode]] * rank)
    picks = [(axis, coordinates(shape, axis, images.device)) for axis in (0, 1)]
    inside: Any = True
    weight: Any = 1
    for axis, extent in enumerate(extents):
        point = along(grid, rank + 1, rank - 1 - axis).reshape((batch, 1, *points, *[1] * rank))
        place, share = _taps(point, coordinates(shape, 2 + rank + axis, images.device), extent, mode, padding, corners)
        exists = (place >= 0) & (place < extent)
        picks.append((2 + axis, exists.where(place, 0).to(dtypes.int64)))
        inside, weight = exists & inside, share * weight
    terms = inside.where(gather(images, picks, 0, trusted=True), 0) * inside.where(weight, 0)
    return in_c_order(terms.sum(range(2 + rank, len(shape))), images.dtype)


@fused
def affine_points(theta: Operand, extents: Shape, corners: bool) -> Operand:
    """The images of evenly spaced points from -1 to 1 under each of a batch of affine maps."""
    rank = len(extents)
    maps = theta.reshape((theta.shape[0], *[1] * rank, rank, rank + 1))
    total = along(maps, rank + 2, rank)
    for axis, extent in enumerate(extents):
        steps = 2 * coordinates((*extents, 1), axis, theta.device).to(theta.dtype.working) - (extent - 1)
        total = total + steps / max(extent - corners, 1) * along(maps, rank + 2, rank - 1 - axis)
    return in_c_order(total, theta.dtype)
