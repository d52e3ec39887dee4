"""Chooses the tile that each program of a fused kernel works on.

Sizes enter only through a few buckets, so that a new size seldom means a new kernel.
"""

from math import prod
from typing import NamedTuple

from frit._fusion.cutting.groups import SHORT, Role
from frit._fusion.cutting.profit import FEW, LONGEST_SOLO_SCAN
from frit._fusion.kernels.kernel import FOLDS, Kernel, passes
from frit._runtime.device import Target

CPU_PROGRAM_COST = 1 << 17  # about ten microseconds: less is not worth handing to another thread
MOST_UNROLLED_COST = 1500


class Schedule(NamedTuple):
    blocks: tuple[int, ...]  # the tile's extent along each axis; 0 where the axis is written out instead
    order: tuple[int, ...]  # the axes, as the tile has them: the last is the one that vectors run along
    warps: int
    pieces: int = 1  # how many programs share the folded axes


def power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def cost_of(kernel: Kernel) -> int:
    """Rough instructions for one element."""
    unrolled = max((kernel.extents[axis] for axis in kernel.axes(Role.UNROLLED)), default=1)
    return unrolled * sum(
        term.detail[0].cost if term.kind == "apply" else 2 for term in kernel.terms if term.kind != "scalar"
    )


def is_multi_pass(kernel: Kernel) -> bool:
    """Whether something that varies along the folded axes needs the result of folding them."""
    known_after, folded = passes(kernel.terms), kernel.axes(Role.FOLDED)
    spread = [store for store in kernel.stores if store.scatter or any(store.place.strides[axis] for axis in folded)]
    return max(known_after) > 1 or any(known_after[term] for store in spread for term in store.terms)


def _bucket(extent: int, *sizes: int) -> int:
    """The first of the sizes that holds the extent, else the last. A short extent is in the source anyway."""
    return power_of_two(extent) if extent <= SHORT else next((size for size in sizes if extent <= size), sizes[-1])


class _Scheduler:
    def __init__(self, kernel: Kernel, target: Target) -> None:
        self.kernel, self.target, self.gpu = kernel, target, target.lanes > 1
        self.extents, self.cost = kernel.extents, cost_of(kernel)
        self.blocks = [0 if role is Role.UNROLLED else 1 for role in kernel.roles]
        self.outer, self.folded = kernel.axes(Role.OUTER), kernel.axes(Role.FOLDED)
        uses_scan = any(term.kind == "scan" for term in kernel.terms[:-1])  # A stored scan comes last.
        self.is_solo = uses_scan or is_multi_pass(kernel)  # whether one program must take a whole row
        if kernel.size(Role.OUTER, Role.FOLDED) > SHORT:
            copies = 1
            for axis in reversed(self.outer):
                extent = self.extents[axis]
                if (
                    extent <= FEW
                    and copies * extent <= 9
                    and copies * extent * self.cost <= MOST_UNROLLED_COST
                    and self._is_inner(axis)
                ):
                    copies *= extent
                    self.blocks[axis] = 0
            self.outer = [axis for axis in self.outer if self.blocks[axis]]

    def _is_inner(self, axis: int) -> bool:
        """Whether vectors would have to run along this short axis, or there is work to share along it."""
        return axis == self.outer[-1] or not self.blocks[self.outer[self.outer.index(axis) + 1]] or self.cost > 32

    def _traffic(self) -> dict[int, int]:
        """For each axis, the bytes accessed by places whose elements lie closest together along it."""
        traffic = dict.fromkeys([*self.outer, *self.folded], 0)
        for _, dtype, place in self.kernel.accesses():
            moving = [axis for axis in traffic if place.strides[axis]]
            if len(moving) > 1 or len(traffic) == 1 == len(moving):
                traffic[min(moving, key=lambda axis: abs(place.strides[axis]))] += (
                    self.kernel.reach(place) * dtype.itemsize
                )
        return traffic

    def _fill(self, axes: list[int], room: int) -> int:
        """Gives the room left in the tile to the axes, from the last. Returns what is still left."""
        for axis in reversed(axes):
            self.blocks[axis] = min(room, _bucket(self.extents[axis], room))
            room //= self.blocks[axis]
        return room

    def _done(self, fastest: list[int], warps: int = 4, pieces: int = 1) -> Schedule:
        order = [axis for axis in range(len(self.blocks)) if axis not in fastest] + fastest
        warps = min(warps, max(prod(filter(None, self.blocks)) // 32, 1)) if self.gpu else 1
        if self.target.lanes == 64:  # The same threads, in half as many waves.
            warps = max(warps // 2, 1)
        return Schedule(tuple(self.blocks), tuple(order), warps, pieces)

    def _tile_size(self) -> int:
        if not self.gpu:
            return 1024
        if self.kernel.size(Role.OUTER, Role.FOLDED) <= 1 << 16:  # Too little to fill the device otherwise.
            return 128
        accesses = [(self.kernel.reach(place), dtype.itemsize) for _, dtype, place in self.kernel.accesses()]
        widest = max(itemsize for reach, itemsize in accesses if 64 * reach >= max(accesses)[0])
        return 256 if self.cost > 600 else 512 if self.cost > 100 else 1024 if widest >= 4 else 2048

    def elementwise(self) -> Schedule:
        if not self.outer:
            return self._done([])
        *rest, inner = self.outer
        room, traffic = self._tile_size(), self._traffic()
        across = max(rest, key=traffic.__getitem__, default=None)
        if across is not None and 4 * traffic[across] >= max(traffic[inner], 1) and self.extents[inner] > SHORT:
            self.blocks[inner] = 64 if self.gpu else 32
            self.blocks[across] = _bucket(self.extents[across], 32 if self.gpu else 16)
            return self._done([across, inner], 8)
        if rest:
            self.blocks[inner] = _bucket(self.extents[inner], *((32, 64, 128) if self.gpu else (128, 1024)))
            self.blocks[inner] *= self._fill(rest, max(room // self.blocks[inner], 1))
        else:
            self._fill([inner], room)
        return self._done([])

    def _pieces(self, cpu_steps: int) -> int:
        """Enough programs to fill a GPU. On the CPU, pieces of a fixed length, which also keeps sums accurate."""
        kernel = self.kernel
        if self.is_solo or Role.PIECE in kernel.roles or any(term.kind == "merge" for term in kernel.terms):
            return 1
        programs, steps = (
            prod(ceil_div(self.extents[axis], self.blocks[axis]) for axis in axes) for axes in (self.outer, self.folded)
        )
        if self.gpu:
            pieces = min(8 * self.target.processors // programs, steps // 2) if steps >= 8 else 1
            return pieces if pieces > 2 else 1
        return min(steps // cpu_steps, 1024 // programs) if programs < 16 and steps >= 2 * cpu_steps else 1

    def rows(self) -> Schedule:
        """Vectors run along the folded axes."""
        *rest, inner = self.folded
        length, scans = self.extents[inner], any(term.kind == "scan" for term in self.kernel.terms)
        longest = 8192 if is_multi_pass(self.kernel) else LONGEST_SOLO_SCAN
        if self.is_solo and not rest and length <= longest:  # The whole row stays in registers.
            self.blocks[inner] = max(power_of_two(length), 32)
        elif self.gpu:
            self.blocks[inner] = _bucket(length, 32, 128, 512, 512 if rest or self.cost > 100 else 2048)
        else:
            self.blocks[inner] = _bucket(length, 64, 256, 1024 if scans else 512)
        size = self.blocks[inner]
        room = max((1024 if self.gpu else 256) // size, 1)
        room = self._fill(rest, room)
        if self.kernel.size(Role.OUTER) <= SHORT or self.kernel.size(Role.OUTER) >= 1024 or not self.gpu:
            self._fill(self.outer, room)
        warps = 4 if size <= 1024 else 8 if size <= 4096 else 16
        return self._done(self.folded, warps, self._pieces(128))

    def columns(self, inner: int, shared: bool) -> Schedule:
        """Vectors run along an outer axis, and each lane folds its own column. `shared` rows are read by all lanes."""
        rest = [axis for axis in self.outer if axis != inner]
        extent, outer_size = self.extents[inner], self.kernel.size(Role.OUTER)
        if not self.gpu:
            self.blocks[inner] = _bucket(extent, 128 if shared else 1024)
            if extent <= SHORT:
                self._fill(self.folded, 256 // self.blocks[inner])
            return self._done([inner], pieces=self._pieces(256))
        self.blocks[inner] = _bucket(extent, *((32, 256) if shared else (32, 64, 128)))
        if outer_size <= 1024 and any(term.kind == "merge" for term in self.kernel.terms):
            self.blocks[inner] = _bucket(extent, 8)  # A join of pieces is not split again, so it shares out these.
        if outer_size >= 1 << 17 or (shared and extent > 32):
            self._fill(rest, max((256 if shared else 512) // self.blocks[inner], 1))
        else:
            self._fill(self.folded, (1024 if self.cost > 100 else 2048) // self.blocks[inner])
        return self._done([inner], 4 if shared else 8 if self.blocks[self.folded[-1]] > 1 else 4, self._pieces(0))

    def crossed(self) -> Schedule:
        """A tile has whole rows of the outer axis, and several for each warp, so that enough loads are under way."""
        (inner,) = self.outer
        self.blocks[inner] = power_of_two(self.extents[inner])
        widest = max(dtype.itemsize for _, dtype, _ in self.kernel.accesses())
        self._fill(self.folded, (2048 if self.cost > 100 or widest > 4 else 4096) // self.blocks[inner])
        return self._done([inner], 8, self._pieces(0))

    def choose(self) -> Schedule:
        if not self.folded or not any(term.kind in FOLDS for term in self.kernel.terms):
            return self.elementwise()
        if any(term.kind == "cross" for term in self.kernel.terms):
            return self.crossed()
        traffic = self._traffic()
        if not self.outer or self.is_solo:
            return self.rows()
        inner = max(reversed(self.outer), key=traffic.__getitem__)
        along_rows = sum(traffic[axis] for axis in self.folded)
        everything = self.kernel.size(Role.OUTER, Role.FOLDED)
        if 8 * max(traffic[inner], along_rows) < everything:  # All pairs of two small inputs.
            longest = max(reversed(self.outer), key=self.extents.__getitem__)
            return self.columns(longest, shared=True) if self.extents[longest] >= 128 else self.rows()
        return self.columns(inner, shared=False) if traffic[inner] > along_rows else self.rows()


def schedule(kernel: Kernel, target: Target) -> Schedule:
    return _Scheduler(kernel, target).choose()
