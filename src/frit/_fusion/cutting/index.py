"""Positions as affine functions of a kernel's axes, and how they pass through views."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import NamedTuple

from frit._primitives.form import Shape, contiguous_strides


class Index(NamedTuple):
    """`start`, plus each listed axis times its stride. The axes are in order, and no stride is 0."""

    start: int = 0
    strides: tuple[tuple[int, int], ...] = ()

    @property
    def axes(self) -> list[int]:
        return [axis for axis, _ in self.strides]

    def stride(self, axis: int) -> int:
        return dict(self.strides).get(axis, 0)

    def shifted(self, by: int) -> "Index":
        return Index(self.start + by, self.strides) if by else self


def combined(start: int, terms: Iterable[tuple[Index, int]]) -> Index:
    """`start` plus the sum of each index times its factor."""
    strides: dict[int, int] = {}
    for index, factor in terms:
        start += index.start * factor
        for axis, stride in index.strides:
            strides[axis] = strides.get(axis, 0) + stride * factor
    return Index(start, tuple(sorted(item for item in strides.items() if item[1])))


def along(axes: Sequence[int], strides: Sequence[int], start: int = 0) -> Index:
    return Index(start, tuple(sorted((axis, stride) for axis, stride in zip(axes, strides, strict=True) if stride)))


def counting(axes: Sequence[int], extents: Sequence[int]) -> Index:
    """Counts through the axes in C order. `extents` has every axis of the kernel."""
    return along(axes, contiguous_strides([extents[axis] for axis in axes]))


def covers(index: Index, axes: Iterable[int], extents: Sequence[int], size: int) -> bool:
    """Whether the index takes each of `size` values once as the axes run."""
    if index.start or set(index.axes) != set(axes):
        return False
    step = 1
    for axis, stride in sorted(index.strides, key=lambda item: item[1]):
        if stride != step:
            return False
        step *= extents[axis]
    return step == size


def collapsed(shape: Shape, views: Sequence[Sequence[int]]) -> tuple[list[int], list[list[int]]]:
    """The same walk over each view's strides with as few dimensions as possible."""
    extents: list[int] = []
    strides: list[list[int]] = [[] for _ in views]
    for dimension, extent in enumerate(shape):
        if extent == 1:
            continue
        if extents and all(kept[-1] == view[dimension] * extent for kept, view in zip(strides, views)):
            extent *= extents.pop()
            for kept in strides:
                kept.pop()
        extents.append(extent)
        for kept, view in zip(strides, views):
            kept.append(view[dimension])
    return extents, strides


def coordinates(index: Index, shape: Sequence[int], extents: Sequence[int]) -> list[Index] | None:
    """Splits a position in a C-contiguous block into its coordinates; None if one would carry into the next."""
    if len(shape) == 1:
        return [index]

    def digits(number: int) -> list[int]:
        sign = -1 if number < 0 else 1
        return [sign * (abs(number) // prod(shape[place + 1 :]) % extent) for place, extent in enumerate(shape)]

    starts, steps = digits(index.start), [digits(stride) for _, stride in index.strides]
    found = []
    for place, extent in enumerate(shape):
        coordinate = along(index.axes, [step[place] for step in steps], starts[place])
        reaches = [stride * (extents[axis] - 1) for axis, stride in coordinate.strides]
        low, high = (coordinate.start + sum(pick(reach, 0) for reach in reaches) for pick in (min, max))
        if low < 0 or high >= extent:
            return None
        found.append(coordinate)
    return found
