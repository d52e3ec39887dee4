"""Writes tile IR from Python. It broadcasts operands, types literals, and never writes the same value twice."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._dtypes import DType

Combine = Callable[[Sequence["Tile"], Sequence["Tile"]], Sequence["Tile"]]


def _operator(name: str, swap: bool = False) -> Callable[["Tile", Any], "Tile"]:
    def method(self: "Tile", other: Any) -> "Tile":
        return self.builder.apply(name, other, self) if swap else self.builder.apply(name, self, other)

    return method


class Tile(ir.Value):
    """A value with operators. `==` stays identity: compare elements with `eq` and `ne`."""

    __slots__ = ("builder",)
    builder: "Builder"

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", True)
    __and__, __or__, __xor__ = _operator("and"), _operator("or"), _operator("xor")
    __lshift__, __rshift__ = _operator("shl"), _operator("shr")
    __lt__, __gt__ = _operator("lt"), _operator("lt", True)
    __le__, __ge__ = _operator("le"), _operator("le", True)
    eq, ne = _operator("eq"), _operator("ne")

    def __neg__(self) -> "Tile":
        return self.call("neg")

    def __invert__(self) -> "Tile":
        return self.call("not")

    def __bool__(self) -> bool:
        raise TypeError("a tile has no truth value while its kernel is being written; use `where`")

    def call(self, name: str, *others: Any) -> "Tile":
        return self.builder.apply(name, self, *others)

    def like(self, number: Any) -> "Tile":
        return self.builder.constant(number, self.dtype)

    def where(self, yes: Any, no: Any) -> "Tile":
        yes, no = self.builder.typed(yes, no)
        return self.builder.elementwise("select", yes.type, self, yes, no)

    def to(self, dtype: DType) -> "Tile":
        return self if dtype is self.type else self.builder.elementwise("cast", dtype, self)

    def bitcast(self, type: ir.Type) -> "Tile":
        """A pointer is as wide as a 64-bit integer."""
        return self if type == self.type else self.builder.elementwise("bitcast", type, self)

    def assume(self, promise: ir.Promise) -> "Tile":
        return self.builder.pure("assume", (self,), self.type, self.shape, promise)

    def offset(self, elements: "Tile") -> "Tile":
        return self.builder.elementwise("offset", self.type, self, elements)

    def reshape(self, shape: ir.Shape) -> "Tile":
        return self if shape == self.shape else self.builder.pure("reshape", (self,), self.type, shape)

    def broadcast(self, shape: ir.Shape) -> "Tile":
        return self if shape == self.shape else self.builder.pure("broadcast", (self,), self.type, shape)

    def permute(self, axes: tuple[int, ...]) -> "Tile":
        return self.builder.pure("permute", (self,), self.type, tuple(self.shape[axis] for axis in axes), axes)


def _half_bits(number: Any, dtype: DType) -> int:
    with numpy.errstate(all="ignore"):
        if dtype is dtypes.float16:
            return int(numpy.float16(number).view("uint16"))
        bits = int(numpy.float32(number).view("uint32"))
    return 0x7FC0 if number != number else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16


def _common_shape(tiles: Sequence[Tile]) -> ir.Shape:
    shapes = {tile.shape for tile in tiles if tile.shape}
    return tuple(map(max, zip(*shapes, strict=True)))


def _shaped_like(tiles: Sequence[Tile], models: Sequence[Tile]) -> list[Tile]:
    return [tile.broadcast(model.shape) for tile, model in zip(tiles, models, strict=True)]


class Builder:
    def __init__(self, name: str, warps: int = 4, stages: int = 3, fused: bool = False) -> None:
        self.kernel = ir.Kernel(name, warps=warps, stages=stages, fused=fused)
        self._region = self.kernel.body
        self._known: dict[tuple[Any, ...], Tile] = {}
        self._writes = 0  # Two loads are the same only if nothing was written between them.

    def _tile(self, type: ir.Type, shape: ir.Shape, op: ir.Op | None = None) -> Tile:
        tile = Tile(type, shape, op)
        tile.builder = self
        return tile

    def _append(self, op: ir.Op, *types: tuple[ir.Type, ir.Shape]) -> list[Tile]:
        results = [self._tile(type, shape, op) for type, shape in types]
        op.results = tuple(results)
        self._region.ops.append(op)
        return results

    def _nested(self, params: list[Tile], write: Callable[[], Sequence[Tile]]) -> ir.Region:
        outer, known = self._region, self._known
        region = self._region = ir.Region(list(params))
        self._known = dict(known)
        try:
            region.yields = list(write())
        finally:
            self._region, self._known = outer, known
        return region

    def _like(self, tiles: Sequence[ir.Value]) -> list[Tile]:
        return [self._tile(tile.type, tile.shape) for tile in tiles]

    def pure(
        self, name: str, operands: tuple[Tile, ...], type: ir.Type, shape: ir.Shape, attribute: Any = None
    ) -> Tile:
        # The repr tells 0.0 from -0.0, and makes a NaN equal to itself.
        key = (name, operands, type, shape, repr(attribute), self._writes if name == "load" else 0)
        if key not in self._known:
            (self._known[key],) = self._append(ir.Op(name, operands, attribute), (type, shape))
        return self._known[key]

    def parameter(self, type: ir.Type, divisor: int = 1) -> Tile:
        tile = self._tile(type, ())
        self.kernel.body.params.append(tile)
        self.kernel.divisors[tile] = divisor
        return tile

    def constant(self, number: Any, dtype: DType) -> Tile:
        if dtype.is_half:
            return self.constant(_half_bits(number, dtype), dtypes.uint16).bitcast(dtype)
        number = {"b": bool, "f": float}.get(dtype.kind, int)(number)
        return self.pure("constant", (), dtype, (), number)

    def program_id(self) -> Tile:
        return self.pure("program_id", (), dtypes.int32, ())

    def arange(self, extent: int, dtype: DType) -> Tile:
        return self.pure("arange", (), dtype, (extent,))

    def typed(self, *operands: Any) -> list[Tile]:
        """Gives Python numbers the type of the tiles beside them."""
        model = next(operand for operand in operands if isinstance(operand, Tile))
        return [operand if isinstance(operand, Tile) else model.like(operand) for operand in operands]

    def _aligned(self, *tiles: Tile) -> tuple[Tile, ...]:
        shape = _common_shape(tiles)
        return tuple(tile.broadcast(shape) for tile in tiles)

    def elementwise(self, name: str, type: ir.Type, *operands: Tile) -> Tile:
        aligned = self._aligned(*operands)
        return self.pure(name, aligned, type, aligned[0].shape)

    def apply(self, name: str, *operands: Any) -> Tile:
        tiles = self.typed(*operands)
        return self.elementwise(name, dtypes.bool_ if name in ir.COMPARISONS else tiles[0].type, *tiles)

    def _mask(self, mask: Tile | None) -> Tile:
        return self.constant(True, dtypes.bool_) if mask is None else mask

    def load(self, pointers: Tile, mask: Tile | None = None, other: Any = None) -> Tile:
        assert isinstance(pointers.type, ir.Pointer)
        element = pointers.type.element
        fill = [] if other is None else [other if isinstance(other, Tile) else self.constant(other, element)]
        return self.elementwise("load", element, pointers, self._mask(mask), *fill)

    def store(self, pointers: Tile, values: Tile, mask: Tile | None = None) -> None:
        self._append(ir.Op("store", self._aligned(pointers, self._mask(mask), values)))
        self._writes += 1

    def atomic(
        self, atomic: ir.Atomic, pointers: Tile, values: Tile, mask: Tile | None = None, expected: Tile | None = None
    ) -> Tile:
        operands = self._aligned(pointers, self._mask(mask), values, *([] if expected is None else [expected]))
        self._writes += 1
        return self._append(ir.Op("atomic", operands, atomic), (values.type, operands[0].shape))[0]

    def shared(self, count: int, dtype: DType) -> Tile:
        return self._append(ir.Op("shared", (), count), (ir.Pointer(dtype), ()))[0]

    def tickets(self, pointers: Tile, labels: Tile, bits: int) -> Tile:
        self._writes += 1
        return self._append(ir.Op("tickets", (pointers, labels), bits), (dtypes.int32, labels.shape))[0]

    def box(self, loaded: Tile, *map_and_place: Tile) -> Tile:
        return self._append(ir.Op("box", (loaded, *map_and_place)), (loaded.type, loaded.shape))[0]

    def barrier(self) -> None:
        self._append(ir.Op("barrier", ()))
        self._writes += 1

    def fence(self) -> None:
        self._append(ir.Op("fence", ()))
        self._writes += 1

    def dot(self, left: Tile, right: Tile, sum: Tile, format: str) -> Tile:
        shape = (left.shape[0], right.shape[1])
        return self.pure("dot", (left, right, sum.broadcast(shape)), sum.type, shape, ir.Product(format))

    def _fold(self, name: str, tiles: Sequence[Tile], axis: int, combine: Combine) -> list[Tile]:
        operands = self._aligned(*tiles)
        shape = operands[0].shape
        if shape[axis] == 1:
            return list(operands)
        if name == "reduce":
            shape = (*shape[:axis], 1, *shape[axis + 1 :])
        left, right = ([self._tile(tile.type, ()) for tile in tiles] for _ in range(2))
        region = self._nested(left + right, lambda: combine(left, right))
        return self._append(ir.Op(name, operands, axis, (region,)), *((tile.type, shape) for tile in tiles))

    def reduce(self, tiles: Sequence[Tile], axis: int, combine: Combine) -> list[Tile]:
        """`combine` must be associative and commutative."""
        return self._fold("reduce", tiles, axis, combine)

    def scan(self, tiles: Sequence[Tile], axis: int, combine: Combine) -> list[Tile]:
        """`combine` must be associative. It takes the earlier elements first."""
        return self._fold("scan", tiles, axis, combine)

    def loop(
        self,
        start: Any,
        stop: Any,
        step: Any,
        carried: Sequence[Tile],
        body: Callable[[Tile, list[Tile]], Sequence[Tile]],
        stages: int | None = None,
    ) -> list[Tile]:
        bounds = self.typed(start, stop, step)
        counter, params = self._tile(bounds[0].type, ()), self._like(carried)
        self._writes += 1  # A later turn sees what an earlier one stored.
        region = self._nested([counter, *params], lambda: _shaped_like(body(counter, params), params))
        return self._control(ir.Op("for", (*bounds, *carried), stages, (region,)), carried)

    def loop_while(
        self, carried: Sequence[Tile], test: Callable[[list[Tile]], Tile], body: Callable[[list[Tile]], Sequence[Tile]]
    ) -> list[Tile]:
        tested, params = self._like(carried), self._like(carried)
        self._writes += 1
        regions = (
            self._nested(tested, lambda: [test(tested)]),
            self._nested(params, lambda: _shaped_like(body(params), params)),
        )
        return self._control(ir.Op("while", tuple(carried), None, regions), carried)

    def branch(
        self, condition: Tile, then: Callable[[], Sequence[Tile]], otherwise: Callable[[], Sequence[Tile]]
    ) -> list[Tile]:
        """Both sides give tiles of the same types and shapes."""
        regions = (self._nested([], then), self._nested([], otherwise))
        return self._control(ir.Op("if", (condition,), None, regions), regions[0].yields)

    def _control(self, op: ir.Op, like: Sequence[ir.Value]) -> list[Tile]:
        return self._append(op, *((value.type, value.shape) for value in like))
