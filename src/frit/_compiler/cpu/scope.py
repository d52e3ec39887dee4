"""Where a kernel's values are in its C text: scalars in variables, and stored tiles in arrays."""

from typing import NamedTuple

from frit._compiler import c_syntax, ir
from frit._compiler.cpu.tiles import Tiles

# The caller's thread may have a small stack, so arrays beyond this much come from the heap.
STACK_BYTES = 48 << 10
HEAP_BYTES = 256 << 20
CACHE_LINE = 64
_HEAP_PRELUDE = """void* aligned_alloc(__SIZE_TYPE__ alignment, __SIZE_TYPE__ size);
void free(void* memory), perror(const char* subject), abort(void);
"""

Bounds = dict[int, ir.Value]  # a bound for each of some axes


class TileArray(NamedTuple):
    name: str
    undefined: Bounds = {}  # Beyond these, its elements were not written.
    level: Bounds = {}  # Beyond these, its elements do not change along the axis.


class Arrays:
    """Hands out arrays. They are reused, so that a long kernel stays within the first-level cache."""

    def __init__(self, kernel_name: str) -> None:
        self._kernel_name = kernel_name
        self._stack: list[str] = []
        self._heap: list[str] = []
        self._stack_bytes = self._heap_bytes = 0
        self._kinds: dict[str, tuple[ir.Type, int]] = {}
        self._spare: dict[tuple[ir.Type, int], list[str]] = {}

    def take(self, type: ir.Type, size: int) -> str:
        if spare := self._spare.get((type, size)):
            return spare.pop()
        name, nbytes = f"t{len(self._kinds)}", size * (8 if isinstance(type, ir.Pointer) else type.itemsize)
        declaration = f"_Alignas({CACHE_LINE}) {c_syntax.memory_type(type)} {name}[{size}];"
        if self._stack_bytes + nbytes <= STACK_BYTES:
            self._stack_bytes += nbytes
            self._stack.append(declaration)
        else:
            self._heap_bytes += nbytes
            self._heap.append(declaration)
            name = f"heap->{name}"
        if self._heap_bytes > HEAP_BYTES:
            raise MemoryError(
                f"the tiles that {self._kernel_name} holds at once need more than the {HEAP_BYTES >> 20} MiB "
                "that a program may have on the CPU; use smaller blocks"
            )
        self._kinds[name] = (type, size)
        return name

    def release(self, name: str) -> None:
        self._spare.setdefault(self._kinds[name], []).append(name)

    def declare(self, declaration: str) -> None:
        """A variable that lasts from one program to the next."""
        self._stack.append(declaration)

    def prelude(self) -> str:
        return _HEAP_PRELUDE if self._heap else ""

    def around(self, statements: list[str]) -> list[str]:
        """The statements of a function that has these arrays."""
        before, after = list(self._stack), []
        if self._heap:
            before.append(f"struct {{ {' '.join(self._heap)} }}* heap = aligned_alloc({CACHE_LINE}, sizeof *heap);")
            before.append('if (!heap) perror("frit: the tiles of a kernel"), abort();')
            after.append("free(heap);")
        return [*(f"  {line}" for line in before), *statements, *(f"  {line}" for line in after)]


class Scope:
    def __init__(self, kernel: ir.Kernel) -> None:
        self.tiles = Tiles(kernel)
        self.writer = c_syntax.Writer()
        self.memory = Arrays(kernel.name)
        self.scalars: dict[ir.Value, str] = {}
        self.arrays: dict[ir.Value, TileArray] = {}
        self.prefetched: set[ir.Value] = set()

    def array_for(self, value: ir.Value) -> str:
        return self.memory.take(value.type, value.size)

    def settle(self, value: ir.Value, array: TileArray) -> None:
        """Notes that an array has been filled with the value. A single element moves on to a variable."""
        if value.size > 1:
            self.arrays[value] = array
        else:
            self.scalars[value] = self.writer.variable(value.type, f"{array.name}[0]")
            self.memory.release(array.name)
