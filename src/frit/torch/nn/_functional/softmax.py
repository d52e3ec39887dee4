"""Softmax and its relatives."""

import warnings
from collections.abc import Callable
from typing import Any

from frit._ops.elementwise import cast
from frit._ops.nn import softmax as formulas
from frit.torch._arguments import axis_of, require_tensor
from frit.torch._dtype import element_of
from frit.torch._tensor import Tensor
from frit.torch.nn._functional._checks import require_floats, widened_element

__all__ = ["gumbel_softmax", "log_softmax", "softmax", "softmin"]


def _along(formula: Callable[..., Tensor], name: str, input: Tensor, dim: int | None, level: int, dtype: Any) -> Tensor:
    form = require_tensor(input, name)._form
    rank = len(form.shape)
    if dim is None:
        dim = 0 if rank in (0, 1, 3) else 1
        warnings.warn(f"{name} without a dim is deprecated; pass dim={dim}", stacklevel=level)
    element = widened_element(input) if dtype is None else element_of(dtype)
    if element.kind != "f":
        raise RuntimeError(f"{name} is not implemented for {element} tensors")
    axis = axis_of(dim, rank)
    return formula(input if element is form.dtype.working else cast(input, element), (axis,) if rank else (), element)


def softmax(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None) -> Tensor:
    return _along(formulas.softmax, "softmax", input, dim, _stacklevel, dtype)


def log_softmax(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None) -> Tensor:
    return _along(formulas.log_softmax, "log_softmax", input, dim, _stacklevel, dtype)


def softmin(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None) -> Tensor:
    return _along(formulas.softmax, "softmin", require_tensor(input, "softmin").neg(), dim, _stacklevel, dtype)


def gumbel_softmax(logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1) -> Tensor:
    if eps != 1e-10:
        warnings.warn("gumbel_softmax: eps is deprecated, and has no effect", stacklevel=2)
    noise = require_floats(logits, "gumbel_softmax", "logits").new_empty(logits.shape).exponential_().log()
    soft = softmax((logits - noise) / tau, dim)
    if not hard:
        return soft
    chosen = soft.new_zeros(soft.shape).scatter(dim, soft.argmax(dim, keepdim=True), 1.0)
    return chosen + (soft - soft.detach())
