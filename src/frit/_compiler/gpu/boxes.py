"""Loads that Hopper's copy engine (TMA) does: one thread asks for a whole tile, and a barrier in shared memory counts
the bytes as they arrive. A tensor map, which is among the kernel's arguments, describes the matrices.
"""

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.gpu.instructions import two_versions
from frit._compiler.gpu.products import Products

MAP_ALIGNMENT = 64

# The copy engine reads a map where it lies, so the arguments must be aligned and not be copied.
ATTRIBUTES = f"""#ifndef FRIT_SIM
#define FRIT_ALIGNED __align__({MAP_ALIGNMENT})
#define FRIT_IN_PLACE __grid_constant__
#else
#define FRIT_ALIGNED
#define FRIT_IN_PLACE
#endif
"""


def _on_barrier(name: str, instruction: str, parameter: str = "", simulated: str = "") -> tuple[str, str]:
    operands = '"r"(frit_shared_address(barrier))' + f', "r"({parameter})' * bool(parameter)
    signature = f"void {name}(int barrier{f', int {parameter}' * bool(parameter)})"
    return name, two_versions(signature, f'asm volatile("{instruction}" :: {operands} : "memory");', simulated)


_COPY = "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];"
_WAIT = "{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra AGAIN; }"
_DEFINITIONS = dict(
    [
        _on_barrier("frit_box_open", "mbarrier.init.shared::cta.b64 [%0], 1;"),
        _on_barrier("frit_box_close", "mbarrier.inval.shared::cta.b64 [%0];"),
        _on_barrier("frit_box_expect", "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;", "bytes"),
        _on_barrier("frit_box_wait", _WAIT, "phase", "__syncthreads();"),
    ],
    frit_box_copy=two_versions(
        "void frit_box_copy(int at, const void* map, int along, int across, int matrix, int barrier)",
        f'asm volatile("{_COPY}" :: "r"(frit_shared_address(at)), "l"(map), "r"(along), "r"(across), "r"(matrix), '
        '"r"(frit_shared_address(barrier)) : "memory");',
        "sim_copy_box(at, (const long long*)map, along, across, matrix);",
    ),
)


def as_loads(kernel: ir.Kernel) -> dict[ir.Op, tuple[ir.Value, ...]]:
    """Makes each `box` the load that it stands for. Gives their maps and coordinates."""
    boxes = {op: op.operands[1:] for op in kernel.body.walk() if op.name == "box"}
    for op in boxes:
        load = op.operands[0].op
        assert load is not None
        op.name, op.operands = load.name, load.operands
    return boxes


def has_maps(kernel: ir.Kernel) -> bool:
    """Before `as_loads`: whether the copy engine may read its arguments. After staging: whether it does."""
    return any(op.name in ("box", "transfer") for op in kernel.body.walk())


class Transfers:
    """Writes the operations of `staging.py` that concern the copy engine."""

    def __init__(self, kernel: ir.Kernel, products: Products) -> None:
        self.params, self.products = kernel.body.params, products
        self.writer, self.scalars = products.writer, products.registers.scalars

    def _barrier(self, op: ir.Op, slot: str) -> str:
        return f"{op.attribute.barriers} + 8 * {slot}"

    def open(self, op: ir.Op) -> None:
        self.products.definitions |= _DEFINITIONS
        self.writer.line(f"if (thread < {op.attribute.slots}) frit_box_open({self._barrier(op, 'thread')});")
        self.products.publish()

    def close(self, op: ir.Op) -> None:
        self.writer.line(f"if (thread < {op.attribute.slots}) frit_box_close({self._barrier(op, 'thread')});")

    def transfer(self, op: ir.Op) -> None:
        tile, (map, *place, slot) = op.attribute.tile, op.operands
        start, barrier = self.products.start(op, slot), self._barrier(op, self.scalars[slot])
        matrix, *corner = (self.scalars[value] for value in place)
        barrier, width = self.writer.let(dtypes.int32, barrier), tile.row_bytes // tile.itemsize
        with self.writer.block("if (thread == 0)"):
            self.writer.line(f"frit_box_expect({barrier}, {tile.nbytes});")
            for panel in range(tile.shape[tile.major] // width):
                to = f"{start} + {panel * tile.panel_bytes}, &arguments.a{self.params.index(map)}"
                where = f"{corner[tile.major]} + {panel * width}, {corner[1 - tile.major]}, {matrix}"
                self.writer.line(f"frit_box_copy({to}, {where}, {barrier});")

    def wait(self, op: ir.Op) -> None:
        slot, phase = (self.scalars[value] for value in op.operands)
        self.writer.line(f"frit_box_wait({self._barrier(op, slot)}, {phase});")
