"""Convolution layers and their transposes."""

import math
from collections.abc import Sequence
from typing import Any

from frit.torch._tensor import Tensor
from frit.torch.nn import functional as F
from frit.torch.nn.modules._printing import listed, shown
from frit.torch.nn.modules._weights import add_parameter, reset_uniformly
from frit.torch.nn.modules.module import Module
from frit.torch.nn.modules.utils import _ntuple

_PADDING_MODES = ("zeros", "reflect", "replicate", "circular")


class _ConvNd(Module):
    _rank: int
    _function: str

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any,
        padding: Any,
        dilation: Any,
        transposed: bool,
        output_padding: Any,
        groups: int,
        bias: bool,
        padding_mode: str,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride, self.dilation = kernel_size, stride, dilation
        self.padding, self.padding_mode = padding, padding_mode
        self.transposed, self.output_padding = transposed, output_padding
        self._check_settings()
        self._reversed_padding_repeated_twice = self._margins()
        channels = (in_channels, out_channels // groups) if transposed else (out_channels, in_channels // groups)
        add_parameter(self, "weight", (*channels, *kernel_size), device, dtype)
        add_parameter(self, "bias", out_channels, device, dtype, bias)
        self.reset_parameters()

    def _check_settings(self) -> None:
        name, modes = type(self).__name__, ("zeros",) if self.transposed else _PADDING_MODES
        if self.groups <= 0 or self.in_channels % self.groups or self.out_channels % self.groups:
            channels = f"{self.in_channels} and {self.out_channels} channels"
            raise ValueError(f"{name}: {channels} cannot be split into {self.groups} groups")
        if isinstance(self.padding, str) and self.padding not in ("same", "valid"):
            raise ValueError(f"{name}: expected numbers, 'same' or 'valid' as the padding, got {self.padding!r}")
        if self.padding == "same" and any(step != 1 for step in self.stride):
            raise ValueError(f"{name}: padding='same' needs a stride of 1, got {self.stride}")
        if self.padding_mode not in modes:
            raise ValueError(f"{name}: expected one of {modes} as the padding_mode, got {self.padding_mode!r}")

    def _spans(self) -> list[int]:
        """How far the window reaches beyond its first element."""
        return [gap * (size - 1) for gap, size in zip(self.dilation, self.kernel_size)]

    def _margins(self) -> tuple[int, ...]:
        """The padding, in the order of `F.pad`."""
        if isinstance(self.padding, str):
            totals = [span if self.padding == "same" else 0 for span in self._spans()]
        else:
            totals = [2 * margin for margin in self.padding]
        return tuple(margin for total in reversed(totals) for margin in (total // 2, total - total // 2))

    def reset_parameters(self) -> None:
        reset_uniformly(self, math.prod(self.weight.shape[1:]))

    def extra_repr(self) -> str:
        zeros, ones = (0,) * len(self.kernel_size), (1,) * len(self.kernel_size)
        window = shown(self, "kernel_size", "stride", padding=zeros, dilation=ones, output_padding=zeros, groups=1)
        bias = "bias=False" if self.bias is None else ""
        return listed(self.in_channels, self.out_channels, window, bias, shown(self, padding_mode="zeros"))


class _ForwardConvNd(_ConvNd):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        each = _ntuple(self._rank)
        window = each(kernel_size), each(stride), padding if isinstance(padding, str) else each(padding), each(dilation)
        super().__init__(in_channels, out_channels, *window, False, each(0), groups, bias, padding_mode, device, dtype)

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            input, padding = F.pad(input, self._reversed_padding_repeated_twice, self.padding_mode), 0
        return getattr(F, self._function)(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


class _ConvTransposeNd(_ConvNd):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Any = 1,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        each = _ntuple(self._rank)
        window = each(kernel_size), each(stride), each(padding), each(dilation)
        super().__init__(
            in_channels, out_channels, *window, True, each(output_padding), groups, bias, padding_mode, device, dtype
        )

    def _padding_to_reach(self, input: Tensor, output_size: Sequence[int]) -> tuple[int, ...]:
        name, rank = type(self).__name__, self._rank
        if len(output_size) not in (rank, input.dim()):
            raise ValueError(f"{name}: expected {rank} or {input.dim()} sizes in output_size, got {len(output_size)}")
        axes = zip(input.shape[-rank:], self.stride, self.padding, self._spans())
        smallest = [(extent - 1) * step - 2 * margin + span + 1 for extent, step, margin, span in axes]
        extra = tuple(wanted - least for wanted, least in zip(output_size[-rank:], smallest))
        if not all(0 <= margin < step for margin, step in zip(extra, self.stride)):
            raise ValueError(f"{name}: output_size {output_size} must be {smallest}, or less than one stride more")
        return extra

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        extra = self.output_padding if output_size is None else self._padding_to_reach(input, output_size)
        function = getattr(F, self._function)
        return function(input, self.weight, self.bias, self.stride, self.padding, extra, self.groups, self.dilation)


class Conv1d(_ForwardConvNd):
    _rank, _function = 1, "conv1d"


class Conv2d(_ForwardConvNd):
    _rank, _function = 2, "conv2d"


class Conv3d(_ForwardConvNd):
    _rank, _function = 3, "conv3d"


class ConvTranspose1d(_ConvTransposeNd):
    _rank, _function = 1, "conv_transpose1d"


class ConvTranspose2d(_ConvTransposeNd):
    _rank, _function = 2, "conv_transpose2d"


class ConvTranspose3d(_ConvTransposeNd):
    _rank, _function = 3, "conv_transpose3d"
