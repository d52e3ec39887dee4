"""Where a program is: the coordinates of its present tile, which of them are in bounds, and the addresses there."""

from collections.abc import Iterable
from functools import reduce

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Builder, Tile
from frit._fusion.cutting.groups import Role
from frit._fusion.kernels.arguments import arguments_of
from frit._fusion.kernels.kernel import Place, Store, Term
from frit._fusion.kernels.signature import Given, Signature, Size

Integer = Tile | int
Pins = tuple[tuple[int, int], ...]  # a coordinate for each of some axes that are written out


def plus(a: Integer, b: Integer) -> Integer:
    if isinstance(a, int):
        return a + b if isinstance(b, int) else plus(b, a)
    return a if b == 0 else a.call("add_nowrap", b)


def times(a: Integer, b: Integer) -> Integer:
    if isinstance(a, int):
        return a * b if isinstance(b, int) else times(b, a)
    return 0 if b == 0 else a if b == 1 else a.call("mul_nowrap", b)


class Tiling:
    def __init__(self, signature: Signature, name: str) -> None:
        self.signature, self.blocks = signature, signature.schedule.blocks
        builder = self.builder = Builder(name, signature.schedule.warps, fused=True)
        arguments, self.program = arguments_of(builder, signature)
        rest = iter(arguments)
        self.pointers = [next(rest) for _ in signature.pointers]
        self.scalars = [[next(rest) for _ in range(1 + (dtype.kind == "c"))] for dtype in signature.scalars]
        self._integers = list(rest)
        self.tiled = [axis for axis in signature.schedule.order if self.blocks[axis] > 1]  # a tile's own axes
        self.folded = self.axes(Role.FOLDED)
        self.coordinates: dict[int, Tile] = {}
        self._bounds: dict[int, Tile] = {}

    def axes(self, *roles: Role) -> list[int]:
        """Those that are not written out."""
        return [
            axis for role in roles for axis, has in enumerate(self.signature.roles) if has is role and self.blocks[axis]
        ]

    def shape(self, axes: Iterable[int]) -> ir.Shape:
        """Of a tile that varies along those axes."""
        varying = set(axes)
        return tuple(self.blocks[axis] if axis in varying else 1 for axis in self.tiled)

    def size(self, size: Size) -> Integer:
        return self._integers[size.number] if isinstance(size, Given) else size

    def as_tile(self, number: Integer) -> Tile:
        return number if isinstance(number, Tile) else self.builder.constant(number, self.signature.index_dtype)

    def count(self, axes: Iterable[int]) -> Integer:
        """How many tiles cover the axes."""
        total: Integer = 1
        for axis in axes:
            extent, block = self.size(self.signature.extents[axis]), self.blocks[axis]
            total = times(total, extent if block == 1 else plus(extent, block - 1) >> (block.bit_length() - 1))
        return total

    def run(self, number: Tile, length: Size, axes: Iterable[int]) -> tuple[Tile, Tile]:
        """Where one of the consecutive runs of the axes' tiles starts and stops."""
        start = self.as_tile(times(number, self.size(length)))
        stop, total = self.as_tile(plus(start, self.size(length))), self.count(axes)
        return start, (stop < total).where(stop, total)

    def enter(self, axes: list[int], number: Integer) -> None:
        """Moves to the tile with that number, counting through the axes in C order."""
        for axis in reversed(axes):
            count, block = self.count([axis]), self.blocks[axis]
            here = 0 if count == 1 else number
            if count != 1 and axis != axes[0] and isinstance(number, Tile):
                here, number = number.call("rem", count), number / count
            coordinate = times(here, block)
            if block > 1:
                lanes = self.builder.arange(block, self.signature.index_dtype).reshape(self.shape([axis]))
                coordinate = self.as_tile(plus(lanes, coordinate))
                extent = self.size(self.signature.extents[axis])
                if not isinstance(extent, int) or extent % block:
                    self._bounds[axis] = coordinate < extent
            self.coordinates[axis] = self.as_tile(coordinate)

    def mask(self, axes: Iterable[int], also: Tile | None = None) -> Tile | None:
        """True within bounds along the axes, and where `also` is. None if that is everywhere."""
        masks = [self._bounds[axis] for axis in sorted(axes) if axis in self._bounds]
        masks += [] if also is None else [also]
        return reduce(Tile.__and__, masks) if masks else None

    def position(self, place: Place, pins: Pins) -> Tile:
        """Single values are added first, so that little of the sum is worked out for each element."""
        total, pinned = self.size(place.start), dict(pins)
        for axis in sorted(self.signature.schedule.order, key=self.tiled.__contains__):
            if place.strides[axis]:
                coordinate = pinned[axis] if axis in pinned else self.coordinates[axis]
                total = plus(total, times(coordinate, self.size(place.strides[axis])))
        return self.as_tile(total)

    def addresses(self, access: Term | Store, pins: Pins, offset: Tile | None = None) -> list[Tile]:
        """Of each part of the elements: two for complex numbers."""
        assert access.pointer and access.place
        position, pointer = self.position(access.place, pins), self.pointers[access.pointer.number]
        if offset is not None:
            position = position.to(dtypes.int64) + offset.to(dtypes.int64)
        if access.dtype.kind == "c":
            return [pointer.offset(self.as_tile(plus(times(position, 2), part))) for part in (0, 1)]
        return [pointer.offset(position)]
