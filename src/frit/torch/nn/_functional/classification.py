"""Losses of scores against classes."""

from functools import lru_cache

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._ops.elementwise import RULES_KEPT
from frit._ops.nn import classification
from frit._ops.nn.classification import Scoring
from frit._ops.views import reshape
from frit._primitives.form import Form
from frit.torch._arguments import one_device, require_tensor
from frit.torch._promotion import promote
from frit.torch._tensor import Tensor
from frit.torch.nn._functional._checks import as_if_widened, require_constant, require_floats, widened_element
from frit.torch.nn._functional._reduction import reduction_of

__all__ = ["cross_entropy", "nll_loss"]


def _class_axis(function: str, x: Form, target: Form, weight: Form | None) -> int:
    one_device([x, target, weight or x])
    if not x.shape:
        raise (IndexError if function == "cross_entropy" else ValueError)(f"{function}: the input has no dimensions")
    axis = min(1, len(x.shape) - 1)
    if weight is not None and weight.shape != (x.shape[axis],):
        raise RuntimeError(f"{function}: expected a weight for each of {x.shape[axis]} classes, got {weight}")
    return axis


@lru_cache(RULES_KEPT)
def _checked_axis(function: str, x: Form, target: Form, weight: Form | None, element: DType, scale: DType) -> int:
    """`element` and `scale` are the types of the input and the weight, after autocast."""
    axis = _class_axis(function, x, target, weight)
    if len(target.shape) > 1 and len(x.shape) <= 2:
        raise RuntimeError(f"{function}: expected a target of 0 or 1 dimensions, got {target}")
    wanted = (*x.shape[:axis], *x.shape[axis + 1 :])
    if target.shape != wanted and (axis or target.shape != (1,)):
        error = ValueError if not axis or target.shape[:1] != x.shape[:1] else RuntimeError
        raise error(f"{function}: an input of {list(x.shape)} needs a target of {list(wanted)}, got {target}")
    if target.dtype not in (dtypes.int64, dtypes.uint8):
        raise RuntimeError(f"{function}: expected class indices of int64 or uint8, got {target.dtype}")
    if scale is not element:
        raise RuntimeError(f"{function}: the input is {element} and the weight is {scale}")
    if target.size and not x.shape[axis]:
        raise IndexError(f"{function}: every target is out of bounds, since there are no classes")
    return axis


def _scoring(
    function: str, input: Tensor, target: Tensor, weight: Tensor | None, ignored: int, reduction: str
) -> tuple[Tensor, Scoring]:
    require_constant(weight, function, "weight")
    element = widened_element(input, cpu=True)
    weights, scale = (None, element) if weight is None else (weight._form, widened_element(weight, cpu=True))
    axis = _checked_axis(function, input._form, target._form, weights, element, scale)
    return target if axis else reshape(target, ()), Scoring(axis, int(ignored), reduction, element)


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    reduction = reduction_of(reduction, size_average, reduce)
    input, target = require_floats(input, "nll_loss"), require_tensor(target, "nll_loss", "target")
    target, scoring = _scoring("nll_loss", input, target, weight, ignore_index, reduction)
    return classification.negative_likelihood(input, target, weight, scoring)


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    reduction, smoothing = reduction_of(reduction, size_average, reduce), max(float(label_smoothing), 0.0)
    input, target = require_floats(input, "cross_entropy"), require_tensor(target, "cross_entropy", "target")
    if smoothing > 1:
        raise RuntimeError(f"cross_entropy: label_smoothing must be between 0 and 1, got {label_smoothing}")
    if input._form.shape != target._form.shape:
        target, scoring = _scoring("cross_entropy", input, target, weight, ignore_index, reduction)
        return classification.cross_entropy(input, target, weight, smoothing, scoring)
    if target._form.dtype.kind != "f" or ignore_index >= 0:
        raise RuntimeError("cross_entropy: a target of the input's shape must be floats, and takes no ignore_index")
    weights = None if weight is None else require_tensor(weight, "cross_entropy", "weight")._form
    axis = _class_axis("cross_entropy", input._form, target._form, weights)
    element = promote(widened_element(input, cpu=True), widened_element(target, cpu=True))
    element = element if weight is None else promote(element, widened_element(weight, cpu=True))
    scoring = Scoring(axis, ignore_index, reduction, element)
    target, weight = as_if_widened(target, weight)
    return classification.soft_cross_entropy(input, target, weight, smoothing, scoring)
