"""Counts elements into bins."""

from frit import _dtypes as dtypes
from frit._config import settings
from frit._graph.value import V, Value, alias
from frit._ops import library
from frit._ops.access.along import take_slices
from frit._ops.access.positions import gather, scatter
from frit._ops.access.slicing import along
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import cast, common_device, full
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._ops.ordering.sorting import insertion_points
from frit._ops.views import in_c_order
from frit._primitives.calls.counting import TALLY
from frit._primitives.form import form_of


def tally(bins: V, count: int) -> V:
    """How often each number below `count` occurs in a vector of such integers, as int64."""
    form = form_of(bins._form.device, dtypes.int64, (count,))
    if not bins._form.size:
        return full(bins._cls, form, 0)
    return library.call(bins._cls, TALLY, (in_c_order(bins),), form)


@differentiable
def weighted_tally(weights: Value, bins: Value, count: int) -> Value:
    """The sum of the weights in each bin. Their dtype has at least 32 bits."""
    form = form_of(common_device((weights._form, bins._form)), weights._form.dtype, (count,))
    if bins._form.size and form.dtype.kind == "f" and not settings.ordered_sums:
        return library.call(weights._cls, TALLY, (in_c_order(bins), in_c_order(weights)), form)
    totals = full(weights._cls, form, 0)
    scatter(totals, [(0, cast(bins, dtypes.int64))], 0, alias(Value, weights), trusted=True, accumulate=True)
    return totals


@weighted_tally.gradient("weights")
def _(gradient: Value, bins: Value) -> Value:
    return gather(gradient, [(0, cast(bins, dtypes.int64))], 0, trusted=True)


@fused
def _corrected_guesses(numbers: Operand, edges: Operand) -> Operand:
    count = edges.shape[0] - 1
    first, last = along(edges, 0, 0), along(edges, 0, count)
    is_inside = (numbers >= first) & (numbers <= last)
    guesses = is_inside.where((numbers - first) / (last - first) * count, 0).to(dtypes.int64).call("minimum", count - 1)
    guesses = guesses.call("maximum", 0)
    is_beyond = (numbers >= take_slices(edges, 0, guesses + 1)) & (guesses < count - 1)
    return is_inside.where(guesses + is_beyond - (numbers < take_slices(edges, 0, guesses)), count)


def bins_between(numbers: Value, edges: Value, are_even: bool) -> Operand:
    """For rising edges of the numbers' dtype. The last bin has both its edges; what lies in none goes in one more."""
    numbers, edges, count = alias(Operand, numbers), alias(Operand, edges), edges._form.size - 1
    if are_even:
        return _corrected_guesses(numbers, edges)
    bins = insertion_points(edges, numbers, right=True) - 1
    return (bins < 0).where(count, numbers.equals(along(edges, 0, count)).where(max(count - 1, 0), bins))


def narrowed(bins: V, count: int) -> V:
    """In the least room that numbers below `count` need, since they go through memory on their way to `tally`."""
    if bins._form.device.is_host or count > 1 << 31:
        return bins
    return cast(bins, dtypes.uint16 if count <= 1 << 16 else dtypes.int32)
