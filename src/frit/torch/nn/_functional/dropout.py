"""Dropout of elements, and of whole channels."""

import warnings

from frit._ops.nn.dropout import dropped, saturated
from frit._ops.operand import Operand
from frit._ops.random import uniform
from frit.torch._arguments import require_tensor
from frit.torch._inplace import update
from frit.torch._random import stream_for
from frit.torch._tensor import Tensor
from frit.torch.nn._functional._checks import require_floats

__all__ = ["alpha_dropout", "dropout", "dropout1d", "dropout2d", "dropout3d", "feature_alpha_dropout"]
_SELU_FLOOR = -1.7580993408473766


def _dropout(input: Tensor, p: float, training: bool, inplace: bool, leading: int = 0, alpha: bool = False) -> Tensor:
    """With `leading`, only that many axes have draws of their own."""
    form = require_tensor(input, "dropout")._form
    if not 0 <= p <= 1:
        raise ValueError(f"dropout probability has to be between 0 and 1, but got {p}")
    if not (training and p and form.size):
        return input
    require_floats(input, "dropout")
    if len(form.shape) < leading:
        raise RuntimeError(f"dropout of channels needs at least {leading} dimensions, got {form}")
    shape = (*form.shape[:leading], *(1,) * (len(form.shape) - leading)) if leading else form.shape
    draws, p = uniform(Operand, stream_for(form.device), form.device, shape), float(p)
    if alpha and p < 1:  # The mean and the variance stay 0 and 1.
        scale = ((1 - p) * (1 + p * _SELU_FLOOR**2)) ** -0.5
        formula, numbers = saturated, [scale, _SELU_FLOOR, -scale * p * _SELU_FLOOR]
    else:
        formula, numbers = dropped, [1 / (1 - p) if p < 1 else 0.0]
    return update(input, formula, draws, p, *numbers) if inplace else formula(input, draws, p, *numbers)


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    return _dropout(input, p, training, inplace)


def dropout1d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    if input.ndim not in (2, 3):
        raise RuntimeError(f"dropout1d: expected an input of 2 or 3 dimensions, got {input.ndim}")
    return _dropout(input, p, training, inplace, input.ndim - 1)


def dropout2d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    if input.ndim != 4:
        warnings.warn(f"dropout2d takes axis 1 of this {input.ndim}-d input as its channels", stacklevel=2)
    return _dropout(input, p, training, inplace, 2)


def dropout3d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    if input.ndim not in (4, 5):
        warnings.warn(f"dropout3d takes axis 0 of this {input.ndim}-d input as its channels", stacklevel=2)
    return _dropout(input, p, training, inplace, 2 if input.ndim == 5 else 1)


def alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Tensor:
    return _dropout(input, p, training, inplace, alpha=True)


def feature_alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Tensor:
    return _dropout(input, p, training, inplace, 2, alpha=True)
