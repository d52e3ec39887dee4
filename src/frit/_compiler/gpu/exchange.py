"""Moves elements between the threads of a block: by shuffles within a warp, and through shared memory beyond it."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from frit import _dtypes as dtypes
from frit._compiler import c_syntax, ir
from frit._compiler.gpu.layout import Bases, mapped, shared_images, thread_expression

# The elements that one thread holds, of one or more tiles: what each register adds to the thread's element number,
# and its variable in each tile.
Held = dict[int, list[str]]


class Exchange:
    def __init__(self, writer: c_syntax.Writer, lanes: int) -> None:
        self.writer = writer
        self.lane_bits = lanes.bit_length() - 1
        self.shared_bytes = 0
        self.in_use = False  # whether some thread may still be reading shared memory

    def thread_number(self, bases: Sequence[int]) -> str:
        return self.writer.let(dtypes.int32, thread_expression(bases))

    def is_first_holder(self, bases: Bases) -> str | None:
        """True in just one of the threads that hold the same elements; None if no two do."""
        copies = sum(1 << place for place, basis in enumerate(bases) if not basis)
        return self.writer.let(dtypes.bool_, f"(thread & {copies}) == 0") if copies else None

    def shuffle(self, name: str, dtype: dtypes.DType, lane_mask: int) -> str:
        def moved(word: str) -> str:
            return f"__shfl_xor_sync(0xffffffffu, (unsigned){word}, {lane_mask})"

        is_float = dtype.kind == "f" and not dtype.is_half
        bits = f"frit_bits_{c_syntax.suffix(dtype)}({name})" if is_float else name
        text = moved(bits)
        if dtype.itemsize == 8:
            low = self.writer.variable(dtypes.uint32, text)
            text = f"((unsigned long long){moved(f'((unsigned long long){bits} >> 32)')} << 32 | {low})"
        text = (
            f"frit_from_bits_{c_syntax.suffix(dtype)}({text})" if is_float else f"({c_syntax.value_type(dtype)}){text}"
        )
        return self.writer.variable(dtype, text)

    def through_shared(
        self, types: Sequence[ir.Type], held: Held, writers: Bases, wanted: Sequence[int], readers: Bases
    ) -> Held:
        """The `wanted` elements for threads with the bases `readers`, from those `held` under `writers`."""
        writer = self.writer
        used = reduce(or_, (*held, *writers))
        images = shared_images(writers, readers, used, self.lane_bits)
        starts, end = [], 0
        for type in types:
            starts.append(end)
            end += -(-(8 if isinstance(type, ir.Pointer) else type.itemsize) * (1 << len(images)) // 16) * 16
        self.shared_bytes = max(self.shared_bytes, end)

        def cell(tile: int, thread: str, number: int) -> str:
            element = c_syntax.memory_type(types[tile])
            place = f"{thread} ^ {mapped(number, images)}"
            return f"*frit_local<{element}>(({element}*)(frit_shared() + {starts[tile]}) + ({place}))"

        mine, theirs = (self.thread_number([mapped(b, images) for b in bases]) for bases in (writers, readers))
        first = self.is_first_holder(writers)
        if self.in_use:
            writer.line("__syncthreads();")
        with writer.block(f"if ({first})" if first else ""):
            for number, names in held.items():
                for tile, name in enumerate(names):
                    writer.line(f"{cell(tile, mine, number)} = {name};")
        writer.line("__syncthreads();")
        self.in_use = True
        return {
            number: [writer.variable(type, cell(tile, theirs, number)) for tile, type in enumerate(types)]
            for number in wanted
        }
