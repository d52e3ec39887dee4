"""Layers that pad the last one, two or three axes."""

from typing import Any

from frit.torch._tensor import Tensor
from frit.torch.nn import functional as F
from frit.torch.nn.modules._printing import shown
from frit.torch.nn.modules.module import Module
from frit.torch.nn.modules.utils import _ntuple


class _PadNd(Module):
    _mode: str
    _rank: int

    def __init__(self, padding: Any) -> None:
        super().__init__()
        self.padding = _ntuple(2 * self._rank)(padding)

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, self.padding, self._mode)

    def extra_repr(self) -> str:
        return str(self.padding)


class _ConstantPadNd(_PadNd):
    def __init__(self, padding: Any, value: float) -> None:
        super().__init__(padding)
        self.value = value

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, self.padding, "constant", self.value)

    def extra_repr(self) -> str:
        return shown(self, "padding", "value")


class _ZeroPadNd(_ConstantPadNd):
    def __init__(self, padding: Any) -> None:
        super().__init__(padding, 0.0)

    def extra_repr(self) -> str:
        return str(self.padding)


class ConstantPad1d(_ConstantPadNd):
    _rank = 1


class ConstantPad2d(_ConstantPadNd):
    _rank = 2


class ConstantPad3d(_ConstantPadNd):
    _rank = 3


class ZeroPad1d(_ZeroPadNd, ConstantPad1d):
    pass


class ZeroPad2d(_ZeroPadNd, ConstantPad2d):
    pass


class ZeroPad3d(_ZeroPadNd, ConstantPad3d):
    pass


class ReflectionPad1d(_PadNd):
    _mode, _rank = "reflect", 1


class ReflectionPad2d(_PadNd):
    _mode, _rank = "reflect", 2


class ReflectionPad3d(_PadNd):
    _mode, _rank = "reflect", 3


class ReplicationPad1d(_PadNd):
    _mode, _rank = "replicate", 1


class ReplicationPad2d(_PadNd):
    _mode, _rank = "replicate", 2


class ReplicationPad3d(_PadNd):
    _mode, _rank = "replicate", 3


class CircularPad1d(_PadNd):
    _mode, _rank = "circular", 1


class CircularPad2d(_PadNd):
    _mode, _rank = "circular", 2


class CircularPad3d(_PadNd):
    _mode, _rank = "circular", 3
