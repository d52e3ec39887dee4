"""Counts elements into bins."""

from frit import _dtypes as dtypes
from frit._config import settings
from frit._graph.value import V, Value, alias
from frit._ops import library
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import cast, common_device, full
from frit._ops.positions import gather, scatter
from frit._ops.views import in_c_order
from frit._primitives.counting import TALLY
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
