"""What the C emitter knows of a kernel's tiles before it writes anything.

A tile is either stored, in an array, or derived: a view, or index arithmetic that is done again wherever an element is
needed. Keeping addresses and masks derived is what lets a loop see a row of pointers as one base.
"""

from frit._compiler import ir
from frit._compiler.passes.addresses import splat_of
from frit._compiler.patterns import find_patterns, recomputable
from frit._dtypes import DType

SHORT_ROW = 256  # elements; the compiler unrolls a vector loop over so few

_SUMS = frozenset({"offset", "add", "add_nowrap"})
_INDEXING = _SUMS | ir.COMPARISONS | {"arange", "neg", "sub", "mul", "mul_nowrap", "shl", "cast", "bitcast"}
_INDEXING |= {"not", "and", "or", "select"}
_TIMELESS = ir.ELEMENTWISE | ir.VIEWS | {"constant", "arange"}


def is_float(value: ir.Value) -> bool:
    return isinstance(value.type, DType) and value.type.kind == "f"


def is_long_row(value: ir.Value) -> bool:
    return value.size > SHORT_ROW and value.size in value.shape


class Tiles:
    def __init__(self, kernel: ir.Kernel) -> None:
        self.fused, self._patterns = kernel.fused, find_patterns(kernel)
        self._sources: dict[ir.Value, frozenset[ir.Value]] = {}
        self.fixed = set(kernel.body.params)  # the values that are the same in every program and every turn
        formulas = recomputable(kernel)
        for op in kernel.body.walk():
            if op.name in _TIMELESS and self.fixed.issuperset(op.operands):
                self.fixed.add(op.result)
            if len(op.results) != 1 or op.result.size == 1:
                continue
            if op.name in ir.VIEWS or (op.result in formulas if self.fused else self._is_cheap(op)):
                self._sources[op.result] = frozenset().union(*map(self.sources, op.operands))

    def _is_cheap(self, op: ir.Op) -> bool:
        if op.name not in _INDEXING:
            return False
        if any(map(is_float, (*op.operands, op.result))):
            return all(splat_of(operand) is not None for operand in op.operands)
        return all(source.size < op.result.size for operand in op.operands for source in self.sources(operand))

    def is_stored(self, value: ir.Value) -> bool:
        """Or would be, if another nest than its own read it."""
        return value.size > 1 and value not in self._sources

    def sources(self, value: ir.Value) -> frozenset[ir.Value]:
        """The stored tiles that reading this one reads."""
        return frozenset([value]) if self.is_stored(value) else self._sources.get(value, frozenset())

    def is_constant(self, value: ir.Value, axis: int) -> bool:
        return value.shape[axis] == 1 or self._patterns[value].runs[axis].constancy == value.shape[axis]

    def is_contiguous(self, value: ir.Value, axis: int) -> bool:
        return self._patterns[value].runs[axis].contiguity == value.shape[axis]

    def is_plain_row(self, access: ir.Op) -> bool:
        """Whether a load or a store is of one long, contiguous row, with an address and a mask that need no array."""
        pointers, mask = access.operands[:2]
        if not is_long_row(pointers) or self.sources(pointers) or self.sources(mask):
            return False
        return self.is_contiguous(pointers, pointers.shape.index(pointers.size))

    def bounded_axis(self, mask: ir.Value) -> int | None:
        """The one axis of a mask such as `start + arange < extent`, which is true up to some element and then false."""
        op = mask.op
        if op is None or op.name not in ("lt", "le") or mask.size not in mask.shape or self.sources(mask):
            return None
        axis, (counting, limit) = mask.shape.index(mask.size), op.operands
        is_bound = self.is_contiguous(counting, axis) and self.is_constant(limit, axis)
        return axis if is_bound and counting.dtype.kind == "i" else None

    def columns(self, pointers: ir.Value, axis: int) -> ir.Value | None:
        """The vector that is added to every row of a tile of pointers, such as `(start + arange) % extent`.

        The rows are contiguous whenever it counts up by one. None if there is no such vector, or it has a stride.
        """
        value = pointers
        while value.size > value.shape[axis]:
            op = value.op
            if op is None or self.is_stored(value) or any(len(v.shape) != len(value.shape) for v in op.operands):
                return None
            if op.name == "permute":
                value, axis = op.operands[0], op.attribute[axis]
                continue
            varying = [operand for operand in op.operands if not self.is_constant(operand, axis)]
            widens = op.name == "cast" and value.dtype.itemsize == 8
            shows = op.name == "broadcast" or (op.name == "reshape" and op.operands[0].shape == value.shape)
            if len(varying) != 1 or not (op.name in _SUMS or widens or shows):
                return None
            (value,) = varying
        is_strided = value.op is not None and value.op.name in ("mul", "mul_nowrap")
        return None if value is pointers or is_strided else value
