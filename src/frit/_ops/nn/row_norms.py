"""Records the gradients of a layer or RMS norm as one pass over the rows."""

from functools import lru_cache

from frit import _dtypes as dtypes
from frit._ops.library import Packing, call, part
from frit._ops.nn.rounding import in_c_order
from frit._ops.operand import Operand
from frit._primitives.calls.row_norms import ROW_NORM_GRADIENTS, Split
from frit._primitives.form import Form, form_of

WIDTHS = range(512, 8192 + 1)  # A wider row's sums would not fit in registers.
FEWEST_ELEMENTS = 1 << 22  # Fewer stay in the cache, where a second reading is cheap.
FOR_A_THREAD, THREADS_OF_A_PROCESSOR = 16, 512  # elements of a tile; as many as have room for 128 registers each
FEWEST_TURNS = 8


def suits_one_pass(x: Form, weight: Form) -> bool:
    is_single = x.dtype.working is weight.dtype.working is dtypes.float32
    return is_single and x.device.target.lanes > 1 and weight.size in WIDTHS and x.size >= FEWEST_ELEMENTS


@lru_cache(256)
def _layout(x: Form, weight: Form, kinds: int) -> tuple[Split, Form, list[tuple[Form, int]]]:
    """The split, the block, and the form and the place of each part."""
    target, columns = x.device.target, 1 << (weight.size - 1).bit_length()
    threads = max(columns // FOR_A_THREAD, target.lanes)
    resident, rows = THREADS_OF_A_PROCESSOR // threads, x.size // weight.size
    programs = max(min(target.processors * resident, rows // FEWEST_TURNS), 1)
    sums = form_of(x.device, dtypes.float32, (programs, *weight.shape))
    whole = x.viewed(x.shape)
    packing = Packing([whole, sums.viewed((kinds * sums.size,))])
    shift = packing.shifts[1]
    parts = [(whole, 0), *((sums, shift + kind * sums.nbytes) for kind in range(kinds))]
    return Split(programs, columns, threads // target.lanes, resident, shift), packing.form, parts


def gradients_in_one_pass(
    gradient: Operand, x: Operand, weight: Operand, mean: Operand | None, inverse: Operand
) -> list[Operand]:
    """x's gradient, and rows whose sum is the weight's. If there is a mean, also rows whose sum is the bias's."""
    split, block, parts = _layout(x._form, weight._form, 1 + (mean is not None))
    operands = [in_c_order(each, each.dtype) for each in (gradient, x, weight, inverse, mean) if each is not None]
    results = call(Operand, ROW_NORM_GRADIENTS, operands, block, split)
    return [part(Operand, results, form, shift) for form, shift in parts]
