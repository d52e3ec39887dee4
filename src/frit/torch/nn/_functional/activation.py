"""Elementwise activations, and the gated linear unit."""

from collections.abc import Callable
from typing import Any

from frit._ops.access.slicing import along
from frit._ops.nn import activations
from frit._ops.views import reshape
from frit.torch._arguments import axis_of, require_tensor, same_device
from frit.torch._autocast import lowered, widened
from frit.torch._inplace import update
from frit.torch._promotion import inexact
from frit.torch._tensor import Tensor
from frit.torch.nn._functional._checks import require_floats

__all__ = [
    *("relu", "relu_", "relu6", "leaky_relu", "leaky_relu_", "prelu", "rrelu", "rrelu_", "threshold", "threshold_"),
    *("hardtanh", "hardtanh_", "hardsigmoid", "hardswish", "hardshrink", "softshrink", "tanhshrink", "softsign"),
    *("elu", "elu_", "celu", "celu_", "selu", "selu_", "gelu", "silu", "mish", "softplus", "logsigmoid"),
    *("sigmoid", "tanh", "glu"),
]
_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def _applied(formula: Callable[..., Any], input: Tensor, inplace: bool, *parameters: Any) -> Tensor:
    return update(input, formula, *parameters) if inplace else formula(input, *parameters)


def _require_reals(input: Any, function: str) -> Tensor:
    return input if require_tensor(input, function)._form.dtype.is_integer else require_floats(input, function)


def _like_elements(input: Tensor, *numbers: float) -> list[float]:
    return list(map(int if input._form.dtype.is_integer else float, numbers))


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    return _applied(activations.relu, _require_reals(input, "relu"), inplace)


def relu_(input: Tensor) -> Tensor:
    return relu(input, True)


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    return hardtanh(input, 0, 6, inplace)


def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    return _applied(activations.leaky_relu, require_floats(input, "leaky_relu"), inplace, float(negative_slope))


def leaky_relu_(input: Tensor, negative_slope: float = 0.01) -> Tensor:
    return leaky_relu(input, negative_slope, True)


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    input, weight = lowered(require_floats(input, "prelu"), require_floats(weight, "prelu", "weight"))
    same_device(input, weight)
    x, w = input._form, weight._form
    if x.dtype is not w.dtype:
        raise RuntimeError(f"prelu: the input is {x.dtype} and the weight is {w.dtype}")
    if len(w.shape) > 1 or (w.size != 1 and w.shape != x.shape[1:2]):
        raise RuntimeError(f"prelu: expected one weight, or one for each channel of {x}; got {w}")
    shape = () if w.size == 1 else (w.size, *[1] * (len(x.shape) - 2))
    return activations.leaky_relu(input, reshape(weight, shape))


def rrelu(
    input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False, inplace: bool = False
) -> Tensor:
    if not lower <= upper:
        raise RuntimeError(f"rrelu: the lower bound {lower} must not exceed the upper bound {upper}")
    if not training:
        return leaky_relu(input, (lower + upper) / 2, inplace)
    slopes = require_floats(input, "rrelu").new_empty(input.shape).uniform_(lower, upper)
    return _applied(activations.leaky_relu, input, inplace, slopes)


def rrelu_(input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False) -> Tensor:
    return rrelu(input, lower, upper, training, True)


def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    numbers = _like_elements(_require_reals(input, "threshold"), threshold, value)
    return _applied(activations.threshold, input, inplace, *numbers)


def threshold_(input: Tensor, threshold: float, value: float) -> Tensor:
    numbers = _like_elements(_require_reals(input, "threshold_"), threshold, value)
    return update(input, activations.threshold, *numbers)


def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Tensor:
    if min_val > max_val:
        raise ValueError(f"hardtanh: min_val {min_val} must not exceed max_val {max_val}")
    low, high = _like_elements(_require_reals(input, "hardtanh"), min_val, max_val)
    if input._form.dtype.kind == "u" and low < 0:
        raise RuntimeError("hardtanh: an unsigned tensor cannot have a negative limit")
    return _applied(activations.hardtanh, input, inplace, low, high)


def hardtanh_(input: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    return hardtanh(input, min_val, max_val, True)


def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    return _applied(activations.hardsigmoid, require_floats(input, "hardsigmoid"), inplace)


def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    return _applied(activations.hardswish, require_floats(input, "hardswish"), inplace)


def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    return activations.shrink(require_floats(input, "hardshrink"), float(lambd), False)


def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    if lambd < 0:
        raise RuntimeError(f"softshrink: lambd must not be negative, got {lambd}")
    return activations.shrink(require_floats(input, "softshrink"), float(lambd), True)


def tanhshrink(input: Tensor) -> Tensor:
    return activations.tanhshrink(input, inexact(require_tensor(input, "tanhshrink")._form.dtype))


def softsign(input: Tensor) -> Tensor:
    return activations.softsign(input, inexact(require_tensor(input, "softsign")._form.dtype))


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    return _applied(activations.elu, require_floats(input, "elu"), inplace, float(alpha), 1, 1)


def elu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    return elu(input, alpha, True)


def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    if alpha == 0:
        raise RuntimeError("ZeroDivisionError: alpha cannot be 0 for celu")
    return _applied(activations.elu, require_floats(input, "celu"), inplace, float(alpha), 1, 1 / float(alpha))


def celu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    return celu(input, alpha, True)


def selu(input: Tensor, inplace: bool = False) -> Tensor:
    return _applied(activations.elu, require_floats(input, "selu"), inplace, _SELU_ALPHA * _SELU_SCALE, _SELU_SCALE, 1)


def selu_(input: Tensor) -> Tensor:
    return selu(input, True)


def gelu(input: Tensor, *, approximate: str = "none") -> Tensor:
    if approximate not in ("none", "tanh"):
        raise RuntimeError(f"gelu: approximate must be 'none' or 'tanh', got {approximate!r}")
    return (activations.gelu if approximate == "none" else activations.approximate_gelu)(require_floats(input, "gelu"))


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    return _applied(activations.silu, require_floats(input, "silu"), inplace)


def mish(input: Tensor, inplace: bool = False) -> Tensor:
    return _applied(activations.mish, require_floats(input, "mish"), inplace)


def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    return activations.softplus(*widened(require_floats(input, "softplus")), float(beta), float(threshold))


def logsigmoid(input: Tensor) -> Tensor:
    return activations.log_sigmoid(require_floats(input, "logsigmoid"))


def sigmoid(input: Tensor) -> Tensor:
    return input.sigmoid()


def tanh(input: Tensor) -> Tensor:
    return input.tanh()


def glu(input: Tensor, dim: int = -1) -> Tensor:
    shape = require_floats(input, "glu")._form.shape
    axis = axis_of(dim, len(shape))
    if not shape or shape[axis] % 2:
        raise RuntimeError(f"glu: dimension {dim} of {list(shape)} cannot be halved")
    half = shape[axis] // 2
    return activations.gated(along(input, axis, slice(half)), along(input, axis, slice(half, None)))
