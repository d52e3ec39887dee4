"""Gradient clipping. Nothing is read or computed here, so the scaling becomes part of the optimizer's kernels."""

import math
from collections.abc import Iterable
from functools import reduce

from frit import torch
from frit._ops.training.optimizers import clipping_scale, scaled
from frit._ops.training.rewriting import rewrite, rewrite_each
from frit._ops.training.scripts import norm_of_all
from frit.torch._dtype import dtype_of
from frit.torch._tensor import Tensor
from frit.torch.nn.utils._gradients import gradients_of

_Tensors = Tensor | Iterable[Tensor]


def _norm(tensors: list[Tensor], order: float) -> Tensor:
    if not tensors:
        return torch.tensor(0.0)
    forms = {tensor._form for tensor in tensors}
    dtypes, devices = {dtype_of(form.dtype) for form in forms}, {form.device for form in forms}
    if order == 2 and len(devices) == 1 and all(dtype.is_floating_point for dtype in dtypes):
        return norm_of_all(tensors).to(reduce(torch.promote_types, dtypes))
    norms = [torch.linalg.vector_norm(tensor, order).to(tensors[0].device) for tensor in tensors]
    if math.isinf(order):
        return reduce(torch.maximum if order > 0 else torch.minimum, norms)
    return torch.linalg.vector_norm(torch.stack(norms), order)


def get_total_norm(
    tensors: _Tensors, norm_type: float = 2.0, error_if_nonfinite: bool = False, foreach: bool | None = None
) -> Tensor:
    with torch.no_grad():
        norm = _norm([tensors] if isinstance(tensors, Tensor) else list(tensors), float(norm_type))
    if error_if_nonfinite and not math.isfinite(norm.item()):
        raise RuntimeError(f"the total norm of order {norm_type} is {norm.item()}, so the gradients cannot be clipped")
    return norm


def _scale_down(gradients: list[Tensor], max_norm: float, norm: Tensor) -> None:
    with torch.no_grad():
        scale = clipping_scale(norm, float(max_norm))
        if {gradient._form.device for gradient in gradients} == {scale._form.device}:
            rewrite_each(scaled, (gradients,), scale)
            return
        for gradient in gradients:
            rewrite(scaled, (gradient, scale.to(gradient.device)))


def clip_grads_with_norm_(
    parameters: _Tensors, max_norm: float, total_norm: Tensor, foreach: bool | None = None
) -> None:
    _scale_down(gradients_of(parameters), max_norm, total_norm)


def clip_grad_norm_(
    parameters: _Tensors,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    gradients = gradients_of(parameters)
    norm = get_total_norm(gradients, norm_type, error_if_nonfinite)
    _scale_down(gradients, max_norm, norm)
    return norm


def clip_grad_value_(parameters: _Tensors, clip_value: float, foreach: bool | None = None) -> None:
    with torch.no_grad():
        for gradient in gradients_of(parameters):
            gradient.clamp_(-float(clip_value), float(clip_value))
