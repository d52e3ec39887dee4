"""Losses that ask for a margin between scores or between distances."""

from collections.abc import Callable

from frit import _dtypes as dtypes
from frit._ops.access.positions import checked
from frit._ops.nn import distances, losses
from frit._ops.operand import as_class, operand
from frit.torch._arguments import broadcast_shape, require_tensor, same_device
from frit.torch._tensor import Tensor
from frit.torch.nn._functional._checks import (
    as_if_widened,
    common_element,
    require_constant,
    require_floats,
    widened_element,
)
from frit.torch.nn._functional._reduction import elementwise_loss, reduction_of

__all__ = [
    *("soft_margin_loss", "margin_ranking_loss", "hinge_embedding_loss", "cosine_embedding_loss"),
    *("multi_margin_loss", "multilabel_margin_loss", "multilabel_soft_margin_loss"),
    *("triplet_margin_loss", "triplet_margin_with_distance_loss"),
]


def soft_margin_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean"
) -> Tensor:
    reduction = reduction_of(reduction, size_average, reduce)
    element = widened_element(require_floats(input, "soft_margin_loss"), cpu=True)
    return elementwise_loss(losses.soft_margin, reduction, element, input, require_tensor(target, "soft_margin_loss"))


def _require_one_rank(name: str, *tensors: Tensor) -> None:
    if len({each.ndim for each in tensors}) > 1:
        raise RuntimeError(f"{name}: expected one number of dimensions, got {[list(each.shape) for each in tensors]}")


def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    reduction = reduction_of(reduction, size_average, reduce)
    element = common_element("margin_ranking_loss", input1, input2, target)
    _require_one_rank("margin_ranking_loss", input1, input2, target)
    return elementwise_loss(losses.ranking, reduction, element, input1, input2, target, float(margin))


def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    name, reduction = "hinge_embedding_loss", reduction_of(reduction, size_average, reduce)
    element, signs = common_element(name, input), require_tensor(target, name, "target")
    return elementwise_loss(losses.hinge_embedding, reduction, element, input, signs, float(margin))


def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    name, reduction = "cosine_embedding_loss", reduction_of(reduction, size_average, reduce)
    element = common_element(name, require_floats(input1, name), input2)
    same_device(input1, require_tensor(target, name, "target"))
    if target.ndim > 1 or not input1.ndim == input2.ndim == target.ndim + 1:
        raise RuntimeError(f"{name}: expected two vectors and a 0-d target, or two matrices and a 1-d target")
    broadcast_shape([input1._form.shape, input2._form.shape, (*target._form.shape, 1)])
    tensors = as_if_widened(input1, input2, target)
    return losses.reduced(losses.cosine_embedding, reduction, element, *tensors, float(margin))


def _bad_class(number: int, greatest: int, detail: int) -> RuntimeError:
    return RuntimeError(f"target {number} is out of range for {greatest + 1} classes")


def _as_rows(name: str, input: Tensor, target: Tensor) -> Tensor:
    same_device(require_floats(input, name), require_tensor(target, name, "target"))
    if input.ndim > 2 or 0 in input.shape[-1:] or target._form.dtype is not dtypes.int64:
        raise RuntimeError(f"{name}: expected rows of scores and int64 classes, got {input._form} and {target._form}")
    return input if input.ndim == 2 else input.reshape(1, -1)


def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    name, reduction = "multi_margin_loss", reduction_of(reduction, size_average, reduce)
    if p not in (1, 2) or (weight is not None and weight.ndim != 1):
        raise ValueError(f"{name}: p must be 1 or 2, and any weight must have one dimension")
    rows = _as_rows(name, input, target)
    require_constant(weight, name, "weight")
    same_device(input, weight)
    if target.ndim > 1 or target.numel() != len(rows) or (weight is not None and len(weight) != rows.shape[1]):
        raise RuntimeError(f"{name}: expected a target for each row of {input._form}, and any weight for each column")
    classes = checked(target.reshape(len(rows)), 0, rows.shape[1] - 1, _bad_class)
    element = widened_element(input, cpu=True)
    loss = losses.reduced(losses.class_margin, reduction, element, rows, classes, weight, p == 2, float(margin))
    return loss.reshape(target.shape) if reduction == "none" else loss


def multilabel_margin_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean"
) -> Tensor:
    name, reduction = "multilabel_margin_loss", reduction_of(reduction, size_average, reduce)
    rows = _as_rows(name, input, target)
    if target.shape != input.shape:
        raise RuntimeError(f"{name}: the target's shape {list(target.shape)} must be the input's {list(input.shape)}")
    labels = checked(target.reshape(rows.shape), -1, rows.shape[1] - 1, _bad_class)
    is_label = (labels < 0).cumsum(1) == 0  # The first -1 ends a row's labels.
    element = widened_element(input, cpu=True)
    loss = losses.reduced(losses.label_margin, reduction, element, rows, labels.clamp(min=0), is_label)
    return loss.reshape(input.shape[:-1]) if reduction == "none" else loss


def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    name, reduction = "multilabel_soft_margin_loss", reduction_of(reduction, size_average, reduce)
    element = common_element(name, require_floats(input, name), target, cpu=False)
    return elementwise_loss(losses.mean_logistic, reduction, element, input, target, weight)


def _triplet(
    name: str, distance: Callable[..., Tensor], points: tuple[Tensor, Tensor, Tensor], margin: float, swap: bool
) -> tuple[Tensor, Tensor, Tensor | None, float]:
    if margin <= 0:
        raise ValueError(f"{name}: margin must be positive, got {margin}")
    _require_one_rank(name, *points)
    anchor, positive, negative = points
    other = distance(positive, negative) if swap else None
    return distance(anchor, positive), distance(anchor, negative), other, float(margin)


def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    def distance(a: Tensor, b: Tensor) -> Tensor:
        broadcast_shape([a._form.shape, b._form.shape])
        return as_class(Tensor, distances.distance(operand(a), operand(b), p, eps))

    name, reduction = "triplet_margin_loss", reduction_of(reduction, size_average, reduce)
    element = common_element(name, anchor, positive, negative)
    arguments = _triplet(name, distance, (anchor, positive, negative), margin, swap)
    return elementwise_loss(losses.triplet, reduction, element, *arguments)


def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    if distance_function is None:
        return triplet_margin_loss(anchor, positive, negative, margin, swap=swap, reduction=reduction)
    name, reduction = "triplet_margin_with_distance_loss", reduction_of(reduction)
    arguments = _triplet(name, distance_function, (anchor, positive, negative), margin, swap)
    return elementwise_loss(losses.triplet, reduction, common_element(name, *arguments[:2], cpu=False), *arguments)
