"""Norms whose statistics come from one sample."""

from typing import Any

from frit.torch._tensor import Tensor
from frit.torch.nn import functional as F
from frit.torch.nn.modules._printing import listed, shown
from frit.torch.nn.modules._weights import add_parameter, reset_to_identity
from frit.torch.nn.modules.module import Module
from frit.torch.nn.modules.utils import _single


class LayerNorm(Module):
    def __init__(
        self,
        normalized_shape: Any,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        normalized_shape = _single(normalized_shape)
        self.normalized_shape = normalized_shape
        self.eps = eps
        self.elementwise_affine = elementwise_affine
        add_parameter(self, "weight", normalized_shape, device, dtype, elementwise_affine)
        add_parameter(self, "bias", normalized_shape, device, dtype, elementwise_affine and bias)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset_to_identity(self)

    def forward(self, input: Tensor) -> Tensor:
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return listed(self.normalized_shape, shown(self, "eps", "elementwise_affine"), f"bias={self.bias is not None}")


class RMSNorm(Module):
    def __init__(
        self,
        normalized_shape: Any,
        eps: Any = None,
        elementwise_affine: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        normalized_shape = _single(normalized_shape)
        self.normalized_shape = normalized_shape
        self.eps = eps
        self.elementwise_affine = elementwise_affine
        add_parameter(self, "weight", normalized_shape, device, dtype, elementwise_affine)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset_to_identity(self)

    def forward(self, x: Tensor) -> Tensor:
        return F.rms_norm(x, self.normalized_shape, self.weight, self.eps)

    def extra_repr(self) -> str:
        return listed(self.normalized_shape, shown(self, "eps", "elementwise_affine"))


class GroupNorm(Module):
    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if num_channels % num_groups:
            raise ValueError(f"GroupNorm: {num_channels} channels cannot be split into {num_groups} groups")
        self.num_groups = num_groups
        self.num_channels = num_channels
        self.eps = eps
        self.affine = affine
        add_parameter(self, "weight", num_channels, device, dtype, affine)
        add_parameter(self, "bias", num_channels, device, dtype, affine and bias)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset_to_identity(self)

    def forward(self, input: Tensor) -> Tensor:
        return F.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return listed(self.num_groups, self.num_channels, shown(self, "eps", "affine"), f"bias={self.bias is not None}")


class LocalResponseNorm(Module):
    def __init__(self, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> None:
        super().__init__()
        self.size = size
        self.alpha = alpha
        self.beta = beta
        self.k = k

    def forward(self, input: Tensor) -> Tensor:
        return F.local_response_norm(input, self.size, self.alpha, self.beta, self.k)

    def extra_repr(self) -> str:
        return listed(self.size, shown(self, "alpha", "beta", "k"))
