"""Losses that compare each element with a target."""

import warnings
from collections.abc import Callable
from typing import Any

from frit._ops.nn import losses
from frit._ops.operand import operand
from frit.torch._arguments import broadcast_shape, require_tensor
from frit.torch._device import device_of
from frit.torch._tensor import Tensor
from frit.torch.nn._functional._checks import (
    common_element,
    is_autocast,
    require_constant,
    require_floats,
    widened_element,
)
from frit.torch.nn._functional._reduction import elementwise_loss, reduction_of

__all__ = [
    *("mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss", "kl_div", "poisson_nll_loss", "gaussian_nll_loss"),
    *("binary_cross_entropy", "binary_cross_entropy_with_logits"),
]


def _error(name: str, formula: Callable[..., Any], reduction: str, input: Tensor, target: Tensor, *more: Any) -> Tensor:
    element = common_element(name, input, target, *[each for each in more if isinstance(each, Tensor)])
    if input._form.shape != target._form.shape:
        shapes = f"the target's shape {list(target.shape)} is not the input's {list(input.shape)}"
        warnings.warn(f"{name}: {shapes}, so they are broadcast, which is seldom what is meant", stacklevel=3)
    if more and isinstance(weight := more[0], Tensor) and weight._form.shape != input._form.shape:
        raise ValueError(f"{name}: the weight's shape {list(weight.shape)} is not the input's {list(input.shape)}")
    return elementwise_loss(formula, reduction, element, input, target, *more)


def _weighing(formula: Callable[..., Any], reduction: str, weight: Tensor | None) -> tuple[Any, ...]:
    """The formula, the reduction and the further arguments. A weighted mean divides by the sum of the weights."""
    if weight is None:
        return formula, reduction, ()
    return losses.shared_out, "none" if reduction == "none" else "sum", (weight, formula, reduction == "mean")


def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    formula, reduction, more = _weighing(losses.squared_error, reduction_of(reduction, size_average, reduce), weight)
    return _error("mse_loss", formula, reduction, input, target, *more)


def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    formula, reduction, more = _weighing(losses.absolute_error, reduction_of(reduction, size_average, reduce), weight)
    return _error("l1_loss", formula, reduction, input, target, *more)


def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    if beta < 0:
        raise RuntimeError(f"smooth_l1_loss: beta must not be negative, got {beta}")
    formula, more = (losses.smooth_absolute_error, [float(beta)]) if beta else (losses.absolute_error, [])
    return _error("smooth_l1_loss", formula, reduction_of(reduction, size_average, reduce), input, target, *more)


def huber_loss(
    input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0, weight: Tensor | None = None
) -> Tensor:
    if delta <= 0:
        raise RuntimeError(f"huber_loss: delta must be positive, got {delta}")
    return _error("huber_loss", losses.huber, reduction_of(reduction), input, target, weight, float(delta))


def _require_alike(name: str, input: Tensor, target: Tensor, *weights: Tensor | None) -> None:
    shape = require_floats(input, name)._form.shape
    if require_tensor(target, name, "target")._form.shape != shape:
        raise ValueError(f"{name}: the target's shape {list(target.shape)} must be the input's {list(shape)}")
    require_floats(target, name, "target")
    for weight in weights:
        require_constant(weight, name, "weight")
        if weight is not None and broadcast_shape([shape, weight._form.shape]) != shape:
            raise RuntimeError(f"{name}: a weight of {list(weight.shape)} does not broadcast to {list(shape)}")


def _not_probabilities(count: int, greatest: int, detail: int) -> RuntimeError:
    return RuntimeError(f"binary_cross_entropy: {count} elements of the input or the target are not between 0 and 1")


def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    name, reduction = "binary_cross_entropy", reduction_of(reduction, size_average, reduce)
    _require_alike(name, input, target, weight)
    if is_autocast(input):
        place = device_of(input._form.device).type
        raise RuntimeError(f"{name} is unsafe to autocast on {place}; use {name}_with_logits, without the sigmoid")
    element = widened_element(input, cpu=True)
    if widened_element(target, cpu=True) is not element:
        raise RuntimeError(f"{name}: the input is {input._form.dtype} and the target is {target._form.dtype}")
    loss = elementwise_loss(losses.binary_cross_entropy, reduction, element, input, target, weight)
    x, y = operand(input), operand(target)
    losses.require_all((x >= 0) & (x <= 1) & (y >= 0) & (y <= 1), _not_probabilities)
    return loss


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    reduction = reduction_of(reduction, size_average, reduce)
    _require_alike("binary_cross_entropy_with_logits", input, target, weight, pos_weight)
    element = widened_element(target, cpu=True)
    return elementwise_loss(losses.logistic, reduction, element, input, target, weight, pos_weight)


def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    reduction = reduction_of(reduction, size_average, reduce, also="batchmean")
    if reduction == "mean":
        warnings.warn("kl_div: 'mean' divides by every element; 'batchmean' gives the divergence", stacklevel=2)
    element = common_element("kl_div", require_floats(input, "kl_div"), require_floats(target, "kl_div", "target"))
    return elementwise_loss(losses.divergence, reduction, element, input, target, bool(log_target))


def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: bool | None = None,
    eps: float = 1e-8,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    reduction = reduction_of(reduction, size_average, reduce)
    element = common_element("poisson_nll_loss", input, target)
    return elementwise_loss(losses.poisson, reduction, element, input, target, bool(log_input), bool(full), float(eps))


def _negative_variances(count: int, greatest: int, detail: int) -> ValueError:
    return ValueError(f"gaussian_nll_loss: {count} elements of var are negative")


def gaussian_nll_loss(
    input: Tensor, target: Tensor, var: Tensor | float, full: bool = False, eps: float = 1e-6, reduction: str = "mean"
) -> Tensor:
    reduction, shape = reduction_of(reduction), require_tensor(input, "gaussian_nll_loss")._form.shape
    variance = var if isinstance(var, Tensor) else input.new_full(shape, var)
    if variance._form.shape == shape[:-1] != shape:
        variance = variance.unsqueeze(-1)
    own = variance._form.shape
    if len(own) != len(shape) or [a for a, b in zip(own, shape) if a != b] not in ([], [1]):
        raise ValueError(f"gaussian_nll_loss: a var of {list(own)} does not suit an input of {list(shape)}")
    element = common_element("gaussian_nll_loss", input, target, variance, cpu=False)
    losses.require_all(~(operand(variance) < 0), _negative_variances)
    return elementwise_loss(losses.gaussian, reduction, element, input, target, variance, bool(full), float(eps))
