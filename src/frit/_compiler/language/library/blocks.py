"""Block pointers and tensor descriptors: windows on a strided array, which become plain pointers and masks.

Both are named tuples, so loops and branches carry the parts that they change, and no others.
"""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

from frit._compiler import ir
from frit._compiler.language import types
from frit._compiler.language.library import access
from frit._compiler.language.library.shapes import positions
from frit._compiler.language.library.validation import (
    axis_of,
    element_of,
    integer_tensor,
    integers,
    one_of,
    shape_of,
)
from frit._compiler.language.tensor import described, tensor, to_tensor

Scalars = tuple[tensor, ...]


def _scalars(name: str, values: Any, rank: int) -> Scalars:
    scalars = tuple(integer_tensor(name, x) for x in (values if isinstance(values, tuple | list) else [values]))
    if len(scalars) != rank or any(x.shape for x in scalars):
        raise ValueError(f"expected {rank} scalars as {name}, one for each axis of the block; got {list(scalars)}")
    return scalars


def _fill(padding: str, element: types.dtype) -> float:
    if padding == "nan" and not element.is_floating():
        raise ValueError(f"cannot pad {element} with NaN")
    return float("nan") if padding == "nan" else 0


def _inside(indices: Sequence[tensor], extents: Sequence[tensor]) -> tensor | None:
    tests = [(index >= 0) & (index < extent) for index, extent in zip(indices, extents)]
    return reduce(operator.and_, tests) if tests else None


class BlockPointer(NamedTuple):
    base: tensor
    extents: Scalars
    strides: Scalars
    offsets: Scalars
    block: types.block_type

    @property
    def dtype(self) -> types.pointer_type:
        return types.pointer_type(self.block)

    @property
    def type(self) -> types.pointer_type:
        return self.dtype

    def pointers(self) -> tensor:
        strides = [stride.converted(types.int64) for stride in self.strides]
        corner = reduce(operator.add, map(operator.mul, self.offsets, strides))
        spread = (positions(self.block.shape, axis) * stride for axis, stride in enumerate(strides))
        return self.base + corner + reduce(operator.add, spread)

    def mask(self, boundary_check: Any) -> tensor | None:
        axes = [axis_of(axis, len(self.extents)) for axis in integers(() if boundary_check is None else boundary_check)]
        indices = [self.offsets[axis] + positions(self.block.shape, axis) for axis in axes]
        return _inside(indices, [self.extents[axis] for axis in axes])

    def read(self, boundary_check: Any, padding: str) -> tensor:
        return access.read(self.pointers(), self.mask(boundary_check), _fill(padding, self.block.element_ty))

    def write(self, value: Any, boundary_check: Any) -> None:
        if to_tensor(value).shape not in ((), self.block.shape):
            raise ValueError(f"expected a value of the block's shape {list(self.block.shape)}, got {described(value)}")
        access.write(self.pointers(), value, self.mask(boundary_check))


def _block(base: Any, block_shape: Any) -> types.block_type:
    block = types.block_type(element_of(base), shape_of(block_shape))
    if base.shape or not block.shape:
        raise ValueError(f"expected one pointer and a block with axes, got {base} and {list(block.shape)}")
    return block


def make_block_ptr(base: tensor, shape: Any, strides: Any, offsets: Any, block_shape: Any, order: Any) -> BlockPointer:
    """`order` is a hint for speed: frit finds the contiguous axis from the strides."""
    block = _block(base, block_shape)
    rank = len(block.shape)
    if sorted(integers(order)) != list(range(rank)):
        raise ValueError(f"expected an order of the {rank} axes, got {list(integers(order))}")
    parts = _scalars("shape", shape, rank), _scalars("strides", strides, rank), _scalars("offsets", offsets, rank)
    return BlockPointer(base, *parts, block)


def advance(base: BlockPointer, offsets: Any) -> BlockPointer:
    if not isinstance(base, BlockPointer):
        raise TypeError(f"advance expected a block pointer, got {described(base)}")
    steps = _scalars("offsets", offsets, len(base.offsets))
    return base._replace(offsets=tuple(old + step.converted(old.dtype) for old, step in zip(base.offsets, steps)))


def _atomic(kind: str) -> Callable[[Any, Any, Any], None]:
    def method(self: "tensor_descriptor", offsets: Any, value: Any) -> None:
        window = self._at(offsets)
        access.update(ir.Atomic(kind), window.pointers(), window.mask(self._axes), value)

    return method


class _Descriptor(NamedTuple):
    base: tensor
    shape: Scalars
    strides: Scalars
    block_type: types.block_type
    padding: str


class tensor_descriptor(_Descriptor):
    """Reads outside the shape give the padding, and writes there are dropped."""

    @property
    def block_shape(self) -> ir.Shape:
        return self.block_type.shape

    @property
    def dtype(self) -> types.dtype:
        return self.block_type.element_ty

    @property
    def _axes(self) -> tuple[int, ...]:
        return tuple(range(len(self.shape)))

    def _at(self, offsets: Any) -> BlockPointer:
        corner = _scalars("offsets", offsets, len(self.shape))
        return BlockPointer(self.base, self.shape, self.strides, corner, self.block_type)

    def load(self, offsets: Any) -> tensor:
        return self._at(offsets).read(self._axes, self.padding)

    def store(self, offsets: Any, value: Any) -> None:
        self._at(offsets).write(value, self._axes)

    atomic_add, atomic_min, atomic_max = map(_atomic, ("add", "min", "max"))
    atomic_and, atomic_or, atomic_xor = map(_atomic, ("and", "or", "xor"))

    def _rows(self, rows: tensor, column: Any) -> tuple[tensor, tensor | None]:
        if len(self.block_shape) != 2 or self.block_shape[0] != 1 or len(rows.shape) != 1:
            raise ValueError(f"expected a block of one row and a vector of rows, got {self.block_type} and {rows}")
        indices = rows[:, None], column + positions(self.block_shape, 1)
        return self.base + (indices[0].converted(types.int64) * self.strides[0] + indices[1]), _inside(
            indices, self.shape
        )

    def gather(self, x_offsets: tensor, y_offset: Any) -> tensor:
        return access.read(*self._rows(x_offsets, y_offset), _fill(self.padding, self.dtype))

    def scatter(self, value: tensor, x_offsets: tensor, y_offset: Any) -> None:
        pointers, mask = self._rows(x_offsets, y_offset)
        access.write(pointers, value, mask)


def make_tensor_descriptor(
    base: tensor, shape: Any, strides: Any, block_shape: Any, padding_option: str = "zero"
) -> tensor_descriptor:
    block = _block(base, block_shape)
    extents, steps = _scalars("shape", shape, len(block.shape)), _scalars("strides", strides, len(block.shape))
    if not steps[-1].is_constant or int(steps[-1]) != 1:
        raise ValueError("the last stride of a tensor descriptor must be the constant 1")
    return tensor_descriptor(base, extents, steps, block, one_of("padding_option", padding_option, "zero", "nan"))


def load_tensor_descriptor(desc: tensor_descriptor, offsets: Any) -> tensor:
    return desc.load(offsets)


def store_tensor_descriptor(desc: tensor_descriptor, offsets: Any, value: Any) -> None:
    desc.store(offsets, value)
