"""Whether a fusion that is legal is also worth it. Costs are rough instructions for one element."""

from heapq import nlargest
from math import prod

from frit._fusion.cutting.groups import SHORT, Group, Role, folded_shape, is_long, is_scan, stands_alone
from frit._fusion.cutting.index import Index
from frit._fusion.graph import Step
from frit._primitives.form import Form, Shape
from frit._primitives.reduction import Reduction
from frit._runtime.device import Target

ACCESS = 6  # a load or a store
GPU_BYTE = 8  # what a GPU can compute in the time that one byte takes to or from its memory
SHARED_BY = 8  # A thread or a vector computes a broadcast value once for about this many elements.
FEW = 4  # An outer axis this short is unrolled, so what does not vary along it is computed once.
REPEAT_CUT = 320  # Past this cost, a kernel ends where its last operation recurs, so a long loop reuses one kernel.
MOST_COST = 2000
MOST_ARGUMENTS = 320  # CUDA takes 4 KB of them.
MOST_COPIES = 200  # of one expression in a kernel, weighted by its cost
MOST_WRITTEN_OUT = 64
MOST_JOINED = 4  # When more long reductions meet in one number, each gets a kernel, and those can be batched.
MOST_READS = 32  # Of more sources than this, a step's users know only the latest half.
HUGE_BYTES = 1 << 20
LONGEST_SOLO_ROW = 1 << 15  # A longer row is left to one program only if there are rows enough for the whole device.
LONGEST_SOLO_SCAN = 2048  # The same for a scan, whose tiles wait for each other.
WIDEST_CROSSED = 256  # One warp holds a row this long, so folding it takes no barrier.

Use = tuple[Group, Index]


def unrolled_count(step: Step) -> int:
    return prod(folded_shape(step)) if isinstance(step.op.primitive, Reduction) and not is_long(step) else 1


def is_single(step: Step) -> bool:
    """Reading one number is not worth sharing a kernel for."""
    return step.nbytes <= 8


def _union(sets: list[frozenset[Step]]) -> frozenset[Step]:
    """One of them if it has the others' members, so that a chain of steps shares one set."""
    largest = max(sets, key=len, default=frozenset())
    return largest if all(each is largest or each <= largest for each in sets) else largest.union(*sets)


def _densest_axis(form: Form) -> int | None:
    """The one along which elements lie closest together, but for those that are unrolled."""
    axes = [axis for axis, stride in enumerate(form.strides) if stride and form.shape[axis] > FEW]
    return min(axes, key=lambda axis: abs(form.strides[axis]), default=None)


def _folds_rows(step: Step) -> bool:
    axis = _densest_axis(step.op.form(0))
    return axis is None or axis >= (step.op.parameter if is_scan(step) else len(step.op.result.shape))


def written_out(group: Group, index: Index) -> int:
    """How many times a kernel repeats what it needs at that index, for its short reductions."""
    return prod(group.extents[axis] for axis in index.axes if group.roles[axis] is Role.UNROLLED)


class Profit:
    """Looks at each step together with the cheap steps before it, back to whatever must be stored anyway."""

    def __init__(self, steps: list[Step], sources: dict[Step, list[Step]], stored: set[Step], target: Target) -> None:
        self.target = target
        self.cost: dict[Step, float] = {}
        self.reads: dict[Step, frozenset[Step]] = {}  # the steps whose data it starts from
        self.source_bytes: dict[Step, int] = {}
        self.loaded: dict[Step, float] = {}  # the bytes read for one element
        self.spread: dict[Step, set[Shape]] = {}  # the folded shapes of the long reductions that a step broadcasts
        self.fold: dict[Step, Step] = {}  # the long reduction, of the same size, that a step finishes
        self.crowded: set[Step] = set()  # the long reductions that meet too many others
        self._places = {step: place for place, step in enumerate(steps)}
        meeting: dict[Step, list[Step]] = {}
        for step in steps:
            if step.leaf:
                continue
            cost, source_bytes, loaded, spread = 0.0, 0, 0.0, set()
            reads: list[frozenset[Step]] = []
            folds: set[Step] = set()
            for source, read in dict(zip(sources[step], step.reads)).items():
                share = read.form.distinct / read.form.size
                if source.leaf or source in stored or is_long(source) or stands_alone(source):
                    cost += ACCESS * share
                    loaded += read.form.dtype.itemsize * share
                    source_bytes = max(source_bytes, source.nbytes)
                    reads.append(frozenset([source]))
                else:
                    cost += self.cost[source] * max(share, 1 / SHARED_BY)
                    loaded += self.loaded[source] * share
                    spread |= self.spread[source]
                    reads.append(self._passed_on(source))
                    source_bytes = max(source_bytes, self.source_bytes[source])
                if source in self.fold and source.op.result.size == step.op.result.size:
                    self.fold[step] = self.fold[source]
                    folds.update(meeting.get(source, ()))
                elif source in self.fold and source not in stored:
                    spread.add(folded_shape(self.fold[source]))
            if is_long(step):
                self.fold[step], folds = step, {step}
            if folds and step.op.result.size == 1:
                meeting[step] = list(folds)[: MOST_JOINED + 1]  # These are enough to crowd any that they meet.
                self.crowded.update(folds if len(folds) > MOST_JOINED else ())
            self.cost[step] = min((cost + step.op.primitive.cost) * unrolled_count(step), MOST_COST)
            self.reads[step], self.source_bytes[step] = _union(reads), source_bytes
            self.loaded[step], self.spread[step] = loaded * unrolled_count(step), spread

    def _passed_on(self, step: Step) -> frozenset[Step]:
        """What its users start from. It stands for itself if it makes its own data."""
        reads = self.reads[step]
        if len(reads) > MOST_READS:
            return frozenset(nlargest(MOST_READS // 2, reads, lambda each: (not is_single(each), self._places[each])))
        return reads | {step} if all(map(is_single, reads)) and not (reads and is_single(step)) else reads

    def is_full(self, group: Group, step: Step) -> bool:
        if group.cost > MOST_COST or group.arguments > MOST_ARGUMENTS:
            return True
        return group.cost > REPEAT_CUT and step.op is group.last.op and not self._is_huge(step)

    def _is_huge(self, step: Step) -> bool:
        return step.nbytes > max(HUGE_BYTES, 4 * self.source_bytes[step])

    def suits_fold(self, group: Group, finisher: Step, index: Index) -> bool:
        """A kernel that goes over a row twice cannot be split, and reads well only if the row is contiguous."""
        step = self.fold[finisher]
        axes = group.folding_axes(step, index)
        if axes is None:
            return self._suits_crossing(group, step, index)
        takes_outer = any(group.roles[axis] is Role.OUTER for axis in axes)
        if not (takes_outer or group.stores_folded or finisher in group.under_fold):
            return True
        is_parallel = prod(folded_shape(step)) <= LONGEST_SOLO_ROW or self._fills_device(step.op.result.size)
        return is_parallel and _folds_rows(step) and not group.is_crossed

    def _fills_device(self, rows: int) -> bool:
        return rows >= 2 * self.target.processors

    def _suits_crossing(self, group: Group, step: Step, index: Index) -> bool:
        """It saves a pass over a tall matrix that the group reads anyway, as in `x.T @ f(x @ w)`."""
        axis = group.crossing_axis(step, index)
        if axis is None or self.target.lanes == 1 or group.extents[axis] > WIDEST_CROSSED or group.stores_folded:
            return False
        shared, terms = self.reads[step] & group.reads, step.op.form(0)
        return _folds_rows(step) and any(2 * source.nbytes >= terms.size * terms.dtype.itemsize for source in shared)

    def _suits_scan(self, group: Group, step: Step, index: Index) -> bool:
        """A kernel that goes on from a scan leaves each row to one program, which reads and writes along it."""
        axis = group.scanning_axis(step, index)
        assert axis is not None
        length = group.extents[axis]
        is_parallel = length <= LONGEST_SOLO_SCAN or self._fills_device(step.op.result.size // length)
        writes_rows = all(place.stride(axis) <= 1 for _, place in group.stores)
        return length > SHORT and is_parallel and _folds_rows(step) and writes_rows

    def objection(self, step: Step, uses: list[Use]) -> str | None:
        """Why computing the step at each of its uses would cost more than storing it; None if it would not."""
        if any(self.is_full(group, step) for group, _ in uses):
            return "the kernel that uses it is full"
        if any(written_out(*use) * unrolled_count(step) > MOST_WRITTEN_OUT for use in uses):
            return "short reductions within each other would make the kernel too long"
        if is_scan(step):
            if len(uses) > 1:
                return "a scan would be repeated"
            if all(self._suits_scan(group, step, index) for group, index in uses):
                return None
            return "the scan's rows are too short, too few or not contiguous"
        if step in self.fold:
            if len({group for group, _ in uses}) > 1 or (is_long(step) and len(uses) > 1):
                return "a reduction would be repeated"
            if all(self.suits_fold(group, step, index) for group, index in uses):
                return None
            return "the reduction's rows are not those of the kernel that uses it, or are too few or not contiguous"
        cost, size = self.cost[step], step.op.result.size
        repeats = sum(self._evaluations(*use) for use in uses) / size
        if self._is_huge(step) and len(uses) <= 32 and repeats <= 64:
            return None
        if len(uses) > 1 and len(uses) * cost > MOST_COPIES:
            return "it is needed at too many places"
        if self.target.lanes > 1:
            storing = GPU_BYTE * step.op.result.dtype.itemsize * (1 + len(uses))
            if (repeats - 1) * (cost + GPU_BYTE * self.loaded[step]) <= storing:
                return None
        if cost > ACCESS + 2 and (repeats - 1) * cost > ACCESS * (1 + len(uses)) + self._launch() / size:
            return "recomputing it at each use would cost more than storing it"
        return None

    def _launch(self) -> int:
        return 1 << 26 if self.target.lanes > 1 else 1 << 16

    @staticmethod
    def _evaluations(group: Group, index: Index) -> float:
        others = [axis for axis in group.axes(Role.OUTER, Role.FOLDED) if axis not in index.axes]
        spread = prod(group.extents[axis] for axis in others if group.extents[axis] > FEW)
        return prod(group.extents[axis] for axis in index.axes) * max(spread / SHARED_BY, 1)
