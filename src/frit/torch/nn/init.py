"""Fills tensors with initial weights, in place and off the tape."""

import math
from typing import Any

from frit import torch
from frit.torch._tensor import Tensor

_LINEAR = ("linear", "conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d")
_GAINS = {**dict.fromkeys(_LINEAR, 1), "sigmoid": 1, "tanh": 5 / 3, "relu": math.sqrt(2), "selu": 0.75}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    if nonlinearity in _GAINS:
        return _GAINS[nonlinearity]
    if nonlinearity != "leaky_relu":
        raise ValueError(f"calculate_gain: expected 'leaky_relu' or one of {list(_GAINS)}, got {nonlinearity!r}")
    if isinstance(param, bool) or not isinstance(param, int | float | None):
        raise ValueError(f"calculate_gain: expected a number as the negative slope, got {param!r}")
    return math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))


def _require_rank(name: str, tensor: Tensor, low: int, high: float = math.inf) -> None:
    if not low <= tensor.dim() <= high:
        wanted = str(low) if low == high else f"at least {low}" if high == math.inf else f"{low} to {high}"
        raise ValueError(f"{name}: expected a tensor of {wanted} dimensions, got {tensor.dim()}")


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    _require_rank("fan in and fan out", tensor, 2)
    outputs, inputs, *window = tensor.shape
    return inputs * math.prod(window), outputs * math.prod(window)


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    if mode.lower() not in ("fan_in", "fan_out"):
        raise ValueError(f"expected 'fan_in' or 'fan_out' as the mode, got {mode!r}")
    return _calculate_fan_in_and_fan_out(tensor)[mode.lower() == "fan_out"]


def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Any = None) -> Tensor:
    with torch.no_grad():
        return tensor.uniform_(a, b, generator=generator)


def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Any = None) -> Tensor:
    with torch.no_grad():
        return tensor.normal_(mean, std, generator=generator)


def trunc_normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, generator: Any = None
) -> Tensor:
    """Inverts the distribution function, short of its ends, which would land on a bound however far off that is."""
    wide = torch.promote_types(tensor.dtype, torch.float32)
    scale, limit = std * math.sqrt(2), 1 - torch.finfo(wide).eps
    draws = torch.empty_like(tensor, dtype=wide)
    draws.uniform_(math.erf((a - mean) / scale), math.erf((b - mean) / scale), generator=generator)
    return _copy(tensor, (draws.clamp(-limit, limit).erfinv() * scale + mean).clamp(a, b))


def _copy(tensor: Tensor, source: Tensor) -> Tensor:
    with torch.no_grad():
        return tensor.copy_(source)


def constant_(tensor: Tensor, val: float) -> Tensor:
    with torch.no_grad():
        return tensor.fill_(val)


def ones_(tensor: Tensor) -> Tensor:
    return constant_(tensor, 1)


def zeros_(tensor: Tensor) -> Tensor:
    return constant_(tensor, 0)


def eye_(tensor: Tensor) -> Tensor:
    _require_rank("eye_", tensor, 2, 2)
    return _copy(tensor, torch.eye(*tensor.shape, dtype=tensor.dtype, device=tensor.device))


def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    _require_rank("dirac_", tensor, 3, 5)
    outputs, inputs, *window = tensor.shape
    if outputs % groups:
        raise ValueError(f"dirac_: {outputs} output channels cannot be split into {groups} groups")
    identities = torch.eye(outputs // groups, inputs, dtype=tensor.dtype, device=tensor.device).repeat(groups, 1)
    _copy(zeros_(tensor).detach()[(..., *(extent // 2 for extent in window))], identities)
    return tensor


def _uniform_with_deviation(tensor: Tensor, std: float, generator: Any) -> Tensor:
    return uniform_(tensor, -math.sqrt(3) * std, math.sqrt(3) * std, generator)


def _xavier_deviation(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / sum(_calculate_fan_in_and_fan_out(tensor)))


def _kaiming_deviation(tensor: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    return calculate_gain(nonlinearity, a) / math.sqrt(_calculate_correct_fan(tensor, mode) or 1)


def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    return _uniform_with_deviation(tensor, _xavier_deviation(tensor, gain), generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    return normal_(tensor, 0.0, _xavier_deviation(tensor, gain), generator)


def kaiming_uniform_(
    tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu", generator: Any = None
) -> Tensor:
    return _uniform_with_deviation(tensor, _kaiming_deviation(tensor, a, mode, nonlinearity), generator)


def kaiming_normal_(
    tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu", generator: Any = None
) -> Tensor:
    return normal_(tensor, 0.0, _kaiming_deviation(tensor, a, mode, nonlinearity), generator)


def orthogonal_(tensor: Tensor, gain: float = 1, generator: Any = None) -> Tensor:
    """The factorisation is LAPACK's, on the host."""
    import numpy

    _require_rank("orthogonal_", tensor, 2)
    if not tensor.numel():
        return tensor
    rows, columns = tensor.shape[0], math.prod(tensor.shape[1:])
    draws = torch.empty(max(rows, columns), min(rows, columns), dtype=torch.float32, device=tensor.device)
    basis, triangle = numpy.linalg.qr(draws.normal_(generator=generator).cpu().numpy().astype("float64"))
    basis *= gain * numpy.sign(triangle.diagonal())  # Without the signs, the result would not be uniformly distributed.
    return _copy(tensor, torch.tensor((basis.T if rows < columns else basis).reshape(tensor.shape), device="cpu"))


def sparse_(tensor: Tensor, sparsity: float, std: float = 0.01, generator: Any = None) -> Tensor:
    _require_rank("sparse_", tensor, 2, 2)
    lots = torch.empty_like(tensor, dtype=torch.float32).uniform_(generator=generator)
    dropped = lots.argsort(dim=0) < math.ceil(sparsity * tensor.shape[0])
    return _copy(tensor, torch.empty_like(tensor).normal_(0.0, std, generator=generator).masked_fill(dropped, 0))


# The older spellings.
uniform, normal, constant, eye, dirac, orthogonal, sparse = (
    uniform_,
    normal_,
    constant_,
    eye_,
    dirac_,
    orthogonal_,
    sparse_,
)
xavier_uniform, xavier_normal = xavier_uniform_, xavier_normal_
kaiming_uniform, kaiming_normal = kaiming_uniform_, kaiming_normal_
