"""A fold with any elementwise primitive, strictly in order, over a range of rows for each result. It is for GPUs."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Builder, Tile
from frit._dtypes import DType
from frit._primitives.elementwise import Elementwise
from frit._primitives.library import Opaque
from frit._primitives.node import Operation
from frit._primitives.number import Number, convert, joined, parts, select

_LANES = 32
_INDEX = dtypes.int64


class Step(NamedTuple):
    """What joins an element to a state. A primitive with one operand takes only the state."""

    primitive: Elementwise
    loop: tuple[DType, ...]
    result: DType


def _addresses(pointer: Tile, position: Tile, dtype: DType) -> list[Tile]:
    return (
        [pointer.offset(position * 2 + part) for part in range(2)] if dtype.kind == "c" else [pointer.offset(position)]
    )


def _kernel(step: Step, is_running: bool, elements: Sequence[DType]) -> ir.Kernel:
    """A lane for each range and column. `elements` has the dtypes of the operands."""
    builder, dtype = Builder(f"walk_{step.primitive.name}", warps=1, fused=True), elements[0]
    firsts, rows, chosen, starts, stops, out = (builder.parameter(ir.Pointer(each.real)) for each in (*elements, dtype))
    count, columns, *strides = (builder.parameter(_INDEX) for _ in range(6))
    lanes = builder.program_id().to(_INDEX) * _LANES + builder.arange(_LANES, _INDEX)
    exists, ranges, column = lanes < count, lanes / columns, lanes.call("rem", columns)

    def load(pointer: Tile, position: Tile, element: DType, mask: Tile) -> Number:
        return joined([builder.load(address, mask, 0) for address in _addresses(pointer, position, element)])

    def store(position: Tile, tiles: Sequence[Tile], mask: Tile) -> None:
        for address, tile in zip(_addresses(out, position, dtype), tiles):
            builder.store(address, tile, mask)

    start, stop = (builder.load(pointer.offset(ranges), exists, 0) for pointer in (starts, stops))

    def turn(counter: Tile, tiles: list[Tile]) -> Sequence[Tile]:
        row, state = start + counter, joined(tiles)
        element = load(rows, row * strides[0] + column * strides[1], elements[1], row < stop)
        counts = builder.load(chosen.offset(row * strides[2] + column * strides[3]), row < stop, False)
        after = convert(step.primitive.lower(step.loop, step.result, [state, element][: len(step.loop)]), dtype)
        found = parts(select(counts, after, state))
        if is_running:
            store(row * columns + column, found, row < stop)
        return found

    first = parts(load(firsts, lanes, dtype, exists))
    if is_running:
        store(lanes, first, exists)
    (longest,) = builder.reduce([stop - start], 0, lambda a, b: [(a[0] < b[0]).where(b[0], a[0])])
    last = builder.loop(0, longest.reshape(()), 1, first, turn)
    if not is_running:
        store(lanes, last, exists)
    return builder.kernel


class Walk(Opaque):
    """(first states, rows, which of their elements count, starts, stops). All but the second and third are contiguous.

    The parameter is a Step, and whether the fold is running. Then there is one range, from row 1, and the result has
    every state, with the first in row 0. Otherwise it has the last state of each range.
    """

    name = "walk"

    def routine(self, op: Operation) -> Callable[..., None]:
        from frit._compiler.pipeline import argument_layout, compile_kernel

        device, forms = op.result.device, [op.form(position) for position in range(5)]
        kernel = _kernel(*op.parameter, [form.dtype for form in forms])  # type: ignore[call-arg]
        (binary,), layout = device.load([compile_kernel(kernel, device.target)]), argument_layout(kernel)
        sizes = (forms[0].size, forms[0].shape[1], *forms[1].strides, *forms[2].strides)

        def issue(*addresses: Any) -> None:
            device.launch(binary, -(-forms[0].size // _LANES), layout.pack(*addresses, *sizes))

        return issue

    def work(self, op: Operation) -> int:
        return prod(op.form(1).shape) * op.parameter[0].primitive.cost


WALK = Walk()
