"""Chooses a layout for each tile, so that accesses are wide and coalesced and few tiles have to change hands.

Any choice gives the right result: the emitter moves a tile through shared memory when a user wants it otherwise.
"""

from collections import Counter
from collections.abc import Iterator
from math import prod

from frit._compiler import ir
from frit._compiler.gpu.layout import Layout, blocked, projected, reduction_images, view_images
from frit._compiler.patterns import Pattern

WIDEST_BYTES = 16
ACCESSES = ("load", "store", "atomic", "fetch")


def contiguous_axis(op: ir.Op, patterns: dict[ir.Value, Pattern]) -> int | None:
    return next((axis for axis, run in enumerate(patterns[op.operands[0]].runs) if run.contiguity > 1), None)


def _itemsize(op: ir.Op) -> int:
    assert isinstance(op.operands[0].type, ir.Pointer)
    return op.operands[0].type.element.itemsize


def _step(op: ir.Op, patterns: dict[ir.Value, Pattern]) -> int | None:
    """What is added to an element's number to get its neighbour in memory."""
    axis = contiguous_axis(op, patterns) if op.name in ACCESSES else None
    return None if axis is None else prod(op.operands[0].shape[axis + 1 :])


def widest(op: ir.Op, patterns: dict[ir.Value, Pattern]) -> int:
    """How many neighbouring elements one instruction may access."""
    axis = contiguous_axis(op, patterns)
    if axis is None or op.name == "atomic":
        return 1
    pointers, mask = (patterns[operand].runs[axis] for operand in op.operands[:2])
    return min(pointers.contiguity, pointers.divisor, mask.constancy, WIDEST_BYTES // _itemsize(op))


def width_in(layout: Layout, op: ir.Op, patterns: dict[ir.Value, Pattern]) -> int:
    """The same, when the elements are held in that layout."""
    limit, width = widest(op, patterns), 1
    for basis in layout.registers:
        if width == limit or basis != (_step(op, patterns) or 0) * width:
            break
        width *= 2
    return width


Member = ir.Value | ir.Op


def _meetings(op: ir.Op) -> Iterator[list[Member]]:
    """Values, and the operation itself, that are best held in one layout."""
    if op.name in ir.CONTROL:
        carried = op.operands[3:] if op.name == "for" else op.operands if op.name == "while" else ()
        sides = [op.results, carried, *(region.params[op.name == "for" :] for region in op.regions)]
        sides += [region.yields for region in op.regions[op.name == "while" :]]
        yield from map(list, zip(*filter(None, sides)))
    elif op.name == "dot":
        yield [op.operands[2], op.result]
    elif op.name in ("reduce", "share"):
        yield [op, *op.operands]
    elif op.name not in ("broadcast", "permute", "fetch"):  # A reshape keeps every element's number.
        yield [op, *op.operands, *op.results]


class Assignment:
    """Tiles that meet in elementwise operations form a family, which shares a layout."""

    def __init__(
        self,
        kernel: ir.Kernel,
        patterns: dict[ir.Value, Pattern],
        recomputable: set[ir.Value],
        sums: dict[ir.Op, Layout],
        lanes: int,
    ) -> None:
        """`sums` are the layouts that the results of dots must have."""
        self._patterns = patterns
        self._thread_bits = (lanes.bit_length() - 1, kernel.warps.bit_length() - 1)
        self._parents: dict[Member, Member] = {}
        ops = [op for op in kernel.body.walk() if not recomputable.intersection(op.results)]
        for op in ops:
            for members in _meetings(op):
                self._join([member for member in members if member not in recomputable])

        self._accesses: dict[Member, list[ir.Op]] = {}
        self._models: dict[Member, ir.Op] = {}  # the reduction or broadcast that a family's layout suits
        for op in ops:
            if _step(op, patterns):
                self._accesses.setdefault(self._family(op), []).append(op)
            elif op.name == "reduce":
                self._models.update({self._family(result): op for result in op.results})
        for op in ops:
            if op.name == "broadcast" and 1 < op.operands[0].size < op.result.size:
                self._models.setdefault(self._family(op.operands[0]), op)
        self._multiplied = {self._family(op.result): layout for op, layout in sums.items()}
        self._layouts: dict[Member, tuple[Layout, int | None]] = {}

    def _family(self, member: Member) -> Member:
        root = member
        while root in self._parents:
            root = self._parents[root]
        if root is not member:
            self._parents[member] = root
        return root

    def _join(self, members: list[Member]) -> None:
        first, *others = {self._family(member): None for member in members}
        for other in others:
            self._parents[other] = first

    def _blocked(self, shape: ir.Shape, accesses: list[ir.Op]) -> tuple[Layout, int | None]:
        """The layout that most of the accesses want, and the step that it is contiguous along."""
        votes: Counter[int | None] = Counter()
        for op in accesses:  # A tie goes to the store.
            votes[_step(op, self._patterns)] += 2 if op.name == "load" else 3
        step = max(votes, key=votes.__getitem__, default=None)
        suited = [op for op in accesses if _step(op, self._patterns) == step]
        if not suited:
            return blocked(shape, len(shape) - 1, 1, *self._thread_bits), None
        width = min(widest(op, self._patterns) for op in suited)
        axis = contiguous_axis(suited[0], self._patterns) or 0
        return blocked(suited[0].operands[0].shape, axis, width, *self._thread_bits, suited[0].name == "fetch"), step

    def _of_family(self, member: Member, shape: ir.Shape) -> tuple[Layout, int | None]:
        family = self._family(member)
        if family not in self._layouts:
            model = self._models.get(family)
            if family in self._multiplied:
                self._layouts[family] = self._multiplied[family], None
            elif model is None:
                self._layouts[family] = self._blocked(shape, self._accesses.get(family, []))
            elif model.name == "reduce":
                self._layouts[family] = projected(self.of(model), reduction_images(model)), None
            else:
                self._layouts[family] = projected(self.of_value(model.result), view_images(model)), None
        return self._layouts[family]

    def of_value(self, value: ir.Value) -> Layout:
        return self._of_family(value, value.shape)[0]

    def of(self, op: ir.Op) -> Layout:
        """The layout in which an operation takes its operands. An access that its family's suits ill has its own."""
        shape, step = op.operands[0].shape, _step(op, self._patterns)
        if op.name == "tickets":  # Its meaning depends on which warp has which elements.
            return self._blocked(shape, [])[0]
        layout, fastest = self._of_family(op, shape)
        ill_suited = fastest not in (None, step)
        if step and op.name == "store" and self._family(op) in self._multiplied:
            ill_suited = width_in(layout, op, self._patterns) * _itemsize(op) < 8
        return self._blocked(shape, [op])[0] if step and ill_suited else layout
