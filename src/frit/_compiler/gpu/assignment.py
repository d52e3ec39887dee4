"""Chooses a layout for each tile, so that accesses are wide and coalesced and few tiles have to change hands.

Any choice gives the right result: the emitter moves a tile through shared memory when a user wants it otherwise.
"""

from collections import Counter

from frit._compiler import ir
from frit._compiler.gpu.layout import Layout, axis_masks, blocked, projected, view_images
from frit._compiler.patterns import Pattern

WIDEST_BYTES = 16
ACCESSES = ("load", "store", "atomic")


def contiguous_axis(op: ir.Op, patterns: dict[ir.Value, Pattern]) -> int | None:
    return next((axis for axis, run in enumerate(patterns[op.operands[0]].runs) if run.contiguity > 1), None)


def widest(op: ir.Op, patterns: dict[ir.Value, Pattern]) -> int:
    """How many neighbouring elements one instruction may access."""
    axis = contiguous_axis(op, patterns)
    if axis is None or op.name == "atomic":
        return 1
    pointers, mask = (patterns[operand].runs[axis] for operand in op.operands[:2])
    itemsize = (op.results or op.operands[2:])[0].dtype.itemsize
    return min(pointers.contiguity, pointers.divisor, mask.constancy, WIDEST_BYTES // itemsize)


def width_in(layout: Layout, op: ir.Op, patterns: dict[ir.Value, Pattern]) -> int:
    """The same, when the elements are held in that layout."""
    limit, width = widest(op, patterns), 1
    if limit > 1:
        mask = axis_masks(op.operands[0].shape)[contiguous_axis(op, patterns) or 0]
        for basis in layout.registers:
            if width == limit or basis != (mask & -mask) * width:
                break
            width *= 2
    return width


class Assignment:
    """Tiles that meet in elementwise operations form a family, which shares a layout."""

    def __init__(
        self, kernel: ir.Kernel, patterns: dict[ir.Value, Pattern], recomputable: set[ir.Value], lanes: int
    ) -> None:
        self._patterns = patterns
        self._thread_bits = (lanes.bit_length() - 1, kernel.warps.bit_length() - 1)
        self._parents: dict[ir.Value | ir.Op, ir.Value | ir.Op] = {}
        ops = [op for op in kernel.body.walk() if not recomputable.intersection(op.results)]
        for op in ops:
            held = [operand for operand in op.operands if operand not in recomputable]
            if op.name == "for":
                body = op.regions[0]
                for carried in zip(op.operands[3:], body.params[1:], body.yields, op.results):
                    self._join([value for value in carried if value not in recomputable])
            elif op.name not in ir.VIEWS:
                self._join([op, *held, *(() if op.name == "reduce" else op.results)])

        self._accesses: dict[ir.Value | ir.Op, list[ir.Op]] = {}
        self._models: dict[ir.Value | ir.Op, ir.Op] = {}  # the reduction or broadcast that a family's layout suits
        for op in ops:
            if op.name in ACCESSES and contiguous_axis(op, patterns) is not None:
                self._accesses.setdefault(self._family(op), []).append(op)
            elif op.name == "reduce":
                self._models.update({self._family(result): op for result in op.results})
        for op in ops:
            if op.name == "broadcast" and op.operands[0].size > 1:
                self._models.setdefault(self._family(op.operands[0]), op)
        self._layouts: dict[ir.Value | ir.Op, tuple[Layout, int | None]] = {}

    def _family(self, member: ir.Value | ir.Op) -> ir.Value | ir.Op:
        root = member
        while root in self._parents:
            root = self._parents[root]
        if root is not member:
            self._parents[member] = root
        return root

    def _join(self, members: list[ir.Value | ir.Op]) -> None:
        first, *others = {self._family(member): None for member in members}
        for other in others:
            self._parents[other] = first

    def _blocked(self, shape: ir.Shape, accesses: list[ir.Op]) -> tuple[Layout, int]:
        votes: Counter[int | None] = Counter()
        for op in accesses:  # A tie goes to the store.
            votes[contiguous_axis(op, self._patterns)] += 2 if op.name == "load" else 3
        fastest = max(votes, key=votes.__getitem__, default=len(shape) - 1) or 0
        widths = [widest(op, self._patterns) for op in accesses if contiguous_axis(op, self._patterns) == fastest]
        return blocked(shape, fastest, min(widths, default=1), *self._thread_bits), fastest

    def _of_family(self, member: ir.Value | ir.Op, shape: ir.Shape) -> tuple[Layout, int | None]:
        family = self._family(member)
        if family not in self._layouts:
            model = self._models.get(family)
            if model is None:
                self._layouts[family] = self._blocked(shape, self._accesses.get(family, []))
            elif model.name == "reduce":
                shrink = ir.Op("broadcast", (model.result,), results=(model.operands[0],))
                self._layouts[family] = projected(self.of(model), view_images(shrink)), None
            else:
                self._layouts[family] = projected(self.of_value(model.result), view_images(model)), None
        return self._layouts[family]

    def of_value(self, value: ir.Value) -> Layout:
        return self._of_family(value, value.shape)[0]

    def of(self, op: ir.Op) -> Layout:
        """The layout in which an operation takes its operands. A transposed access has one of its own."""
        shape = op.operands[0].shape
        layout, fastest = self._of_family(op, shape)
        if op.name in ACCESSES and fastest is not None and contiguous_axis(op, self._patterns) not in (None, fastest):
            return self._blocked(shape, [op])[0]
        return layout
