"""Fully connected layers."""

from typing import Any

from frit.torch._tensor import Tensor
from frit.torch.nn import functional as F
from frit.torch.nn.modules._printing import listed, shown
from frit.torch.nn.modules._weights import add_parameter, reset_uniformly
from frit.torch.nn.modules.module import Module


class Identity(Module):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Any) -> Any:
        return input


class Linear(Module):
    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, device: Any = None, dtype: Any = None
    ) -> None:
        super().__init__()
        self.in_features = in_features
        self.out_features = out_features
        add_parameter(self, "weight", (out_features, in_features), device, dtype)
        add_parameter(self, "bias", out_features, device, dtype, bias)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset_uniformly(self, self.weight.shape[1])

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return listed(shown(self, "in_features", "out_features"), f"bias={self.bias is not None}")


class NonDynamicallyQuantizableLinear(Linear):
    """The name of attention's output projection in reprs and pickles."""


class Bilinear(Module):
    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.in1_features = in1_features
        self.in2_features = in2_features
        self.out_features = out_features
        add_parameter(self, "weight", (out_features, in1_features, in2_features), device, dtype)
        add_parameter(self, "bias", out_features, device, dtype, bias)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset_uniformly(self, self.weight.shape[1])

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor:
        return F.bilinear(input1, input2, self.weight, self.bias)

    def extra_repr(self) -> str:
        return listed(shown(self, "in1_features", "in2_features", "out_features"), f"bias={self.bias is not None}")
